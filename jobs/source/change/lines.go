package change

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A line of plain text longer than longLine bytes, such as compact JSON, is compared in parts of at most longPart.
const (
	longLine = 1000
	longPart = 400
)

// line is a line that is not blank.
type line struct {
	text string
	// key is what is compared: the text, with each span replaced by its key.
	key   string
	spans []span
}

// span is a part of a page's line that is compared as a whole: a link's address with its brackets, or a time that is noise.
type span struct {
	start, end int
	key        string
	isLink     bool
}

// lines returns a version's lines as they are compared.
func (n Noise) lines(v Version) []line {
	texts := nonBlankLines(v.Text)
	lines := make([]line, 0, len(texts))
	clocks := slots{}
	for _, text := range texts {
		switch {
		case v.Page:
			lines = append(lines, n.pageLine(text, clocks))
		case len(text) > longLine:
			for _, part := range splitLong(text) {
				lines = append(lines, line{text: part, key: part})
			}
		default:
			lines = append(lines, line{text: text, key: text})
		}
	}
	return lines
}

func nonBlankLines(text string) []string {
	var lines []string
	for whole := range strings.Lines(text) {
		if whole = strings.TrimRight(whole, " \t\r\n"); whole != "" {
			lines = append(lines, whole)
		}
	}
	return lines
}

// splitLong cuts after sentences and JSON's members, so that an edit does not move the cuts that follow it.
func splitLong(text string) []string {
	var parts []string
	start := 0
	var last rune
	for i, r := range text {
		endsPart := strings.ContainsRune(",，。；！？", last) || r == ' ' && strings.ContainsRune(".;!?", last)
		if endsPart || i-start > longPart-utf8.UTFMax {
			parts = append(parts, text[start:i])
			start = i
		}
		last = r
	}
	return append(parts, text[start:])
}

// word is the unit of a comparison within a line: a word, a number, a sign, a Chinese character or a span.
type word struct {
	// text starts with the spaces before the word.
	text, key string
	// isLink says that it is the address that ends a link, and opensLink that it is the bracket that starts one.
	isLink, opensLink bool
}

func (l line) words() []word {
	var words []word
	spans := l.spans
	bracket := -1 // the last "[" that no address has closed
	for start := 0; start < len(l.text); {
		at := len(l.text) - len(strings.TrimLeft(l.text[start:], " \t"))
		limit := len(l.text)
		if len(spans) > 0 {
			limit = spans[0].start
		}
		if len(spans) > 0 && at >= limit {
			words = append(words, word{text: l.text[start:spans[0].end], key: spans[0].key, isLink: spans[0].isLink})
			if spans[0].isLink && bracket >= 0 {
				words[bracket].opensLink, bracket = true, -1
			}
			start, spans = spans[0].end, spans[1:]
			continue
		}
		end := at + wordLength(l.text[at:limit])
		if l.text[at:end] == "[" {
			bracket = len(words)
		}
		words = append(words, word{text: l.text[start:end], key: l.text[at:end]})
		start = end
	}
	return words
}

// wordLength returns the bytes in a text's first word. A number keeps its separators, as in "1,299.50" and "10:30".
func wordLength(text string) int {
	for i, r := range text {
		inNumber := strings.ContainsRune(".,:", r) && i > 0 && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])
		if inNumber || r == '~' || isSpaced(r) {
			continue
		}
		if i > 0 {
			return i
		}
		_, size := utf8.DecodeRuneInString(text)
		return size
	}
	return len(text)
}

// isSpaced reports whether a character is part of a word in a script that puts spaces between words.
func isSpaced(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && (r < unicode.MaxLatin1 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana))
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func keysOf[T any](all []T, key func(T) string) []string {
	keys := make([]string, len(all))
	for i, each := range all {
		keys[i] = key(each)
	}
	return keys
}

func lineKeys(lines []line) []string { return keysOf(lines, func(l line) string { return l.key }) }

func wordKeys(words []word) []string { return keysOf(words, func(w word) string { return w.key }) }

// isHeading reports whether a line is a heading as in Markdown.
func (l line) isHeading() bool {
	rest := strings.TrimLeft(l.text, "#")
	return len(rest) < len(l.text) && strings.HasPrefix(rest, " ")
}
