package agent

import (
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
	// callMarkup matches, at the start of a line, the marks with which models' own templates open a call.
	callMarkup = regexp.MustCompile(`(?m)^\s*(?:<(?:\w+:)?(?:tool_calls?|tool_use|tool_code|function_calls?|invoke name=|function=)|<[|｜][^<>]*(?i:tool|function|python_tag|dsml|channel)|\[TOOL_CALLS\])`)
	codeBlock  = regexp.MustCompile("(?s)```.*?```")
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

// isCallAsText leaves alone a call that a longer answer shows as code.
func (t Turn) isCallAsText(text string) bool {
	text = unfenced(text)
	if callMarkup.MatchString(codeBlock.ReplaceAllString(text, "")) {
		return true
	}
	offered := func(name string) bool {
		return slices.ContainsFunc(t.Tools, func(tool Tool) bool { return tool.Name == strings.TrimPrefix(name, "functions.") })
	}
	if name, _, opens := strings.Cut(text, "("); opens && strings.HasSuffix(text, ")") && offered(name) {
		return true
	}
	if !gjson.Valid(text) {
		return false
	}
	call := gjson.Parse(text)
	for _, path := range []string{"name", "tool", "function.name", "0.name", "0.function.name", "tool_calls.0.function.name", "tool_calls.0.name"} {
		if offered(call.Get(path).String()) {
			return true
		}
	}
	return false
}

func (m mistake) correction() string {
	if m == callAsText {
		return prompts.Phrase("callAsText")
	}
	return prompts.Phrase("textAndToken")
}
