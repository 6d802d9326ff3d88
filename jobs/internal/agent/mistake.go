package agent

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/prompts"
)

// mistake is a reply that cannot be taken as it stands.
type mistake int

const (
	noMistake mistake = iota
	// callAsText is a call of a tool that is written out in the reply's text.
	callAsText
	// textAndToken is a message together with a silence token on a line of its own.
	textAndToken
	wrongReport
)

var (
	// callMarkup matches the marks with which models' own templates open a call.
	callMarkup = regexp.MustCompile(`<(?:\w+:)?(?:tool_calls?|tool_use|tool_code|function_calls?)>|<(?:\w+:)?(?:invoke name=|function=)|<[|｜][^<>]*(?i:tool|function|python_tag|dsml|channel)|\[TOOL_CALLS\]`)
	code       = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	// callLine matches a line that is a name with arguments, in one of the notations that models fall back on.
	callLine = regexp.MustCompile(`(?m)^\s*(?:\[?(?:print\()?([\w.]+)\(.*\)\]?|([\w.]+) ?\{.*\}|<([\w.]+) \w+=.*>|Action: *([\w.]+)\s+Action Input:.*)\s*$`)
)

// mistakeIn finds the mistakes of a reply that has only text.
func (t Turn) mistakeIn(said llm.Message) mistake {
	switch {
	case len(said.Calls) > 0:
		return noMistake
	case t.isCallAsText(strings.TrimSpace(said.Text)):
		return callAsText
	case t.MayBeSilent && len(t.Output) == 0 && hasTextAndToken(said.Text):
		return textAndToken
	}
	return noMistake
}

// isCallAsText leaves alone a call that a longer answer shows as code, unless it ends on a whole call in JSON.
func (t Turn) isCallAsText(text string) bool {
	if strings.Contains(text, "```tool_code") || strings.Contains(text, "```tool_call") {
		return true
	}
	text = unfenced(text)
	prose := code.ReplaceAllString(text, "")
	if callMarkup.MatchString(prose) {
		return true
	}
	for _, match := range callLine.FindAllStringSubmatch(prose, -1) {
		if slices.ContainsFunc(match[1:], t.offers) {
			return true
		}
	}
	if name, _, opens := strings.Cut(text, "("); opens && strings.HasSuffix(text, ")") && t.offers(name) {
		return true
	}
	call, whole := lastJSON(text)
	for _, path := range []string{"", "function.", "0.", "0.function.", "tool_calls.0.function.", "tool_calls.0."} {
		name := cmp.Or(call.Get(path+"name").String(), call.Get(path+"tool").String())
		hasArguments := call.Get(path+"arguments").Exists() || call.Get(path+"parameters").Exists()
		if t.offers(name) && (whole || hasArguments) || whole && name != "" && call.Get(path+"arguments").IsObject() {
			return true
		}
	}
	return false
}

func (t Turn) offers(name string) bool {
	name = name[strings.LastIndex(name, ".")+1:] // Some write functions.fetch.
	return slices.ContainsFunc(t.Tools, func(tool Tool) bool { return tool.Name == name })
}

// lastJSON returns the JSON that a text ends with, in a code block or not, and whether that is the whole text.
func lastJSON(text string) (value gjson.Result, whole bool) {
	const maxTries = 50
	text = strings.TrimSpace(strings.TrimSuffix(text, "```"))
	for rest, tries := text, 0; tries < maxTries; tries++ {
		start := strings.IndexAny(rest, "{[")
		if start < 0 {
			break
		}
		if rest = rest[start:]; gjson.Valid(rest) {
			return gjson.Parse(rest), rest == text
		}
		rest = rest[1:]
	}
	return gjson.Result{}, false
}

func (m mistake) correction() string {
	if m == callAsText {
		return prompts.Phrase("callAsText")
	}
	return prompts.Phrase("textAndToken")
}
