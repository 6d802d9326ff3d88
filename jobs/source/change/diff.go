package change

import "github.com/aymanbagabas/go-udiff/lcs"

// maxRefinements bounds how often a block that differs is compared again: see markKept.
const maxRefinements = 64

// block says that before[b0:b1] gave way to after[a0:a1]. One of the two may be empty.
type block struct{ b0, b1, a0, a1 int }

// differences returns the blocks in which two lists of lines or of words differ, in order.
func differences(before, after []string) []block {
	keptBefore, keptAfter := make([]bool, len(before)), make([]bool, len(after))
	markKept(before, after, keptBefore, keptAfter, maxRefinements)
	var blocks []block
	for b, a := 0, 0; b < len(before) || a < len(after); b, a = b+1, a+1 {
		b0, a0 := b, a
		for b < len(before) && !keptBefore[b] {
			b++
		}
		for a < len(after) && !keptAfter[a] {
			a++
		}
		if b > b0 || a > a0 {
			blocks = append(blocks, block{b0, b, a0, a})
		}
	}
	return blocks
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
	has := make(map[string]bool, len(others))
	for _, text := range others {
		has[text] = true
	}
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
