package vtt

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestText(t *testing.T) {
	const times = "00:00:00.000 --> 00:00:02.500"
	for name, c := range map[string]struct{ file, want string }{
		"cues":                {"\ufeffWEBVTT\n\n" + times + "\n- 明天提醒我\n\n" + times + " align:start\n買咖啡豆\n-5 度", "明天提醒我\n買咖啡豆\n-5 度"},
		"ids, notes, styles":  {"WEBVTT\nLanguage: en\n\nNOTE unsaid\n\nSTYLE\n::cue {}\n\n1\n" + times + "\n42\n", "42"},
		"markup":              {"WEBVTT\n\n" + times + "\n<v Ada>a <i>b</i> &lt; c\n", "a b < c"},
		"other ends of lines": {"WEBVTT\r\n\r\n" + times + "\r\na\r\r" + times + "\rb", "a\nb"},
		"no cues":             {"WEBVTT\n", ""},
	} {
		assert.Equal(t, name, Text([]byte(c.file)), c.want)
	}
}
