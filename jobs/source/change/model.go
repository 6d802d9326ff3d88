package change

import (
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/prompts"
)

const (
	// A block is shown with so many of the lines around it, each cut at contextBytes.
	linesBefore  = 2
	linesAfter   = 1
	contextBytes = 120
	// shortLine is the most words that an edited line can have, and still be shown whole.
	shortLine = 50
	// addressAllowance is how many bytes of new addresses are shown beyond one for every two bytes of words.
	addressAllowance = 1500
)

// ForModel returns the whole change: the lines that differ, under their headings and among their neighbours.
// A long line with a small edit loses its unchanged stretches. No line is much longer than a thousand bytes.
func (c Change) ForModel() string {
	if c.differs && len(c.blocks) == 0 {
		return prompts.Phrase("changeOfSpacing")
	}
	w := modelWriter{known: linksOf(c.before), allowance: addressAllowance}
	next := 0 // the first line of the later version that has not been shown or passed over
	headings := c.headings()
	for i, b := range c.blocks {
		from := max(b.a0-linesBefore, next)
		if from < b.a0-1 && len(c.after[b.a0-1].text) > contextBytes/2 {
			from++ // One line says enough.
		}
		if heading := headings[i]; heading >= next && heading < from {
			w.skip(next, heading)
			w.context(c.after[heading])
			next = heading + 1
		}
		w.skip(next, from)
		for _, l := range c.after[from:b.a0] {
			w.context(l)
		}
		for _, e := range c.edits(b) {
			w.edit(e)
		}
		next = min(b.a1+linesAfter, len(c.after))
		if i+1 < len(c.blocks) {
			next = min(next, c.blocks[i+1].a0)
		}
		for _, l := range c.after[b.a1:next] {
			w.context(l)
		}
	}
	return strings.Join(w.lines, "\n")
}

type modelWriter struct {
	lines []string
	// known holds the addresses that are no news: the earlier version's, and those already shown.
	known map[string]bool
	// allowance is how many more bytes of addresses may be shown beside new words.
	allowance int
}

func linksOf(lines []line) map[string]bool {
	keys := map[string]bool{}
	for _, l := range lines {
		for _, s := range l.spans {
			keys[s.key] = true
		}
	}
	return keys
}

// skip marks that lines were passed over.
func (w *modelWriter) skip(from, to int) {
	if from < to && len(w.lines) > 0 {
		w.lines = append(w.lines, ellipsis)
	}
}

func (w *modelWriter) context(l line) {
	w.lines = append(w.lines, clip(withoutAddresses(l.words()), contextBytes))
}

func (w *modelWriter) edit(e edit) {
	showOld, showNew := withoutAddresses, w.withNewAddresses
	if e.onlyLinksDiffer() {
		showOld, showNew = withAddresses, withAddresses
	}
	for _, part := range wrap(e.side(e.before, func(b block) (int, int) { return b.b0, b.b1 }, showOld)) {
		w.lines = append(w.lines, prompts.Phrase("changeRemoved", part))
	}
	for _, part := range wrap(e.side(e.after, func(b block) (int, int) { return b.a0, b.a1 }, showNew)) {
		w.lines = append(w.lines, prompts.Phrase("changeAdded", part))
	}
}

// side shows one of an edit's two lines, whose changed words lie within bounds.
func (e edit) side(words []word, bounds func(block) (start, end int), showChanged func([]word) string) string {
	unchanged := func(from, to int, afterChange, beforeChange bool) string {
		if len(words) <= shortLine || len(e.blocks) == 0 {
			return withoutAddresses(words[from:to])
		}
		return abridge(words[from:to], afterChange, beforeChange, withoutAddresses)
	}
	var out strings.Builder
	next := 0
	for i, b := range e.blocks {
		start, end := bounds(b)
		out.WriteString(unchanged(next, start, i > 0, true))
		out.WriteString(showChanged(words[start:end]))
		next = end
	}
	return out.String() + unchanged(next, len(words), true, false)
}

func withAddresses(words []word) string {
	return strings.Join(keysOf(words, func(w word) string { return w.text }), "")
}

func (w *modelWriter) withNewAddresses(words []word) string {
	var out strings.Builder
	for _, each := range words {
		text := each.text
		switch {
		case !each.isLink:
			w.allowance += (len(text) + 1) / 2
		case w.known[each.key] || len(shortLink(text)) > w.allowance:
			text = "]"
		default:
			text = shortLink(text)
			w.known[each.key] = true
			w.allowance -= len(text)
		}
		out.WriteString(text)
	}
	return out.String()
}

// wrap returns a text as lines of about longLine bytes at most. It cuts at a space where there is one.
func wrap(text string) []string {
	var lines []string
	for len(text) > longLine {
		end := strings.LastIndexByte(text[:longLine], ' ')
		if end < longLine/2 {
			end = runeStart(text, longLine)
		}
		lines, text = append(lines, text[:end]), text[end:]
	}
	if text != "" {
		lines = append(lines, text)
	}
	return lines
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit)] + ellipsis
}

// runeStart returns the start of the character that a byte is part of.
func runeStart(text string, at int) int {
	for start := at; start > max(at-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return at
}
