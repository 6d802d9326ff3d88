package chat

import (
	"strings"
	"unicode"

	"golang.org/x/text/language"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// languageOffer is the mark that an owner has been offered another language.
func (t *turn) languageOffer() store.Mark {
	return store.Mark{Kind: store.LanguageMark, Key: t.owner()}
}

// offersLanguage reports whether this turn is to offer the owner their own language, which happens once.
func (t *turn) offersLanguage(r *store.Reader) bool {
	return !t.Unprompted() && writtenInAnother(t.words(), t.snapshot.Language()) && !r.Marked(t.languageOffer(), t.Now())
}

// writtenInAnother reports whether a message is plainly not in a language, going by its script alone.
// Links, names and a few foreign words are common in any language, so it takes a sentence with none of the language's own.
func writtenInAnother(text string, l message.Language) bool {
	const leastWords, leastLetters = 5, 4
	var latinWords, otherLetters int
	for word := range strings.FieldsSeq(text) {
		if strings.TrimLeftFunc(word, func(r rune) bool { return unicode.Is(unicode.Latin, r) }) == "" {
			latinWords++
		}
		for _, r := range word {
			if unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) {
				otherLetters++
			}
		}
	}
	if script, _ := language.Make(string(l)).Script(); l == "" || script.String() == "Latn" {
		return otherLetters >= leastLetters && otherLetters > latinWords
	}
	return otherLetters == 0 && latinWords >= leastWords
}
