package post

import "testing"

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
