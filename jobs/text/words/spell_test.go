package words_test

import (
	"testing"

	"github.com/vigil/vigil/jobs/text/words"
)

func TestClosest(t *testing.T) {
	known := []string{"when", "news", "postWhen", "description", "to", "tz", "x", "新聞摘要"}
	for word, want := range map[string]string{
		"wehn":       "when",
		"nwes":       "news",
		"WHEN":       "when",
		"post_when":  "postWhen",
		"descripton": "description",
		"tz":         "tz",
		"ta":         "to",
		"新闻摘要":       "新聞摘要",
		"nets2":      "",
		"what":       "",
		"schedule":   "",
		"y":          "",
		"":           "",
	} {
		if got := words.Closest(word, known); got != want {
			t.Errorf("Closest(%q) = %q, want %q", word, got, want)
		}
	}
}
