// Package words cuts text into the terms by which recall finds it, and finds what a mistyped name was meant to be.
package words

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Terms returns up to limit distinct terms of a text, in order: the stems of its
// words and, in scripts written without spaces, each pair of neighbouring
// characters. Words too common to tell texts apart are left out.
//
// Terms are stored: a change here needs a migration that indexes anew.
func Terms(text string, limit int) []string {
	var terms []string
	seen := map[string]bool{}
	add := func(term string) {
		if !seen[term] && len(terms) < limit {
			seen[term] = true
			terms = append(terms, term)
		}
	}
	var word []rune
	var previous rune
	for _, r := range strings.ToLower(norm.NFKC.String(text)) + " " {
		if !unspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) {
			word, previous = append(word, r), 0
			continue
		}
		if len(word) > 1 && !common(string(word)) {
			add(stem(string(word)))
		}
		word = word[:0]
		if !unspaced(r) || strings.ContainsRune(particles, r) {
			r = 0
		}
		if pair := string([]rune{previous, r}); previous != 0 && r != 0 && !common(pair) {
			add(pair)
		}
		previous = r
	}
	return terms
}

func unspaced(r rune) bool {
	const longVowel = 'ー' // part of Japanese words, but of no one script
	return r == longVowel || r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// stem joins an English word's commonest forms: invoice, invoices, invoiced.
func stem(word string) string {
	for _, ending := range []string{"s", "ing", "ed", "e"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= 3 && !strings.HasSuffix(word, "ss") {
			word = rest
		}
	}
	if rest, ok := strings.CutSuffix(word, "y"); ok && len(rest) >= 3 {
		return rest + "i" // as "replies" and "replied" end up
	}
	return word
}

func common(word string) bool { return strings.Contains(commonWords, " "+word+" ") }

// particles are Chinese characters that mostly stand between words.
const particles = "的了是我你您他她它們们嗎吗呢吧啊這这那和與与也都就很"

const commonWords = " about after again all also am an and any are as at be because been before best but by can com could dear did do does don" +
	" false for from get got had has have he hello her here hi him his how http https if in into is it its just know let like ll link may me more my" +
	" need no not noted now of ok okay on one or our out please re regards seen she should so some subject summary text than thank thanks that the" +
	" their them then there these they this time title to today too true up us ve very want was we were what when where which who why will with" +
	" would www yes you your" +
	" 今天 可以 什麼 什么 怎麼 怎么 一個 一个 一下 沒有 没有 已經 已经 請問 请问 謝謝 谢谢 如果 因為 因为 所以 但是 現在 现在 知道 需要 "
