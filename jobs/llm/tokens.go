package llm

import (
	"unicode"
	"unicode/utf8"
)

const (
	// quarters is how many units of weight make a token.
	quarters = 4
	// framing is what a message or a tool costs beyond its text.
	framing  = 4
	firstCJK = 0x2E80
)

// Estimate guesses how many tokens text takes. It errs a little high on prose.
func Estimate(text string) int {
	total := 0
	for _, r := range text {
		total += weight(r)
	}
	return (total + quarters - 1) / quarters
}

// Cut returns the longest start of text whose Estimate is at most tokens, and
// whether anything was left out. It never splits a character.
func Cut(text string, tokens int) (head string, cut bool) {
	total := 0
	for i, r := range text {
		total += weight(r)
		if (total+quarters-1)/quarters > tokens {
			return text[:i], true
		}
	}
	return text, false
}

// Shorten is Cut with an ellipsis in place of what is left out.
func Shorten(text string, tokens int) string {
	if head, cut := Cut(text, tokens); cut {
		return head + "…"
	}
	return text
}

// Tokens estimates a request's input.
func (r Request) Tokens() int {
	total := 0
	for _, m := range r.Messages {
		total += framing + Estimate(m.Text)
		for _, file := range m.Files {
			total += file.tokens()
		}
		for _, call := range m.Calls {
			total += framing + Estimate(call.Name) + Estimate(string(call.Arguments))
		}
	}
	for _, tool := range r.Tools {
		total += framing + Estimate(tool.Name) + Estimate(tool.Description) + Estimate(string(tool.Parameters))
	}
	return total
}

// tokens guesses what a file costs. Providers scale an image down, so its size
// in bytes says little, and they read a PDF's page as its text and its picture.
func (f File) tokens() int {
	const image, page, pageBytes, maxPages = 1500, 2000, 50 << 10, 100
	if !f.IsPDF() {
		return image
	}
	return page * min(1+len(f.Data)/pageBytes, maxPages)
}

// LeastTokens is a count that no tokenizer should go below for the request's
// messages: a token for each word, and one for every three CJK characters.
func (r Request) LeastTokens() int {
	words, characters := 0, 0
	for _, m := range r.Messages {
		inWord := false
		for _, c := range m.Text {
			letter := c < firstCJK && (unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c))
			if letter && !inWord {
				words++
			}
			if c >= firstCJK {
				characters++
			}
			inWord = letter
		}
	}
	return words + characters/3
}

// weight is a character's cost in quarters of a token.
func weight(r rune) int {
	switch {
	case r < utf8.RuneSelf:
		return 1
	case r < firstCJK:
		return 2
	case r <= 0xFFFF:
		return quarters
	default: // Emoji and rare ideographs.
		return 2 * quarters
	}
}
