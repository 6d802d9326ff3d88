package secret

import (
	"cmp"
	"slices"
	"strings"
)

// maxDecodings is how many encodings, one inside another, are seen through.
const maxDecodings = 4

// span is a stretch of text that spells a variable's secret.
type span struct {
	start, end int
	name       string
}

// Redact returns the text with each secret replaced, also one that is in base64, is written with
// JSON, URL or HTML escapes, or is cut by terminal escapes. An escape that a secret starts or ends
// in goes with it, and all other text stays as it is. Redacting again changes nothing.
// The time that it takes is linear in the length of the text.
func (e *Env) Redact(text string) string { return replace(text, e.spans(text)) }

// Found returns the names of the variables whose secrets Redact would replace in text, sorted.
func (e *Env) Found(text string) []string {
	var names []string
	for _, s := range e.find(text) {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// replace puts a mark in place of each span. They are in order, and do not overlap.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, s := range spans {
		out.WriteString(text[copied:s.start])
		out.WriteString(Redacted)
		copied = s.end
	}
	out.WriteString(text[copied:])
	return out.String()
}

// spans returns what Redact replaces, in order. Secrets that overlap are one span.
func (e *Env) spans(text string) []span {
	found := e.find(text)
	if len(found) == 0 {
		return nil
	}
	colours.widen(text, found)
	encodings.widen(text, found)
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := found[:1]
	for _, s := range found[1:] {
		if last := &merged[len(merged)-1]; s.start < last.end {
			last.end = max(last.end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// find returns every spelling of a secret, in no order.
func (e *Env) find(text string) []span {
	m := e.matcher()
	if len(m.forms) == 0 {
		return nil
	}
	// An escape character may be a stray one, and a link's escape holds an address. So a text
	// is first read with all but its colours left in, and then as a terminal would show it.
	first := search{matcher: m, terminal: colours}
	found := first.run(text, maxDecodings)
	if first.metOtherEscape {
		second := search{matcher: m, terminal: terminalEscapes}
		found = append(found, second.run(text, maxDecodings)...)
	}
	return slices.DeleteFunc(found, func(s span) bool {
		return insideMark(text, s.start) || insideMark(text, s.end) || text[s.start:s.end] == Redacted
	})
}

// insideMark reports whether a cut at i would split a mark, as a password such as "secret" would.
func insideMark(text string, i int) bool {
	reach := len(Redacted) - 1
	return strings.Contains(text[max(i-reach, 0):min(i+reach, len(text))], Redacted)
}

// search looks for secrets in a text, and again each time that it has undone a layer of escapes.
// What looks like an escape may be none, so no stage is skipped.
type search struct {
	matcher  *matcher
	terminal *layer
	// metOtherEscape says that a text had a terminal escape that is no colour.
	metOtherEscape bool
}

func (s *search) run(text string, decodings int) []span {
	found := s.matcher.match(text)
	shown := s.terminal.undo(text)
	var inShown []span
	if len(shown) < len(text) {
		s.metOtherEscape = s.metOtherEscape || hasOtherEscape(text)
		inShown = s.matcher.match(shown)
	}
	if decodings > 0 {
		if decoded := encodings.undo(shown); len(decoded) < len(shown) {
			inShown = append(inShown, encodings.trace(shown, s.run(decoded, decodings-1))...)
		}
	}
	return append(found, s.terminal.trace(text, inShown)...)
}
