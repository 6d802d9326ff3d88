package post

import "strings"

// StripEscapes takes out of text what a program wrote for a terminal to obey, such as colours.
func StripEscapes(text string) string {
	var stripped strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c >= ' ' && c != 0x7f && c != 0xc2 {
			continue
		}
		if length := EscapeLength(text[i:]); length > 0 {
			stripped.WriteString(text[copied:i])
			copied = i + length
			i = copied - 1
		}
	}
	if copied == 0 {
		return text
	}
	stripped.WriteString(text[copied:])
	return stripped.String()
}

// EscapeLength returns the length of the terminal escape that text starts with, or 0. That is a
// control sequence, such as a colour; a string, such as a title or a link, that ends on its line;
// any other escape; or a control character that lays out no text.
func EscapeLength(text string) int {
	control := ControlLength(text)
	if control == 0 {
		return 0
	}
	if strings.HasPrefix(text, "\x1b[") || strings.HasPrefix(text, "\u009b") {
		final := skipRange(text, skipRange(text, 2, '0', '?'), ' ', '/')
		if inRange(text, final, '@', '~') {
			return final + 1
		}
	}
	if text[0] != '\x1b' {
		return control
	}
	if len(text) > 2 && strings.ContainsAny(text[1:2], "]PX^_") {
		end := 2 + max(strings.IndexAny(text[2:], "\a\x1b\n"), 0)
		for _, terminator := range []string{"\a", "\x1b\\"} {
			if strings.HasPrefix(text[end:], terminator) {
				return end + len(terminator)
			}
		}
	}
	if final := skipRange(text, 1, ' ', '/'); inRange(text, final, '0', '~') {
		return final + 1
	}
	return control
}

// ControlLength returns the length of the control character that text starts with, or 0.
// Tabs and line breaks lay text out, and do not count.
func ControlLength(text string) int {
	switch {
	case inRange(text, 0, 0x00, 0x08), inRange(text, 0, 0x0e, 0x1f), inRange(text, 0, 0x7f, 0x7f):
		return 1
	case inRange(text, 0, 0xc2, 0xc2) && inRange(text, 1, 0x80, 0x9f): // U+0080 to U+009F
		return 2
	}
	return 0
}

func inRange(text string, i int, low, high byte) bool {
	return i < len(text) && low <= text[i] && text[i] <= high
}

// skipRange returns the first place from i on whose byte is out of the range.
func skipRange(text string, i int, low, high byte) int {
	for inRange(text, i, low, high) {
		i++
	}
	return i
}
