package chat

import (
	"testing"

	"github.com/vigil/vigil/jobs/message"
)

func TestWrittenInAnother(t *testing.T) {
	for _, c := range []struct {
		text     string
		language message.Language
		want     bool
	}{
		{"每天十點幫我整理對話", "", true},
		{"幫我盯著 OpenClaw 的 release", "en", true},
		{"What does the word 排程 mean here?", "en", false},
		{"每天十點幫我整理對話", "zh-TW", false},
		{"ok https://example.com/a/b", "zh-TW", false},
		{"Please tell me what is on today", "zh-TW", true},
		{"Dime qué hay para hoy por favor", "es", false},
	} {
		if got := writtenInAnother(c.text, c.language); got != c.want {
			t.Errorf("%q beside %q: got %v", c.text, c.language, got)
		}
	}
}
