package change

import (
	"slices"
	"strings"
)

const (
	// maxLookAhead bounds how many lines are searched for a line's new wording.
	maxLookAhead = 12
	// maxSearched is the most lines that a block can have, and be searched so. In a longer one they pair by place.
	maxSearched = 1000
	// contextWords is how many words stay on each side of a stretch that is left out.
	contextWords = 10
	ellipsis     = "…"
)

// edit is a line and the line that took its place. Either may have no words.
type edit struct {
	before, after []word
	// blocks are where the words differ.
	blocks []block
}

func newEdit(before, after []word) edit {
	if len(before) == 0 || len(after) == 0 {
		return replacement(before, after)
	}
	return edit{before, after, differences(wordKeys(before), wordKeys(after))}
}

// replacement returns an edit in which no word is kept.
func replacement(before, after []word) edit {
	return edit{before, after, []block{{0, len(before), 0, len(after)}}}
}

// edits pairs each removed line of a block with its new wording, if it has one.
func (c Change) edits(b block) []edit {
	removed, added := wordsOf(c.before[b.b0:b.b1]), wordsOf(c.after[b.a0:b.a1])
	lookAhead := maxLookAhead
	if len(removed) > maxSearched {
		lookAhead = 1
	}
	var edits []edit
	for i, old := range removed {
		ahead := added[:min(len(added), lookAhead)]
		place := slices.IndexFunc(ahead, func(words []word) bool { return areAlike(old, words) })
		if place < 0 {
			later := removed[i+1 : min(len(removed), i+lookAhead)]
			if len(added) != len(removed)-i || slices.ContainsFunc(later, func(words []word) bool { return areAlike(words, added[0]) }) {
				edits = append(edits, newEdit(old, nil))
				continue
			}
			// Another line stands in its place. What few words they share is chance.
			edits = append(edits, replacement(old, added[0]))
			added = added[1:]
			continue
		}
		for _, words := range added[:place] {
			edits = append(edits, newEdit(nil, words))
		}
		edits = append(edits, newEdit(old, added[place]))
		added = added[place+1:]
	}
	for _, words := range added {
		edits = append(edits, newEdit(nil, words))
	}
	return edits
}

func wordsOf(lines []line) [][]word {
	all := make([][]word, len(lines))
	for i, l := range lines {
		all[i] = l.words()
	}
	return all
}

// areAlike reports whether two lines have about half of their words in common.
func areAlike(a, b []word) bool {
	if len(a) > 4*len(b) || len(b) > 4*len(a) {
		return false
	}
	counts := make(map[string]int, len(a))
	for _, w := range a {
		counts[w.key]++
	}
	common := 0
	for _, w := range b {
		if counts[w.key] > 0 {
			counts[w.key]--
			common++
		}
	}
	return 4*common >= len(a)+len(b)
}

// onlyLinksDiffer reports whether a reader would see the same words before and after.
func (e edit) onlyLinksDiffer() bool {
	for _, b := range e.blocks {
		if strings.TrimSpace(plain(e.before[b.b0:b.b1])) != strings.TrimSpace(plain(e.after[b.a0:b.a1])) {
			return false
		}
	}
	return true
}

// plain returns words without the addresses and the brackets of their links.
func plain(words []word) string {
	var out strings.Builder
	for _, w := range words {
		switch {
		case w.opensLink:
			out.WriteString(strings.TrimSuffix(w.text, "["))
		case !w.isLink:
			out.WriteString(w.text)
		}
	}
	return out.String()
}

// withoutAddresses returns words with each link as "[label]".
func withoutAddresses(words []word) string {
	var out strings.Builder
	for _, w := range words {
		if w.isLink {
			out.WriteString("]")
		} else {
			out.WriteString(w.text)
		}
	}
	return out.String()
}

// abridge shows a stretch of unchanged words. If it is long, only the ends that border on a change stay.
func abridge(words []word, afterChange, beforeChange bool, show func([]word) string) string {
	head, tail := 0, 0
	if afterChange {
		head = contextWords
	}
	if beforeChange {
		tail = contextWords
	}
	if len(words) <= head+tail+contextWords {
		return show(words)
	}
	start := show(words[:head])
	if start != "" {
		start += " "
	}
	return start + ellipsis + show(words[len(words)-tail:])
}
