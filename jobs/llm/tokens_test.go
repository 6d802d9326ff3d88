package llm_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/llm"
)

func TestEstimate(t *testing.T) {
	for text, want := range map[string]int{"": 0, "a": 1, "abcdefgh": 2, "台灣股市": 4, "привет": 3, "🔥": 2} {
		if got := llm.Estimate(text); got != want {
			t.Errorf("Estimate(%q) = %d, want %d", text, got, want)
		}
	}
}

func TestCutKeepsTheLongestStartThatFits(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("a é台🔥")
	for range 2000 {
		runes := make([]rune, random.IntN(30))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		text, tokens := string(runes), random.IntN(20)
		head, cut := llm.Cut(text, tokens)
		fits := strings.HasPrefix(text, head) && utf8.ValidString(head) && llm.Estimate(head) <= tokens
		if !fits || cut != (head != text) || cut && llm.Estimate(string(runes[:utf8.RuneCountInString(head)+1])) <= tokens {
			t.Fatalf("Cut(%q, %d) = %q, %t", text, tokens, head, cut)
		}
	}
}
