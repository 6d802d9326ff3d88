package agent

import (
	"regexp"
	"strings"
)

// longestAside is how many bytes may stand before a token on the last line, and the reply still be silent.
const longestAside = 160

const (
	token = `(?i:HEARTBEAT\\?_OK|NO\\?_REPLY)`
	// opens and closes are the emphasis, brackets and punctuation that go with a token when it is removed.
	opens  = "[*_~`\"'“‘(\\[{<（【「『]*"
	closes = "[*_~`\"'”’)\\]}>）】」』.,;:!。，、；：！]*"
)

var (
	alone    = regexp.MustCompile(`^[^\pL\pN]*(?:` + token + `[^\pL\pN]*)+$`)
	lastLine = regexp.MustCompile(`\n[^\pL\pN\n]*` + token + `[^\pL\pN]*$`)
	atStart  = regexp.MustCompile(`^` + opens + token + closes + `(?:\s+(?:[-–—]+ )?|(\p{Han}))`)
	atEnd    = regexp.MustCompile(`(\s|[\p{Han}。！？])` + opens + token + closes + `$`)
)

// Silence applies the rule of silence to a final message. A silent one gives
// what stood before its token; any other gives the text to post.
func Silence(reply string) (text string, silent bool) {
	reply = strings.TrimSpace(reply)
	if alone.MatchString(reply) {
		return "", true
	}
	if at := lastLine.FindStringIndex(reply); at != nil {
		before := strings.TrimSpace(reply[:at[0]])
		if len(before) <= longestAside {
			return before, true
		}
		reply = before
	}
	return strings.TrimSpace(atEnd.ReplaceAllString(atStart.ReplaceAllString(reply, "$1"), "$1")), false
}
