package change

import (
	"strings"
)

// maxAddress is the longest address that is worth its room in a prompt.
const maxAddress = 200

// linkSpans returns where a line has the "](address)" of a link. The spans have no keys yet.
func linkSpans(text string) []span {
	var spans []span
	for next := 0; ; {
		start := strings.Index(text[next:], "](")
		if start < 0 {
			return spans
		}
		start += next
		depth, end := 1, 0
		for next = start + 2; next < len(text) && text[next] != ' ' && depth > 0; next++ {
			switch text[next] {
			case '(':
				depth++
			case ')':
				depth--
				end = next + 1
			}
		}
		if end > 0 {
			spans = append(spans, span{start: start, end: end, isLink: true})
		}
	}
}

// addressOf returns the address in a link's span.
func addressOf(spanned string) string { return spanned[len("](") : len(spanned)-len(")")] }

// shortLink returns a link's span, with no more than the server of an address that is too long.
func shortLink(spanned string) string {
	if len(spanned) <= maxAddress {
		return spanned
	}
	_, rest, _ := strings.Cut(addressOf(strings.TrimSpace(spanned)), "//")
	end := strings.IndexAny(rest, "/?#")
	if end < 0 || end > maxAddress {
		return "]"
	}
	return "](" + rest[:end] + "/" + ellipsis + ")"
}

// Brief returns a page's text, line for line, for a model to read whole. An address is
// given only the first time, and a very long one only as its server. Any other stays exact.
func Brief(text string) string {
	var out strings.Builder
	shown := map[string]bool{}
	for whole := range strings.Lines(text) {
		next := 0
		for _, s := range linkSpans(whole) {
			out.WriteString(whole[next:s.start])
			if spanned := whole[s.start:s.end]; shown[spanned] {
				out.WriteString("]")
			} else {
				out.WriteString(shortLink(spanned))
				shown[spanned] = true
			}
			next = s.end
		}
		out.WriteString(whole[next:])
	}
	return out.String()
}
