package post

import (
	"regexp"
	"testing"
)

func TestStripEscapes(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;38;5;196mred\x1b(B\x1b[m\x1b[K":        "red",
		"\x1b]8;;https://x.test\x1b\\a\x1b]8;;\x1b\\b": "ab",
		"\x1b]0;title\a字\x1b[?25l\x00\a":               "字",
		"\x1b]never ended\nthe rest\a":                 "never ended\nthe rest",
		"a\tb\r\n[31m":                                 "a\tb\r\n[31m",
	} {
		if got := StripEscapes(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzStripEscapesFollowsTheGrammar(f *testing.F) {
	grammar := regexp.MustCompile(`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
		`|\x1b[\]PX^_][^\a\x1b\n]*(?:\a|\x1b\\)` +
		`|\x1b[ -/]*[0-~]` +
		`|[\x00-\x08\x0e-\x1f\x7f-\x{9f}]`)
	for _, text := range []string{"\x1b", "\x1b[", "\x1b[1 字", "\u009b1ma\u009b", "\x1b]a\x1b[m", "\x1bP\a", "\x1b  ", "\xc2", "£\u0085\x7f"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := StripEscapes(text), grammar.ReplaceAllString(text, ""); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	})
}
