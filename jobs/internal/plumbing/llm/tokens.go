package llm

import "unicode/utf8"

const (
	// quarters is how many units of weight make a token.
	quarters = 4
	// framing is what a message or a tool costs beyond its text.
	framing = 4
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

// Tokens estimates a request's input.
func (r Request) Tokens() int {
	total := 0
	for _, m := range r.Messages {
		total += framing + Estimate(m.Text)
		for _, call := range m.Calls {
			total += framing + Estimate(call.Name) + Estimate(string(call.Arguments))
		}
	}
	for _, tool := range r.Tools {
		total += framing + Estimate(tool.Name) + Estimate(tool.Description) + Estimate(string(tool.Parameters))
	}
	return total
}

// weight is a character's cost in quarters of a token.
func weight(r rune) int {
	const firstCJK = 0x2E80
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
