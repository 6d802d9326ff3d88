package message

import (
	"encoding/json"
	"errors"
	"io"
	"testing"
)

func TestALanguageGetsTheNearestWords(t *testing.T) {
	for tag, want := range map[Language]Language{
		"": English, "ja": English, "en-GB": English, "nonsense!": English,
		"zh-TW": TraditionalChinese, "zh-HK": TraditionalChinese, "zh-Hant": TraditionalChinese,
		"zh": SimplifiedChinese, "zh-Hans-TW": SimplifiedChinese, "zh-SG": SimplifiedChinese,
	} {
		if got := tag.nearest(); got != want {
			t.Errorf("%q gets %s, want %s", tag, got, want)
		}
	}
}

func TestAMessageSurvivesBeingStored(t *testing.T) {
	m := New("fault.withCure", "cause", Clauses(Quote("{{.cure}} <a>"), Message{}, Quote("b")), "cure", 1200)
	stored, _ := json.Marshal(m)
	var read Message
	if err := json.Unmarshal(stored, &read); err != nil || read != m {
		t.Fatalf("read %v, %v from %s", read, err, stored)
	}
	if got, want := read.In(TraditionalChinese), "{{.cure}} <a>；b：1200"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAMessageOfAnotherReleaseFallsBack(t *testing.T) {
	for _, m := range []Message{{}, New("gone.long.ago"), New("fault.withCure", "cause", "x"), List(Quote("a"), New("gone"))} {
		if got := m.InOr(English, "as stored"); got != "as stored" {
			t.Errorf("%s gives %q", m.encoded, got)
		}
	}
}

func TestAnErrorWrapsItsArguments(t *testing.T) {
	err := Error("fault.withCure", "cause", io.EOF, "cure", "read less")
	if !errors.Is(err, io.EOF) || err.Error() != "EOF: read less" || Of(err).In(SimplifiedChinese) != "EOF：read less" {
		t.Errorf("got %v", err)
	}
}
