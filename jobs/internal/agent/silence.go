package agent

import (
	"encoding/json"
	"regexp"
	"strings"
)

// longestAside is how many bytes of a reason may stand beside a token in JSON, and the reply still be silent.
const longestAside = 160

const (
	token = `(?i:HEARTBEAT\\?_OK|NO\\?_REPLY)`
	// opens and closes are the emphasis, brackets and punctuation that go with a token when it is removed.
	opens  = "[*_~`\"'“‘(\\[{<（【「『]*"
	closes = "[*_~`\"'”’)\\]}>）】」』.,;:!。，、；：！]*"
)

var (
	alone   = regexp.MustCompile(`^[^\pL\pN]*(?:` + token + `[^\pL\pN]*)+$`)
	ownLine = regexp.MustCompile(`(?m)^[^\pL\pN\n]*` + token + `[^\pL\pN\n]*$\n?`)
	atStart = regexp.MustCompile(`^` + opens + token + closes + `(?:\s+(?:[-–—]+ )?|(\p{Han}))`)
	atEnd   = regexp.MustCompile(`(\s|[\p{Han}。！？])` + opens + token + closes + `$`)
)

// Silence applies the rule of silence to a final message. A silent one gives
// the reason that it names, if any; any other gives the text to post, less its tokens.
func Silence(reply string) (text string, silent bool) {
	text, _, silent = readSilence(reply)
	return text, silent
}

// readSilence is Silence, and also gives how long a silence holds.
func readSilence(reply string) (text string, until Until, silent bool) {
	reply = strings.TrimSpace(reply)
	if aside, until, silent := silenceInJSON(reply); silent {
		return aside, until, true
	}
	reply, until = cutUntil(reply)
	if alone.MatchString(reply) {
		return "", until, true
	}
	reply = strings.TrimSpace(ownLine.ReplaceAllString(reply, ""))
	reply = atStart.ReplaceAllString(reply, "$1")
	reply = atEnd.ReplaceAllString(reply, "$1")
	return strings.TrimSpace(reply), "", false
}

// hasTextAndToken reports whether a reply both says something and has a token on a line of its own.
func hasTextAndToken(reply string) bool {
	bare, _ := cutUntil(strings.TrimSpace(reply))
	_, silent := Silence(reply)
	return !silent && ownLine.MatchString(bare)
}

// cutUntil puts a bare token in the place of a first or last line that is a token with a time.
func cutUntil(reply string) (string, Until) {
	lines := strings.Split(unfenced(reply), "\n")
	for _, i := range []int{len(lines) - 1, 0} {
		if until, ok := untilIn(lines[i]); ok {
			lines[i] = "NO_REPLY"
			return strings.Join(lines, "\n"), until
		}
	}
	return reply, ""
}

var fenced = regexp.MustCompile("^```(?:\\w*\r?\n)?([^`]*)```$")

// unfenced returns what a reply that is one block of code holds, and any other as it is.
func unfenced(reply string) string {
	if match := fenced.FindStringSubmatch(reply); match != nil {
		return strings.TrimSpace(match[1])
	}
	return reply
}

// silenceInJSON reads a token that a model has wrapped in an object, such as {"action": "NO_REPLY"}.
// Beside it may stand a short reason, an until, flags and empty values. Anything else may be news.
func silenceInJSON(reply string) (aside string, until Until, silent bool) {
	reply = unfenced(reply)
	var members map[string]any
	if !strings.HasPrefix(reply, "{") || json.Unmarshal([]byte(reply), &members) != nil {
		return "", "", false
	}
	for name, value := range members {
		text, isText := value.(string)
		bare, said := cutUntil(text)
		switch {
		case alone.MatchString(bare), alone.MatchString(name) && value == true:
			silent = true
			until = max(until, said) // An object has no order, so the choice must not depend on it.
		case name == "until" && isText:
			until = max(until, Until(text))
		case name == "reason" && isText && len(text) <= longestAside:
			aside = text
		case value == nil, value == false, value == "":
		case value == true && (name == "ok" || name == "silent" || name == "notify"):
		default:
			return "", "", false
		}
	}
	return aside, until, silent
}
