package post

import (
	"regexp"
	"strings"
	"unicode"
)

// escapes matches, in this order: a control sequence, such as a colour; a string, such as a
// title or a link, that ends on its line; any other escape; and a control character that lays out no text.
var escapes = regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
	`|\x1b[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)` +
	`|\x1b[ -/]*[0-~]` +
	`|[\x00-\x08\x0e-\x1f\x7f-\x{9f}]`)

// StripEscapes takes out of text what a program wrote for a terminal to obey, such as colours.
// It must come before secrets are redacted, since an escape can stand in the middle of one.
func StripEscapes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		return text
	}
	return escapes.ReplaceAllString(text, "")
}
