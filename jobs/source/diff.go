package source

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

const (
	// A line longer than longLine bytes, such as compact JSON, is compared in parts of at most longPart.
	longLine = 1000
	longPart = 400
	// maxRefinements bounds how often a block that differs is compared again: see markKept.
	maxRefinements = 64
)

// fate is what has become of a line.
type fate int

const (
	kept fate = iota
	added
	removed
)

type line struct {
	fate fate
	text string
}

// diff is the lines of two texts in one sequence. Where some replace others, each
// removed line is followed by the added one in its place.
type diff struct {
	lines []line
	// end is the place of the first line that the run does not take up.
	end int
}

func newDiff(before, after []string) *diff {
	keptBefore, keptAfter := make([]bool, len(before)), make([]bool, len(after))
	markKept(before, after, keptBefore, keptAfter, maxRefinements)
	var lines []line
	for b, a := 0, 0; b < len(before) || a < len(after); {
		isRemoved := b < len(before) && !keptBefore[b]
		isAdded := a < len(after) && !keptAfter[a]
		if isRemoved {
			lines = append(lines, line{removed, before[b]})
			b++
		}
		if isAdded {
			lines = append(lines, line{added, after[a]})
			a++
		}
		if !isRemoved && !isAdded {
			lines = append(lines, line{kept, after[a]})
			b++
			a++
		}
	}
	return &diff{lines: lines, end: len(lines)}
}

// markKept marks a common subsequence of two texts. The library gives up after a hundred
// edits, and calls all that lies between them changed. So lines that only one text has
// are set aside first, and each block that it leaves is compared again.
func markKept(before, after []string, keptBefore, keptAfter []bool, refinements int) {
	sharedBefore, placesBefore := shared(before, after)
	sharedAfter, placesAfter := shared(after, before)
	mark(keptBefore, placesBefore, true)
	mark(keptAfter, placesAfter, true)
	for _, block := range lcs.DiffLines(sharedBefore, sharedAfter) {
		b, a := placesBefore[block.Start:block.End], placesAfter[block.ReplStart:block.ReplEnd]
		mark(keptBefore, b, false)
		mark(keptAfter, a, false)
		if len(b) == 0 || len(a) == 0 || refinements == 0 || len(b)+len(a) == len(before)+len(after) {
			continue
		}
		b0, b1, a0, a1 := b[0], b[len(b)-1]+1, a[0], a[len(a)-1]+1
		markKept(before[b0:b1], after[a0:a1], keptBefore[b0:b1], keptAfter[a0:a1], refinements-1)
	}
}

// shared returns those of the lines that others has too, and their places.
func shared(lines, others []string) (texts []string, places []int) {
	has := setOf(others)
	for place, text := range lines {
		if has[text] {
			texts = append(texts, text)
			places = append(places, place)
		}
	}
	return texts, places
}

func mark(marks []bool, places []int, value bool) {
	for _, place := range places {
		marks[place] = value
	}
}

// splitLines returns the lines of a text that are not blank, with each long one in parts.
func splitLines(text string) []string {
	var lines []string
	for whole := range strings.Lines(text) {
		whole = strings.TrimRight(whole, " \t\r\n")
		if len(whole) > longLine {
			lines = append(lines, splitLong(whole)...)
		} else if whole != "" {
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

// text returns the lines with this fate that the run takes up.
func (d *diff) text(f fate) string {
	var texts []string
	for _, l := range d.lines[:d.end] {
		if l.fate == f {
			texts = append(texts, l.text)
		}
	}
	return strings.Join(texts, "\n")
}

// differing counts the lines from a place on that are added or removed.
func (d *diff) differing(from int) int {
	count := 0
	for _, l := range d.lines[from:] {
		if l.fate != kept {
			count++
		}
	}
	return count
}

// seen returns the earlier text, with as much of the change made to it as the run takes up.
func (d *diff) seen() []string {
	var texts []string
	for place, l := range d.lines {
		if l.fate == kept || (l.fate == added) == (place < d.end) {
			texts = append(texts, l.text)
		}
	}
	return texts
}

// difference returns how the text differs from what was last handled. It has no lines if there is nothing to compare.
func (r *Assessed) difference() *diff {
	if r.diff != nil {
		return r.diff
	}
	switch {
	case r.Look.givenDiff != nil:
		r.diff = new(*r.Look.givenDiff)
	case r.Err != nil || r.listed():
		r.diff = &diff{}
	case r.state.Seen != nil:
		r.diff = newDiff(*r.state.Seen, splitLines(r.Look.readable()))
	case r.state.Previous != nil && r.state.Previous.readable() != r.Look.readable():
		r.diff = newDiff(splitLines(r.state.Previous.readable()), splitLines(r.Look.readable()))
	default:
		r.diff = &diff{}
	}
	return r.diff
}

// readable is the look's text or, if it has none, its JSON.
func (l Look) readable() string {
	if l.Text == "" {
		return string(l.JSON)
	}
	return l.Text
}
