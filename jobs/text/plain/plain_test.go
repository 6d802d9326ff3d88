package plain

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestCut(t *testing.T) {
	for text, want := range map[string]string{"": "", "一二三": "一二三", "一二三四": "一二…"} {
		if got := Cut(text, 3); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestLine(t *testing.T) { assert.Equal(t, "line", Line(" a\r\n\tb　c "), "a b c") }

func TestJSON(t *testing.T) {
	got, err := JSON(map[string]string{"a": "<b> & c"})
	assert.NoError(t, err)
	assert.Equal(t, "JSON", string(got), `{"a":"<b> & c"}`)
}
