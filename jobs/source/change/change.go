// Package change compares two versions of a text, and puts the difference into words for a model
// or a person. In a page it passes over noise: what differs from look to look and tells a reader nothing.
package change

import (
	"slices"
	"strings"
	"time"
)

// Version is a text as one look found it.
type Version struct {
	Text string
	// At is when it was read, in the job's zone.
	At time.Time
	// Page says that package page made Text of HTML. Nothing in any other text is noise.
	Page bool
}

// Change is how one version differs from another. The zero Change is empty.
type Change struct {
	differs       bool
	before, after []line
	blocks        []block
}

// Between compares two versions, less their noise.
func Between(before, after Version, n Noise) Change {
	if before.Text == after.Text && before.Page == after.Page {
		return Change{}
	}
	c := Change{differs: true, before: n.lines(before), after: n.lines(after)}
	if digest(before, c.before) == digest(after, c.after) {
		return Change{}
	}
	c.blocks = differences(lineKeys(c.before), lineKeys(c.after))
	return c
}

// Empty reports whether the versions have the same Digest. A change of
// spacing alone in plain text is not empty, though no line is added or removed.
func (c Change) Empty() bool { return !c.differs }

// Added returns the lines that only the later version has. Of a very long line, it has the parts that are new.
func (c Change) Added() string {
	var texts []string
	for _, b := range c.blocks {
		texts = append(texts, ownParts(c.after[b.a0:b.a1], c.before[b.b0:b.b1])...)
	}
	return strings.Join(texts, "\n")
}

// Removed is Added for the earlier version.
func (c Change) Removed() string {
	var texts []string
	for _, b := range c.blocks {
		texts = append(texts, ownParts(c.before[b.b0:b.b1], c.after[b.a0:b.a1])...)
	}
	return strings.Join(texts, "\n")
}

// ownParts returns the lines' texts. A very long line that replaces another loses the parts that the other has too.
func ownParts(lines, others []line) []string {
	isLong := func(l line) bool { return len(l.text) > longLine }
	common := map[string]bool{}
	for _, other := range others {
		if isLong(other) {
			for _, part := range splitLong(other.text) {
				common[part] = true
			}
		}
	}
	var texts []string
	for _, l := range lines {
		if !isLong(l) || len(common) == 0 {
			texts = append(texts, l.text)
			continue
		}
		texts = append(texts, slices.DeleteFunc(splitLong(l.text), func(part string) bool { return common[part] })...)
	}
	return texts
}

// headings returns, for each block, the place in the later version of the heading above it, or -1.
func (c Change) headings() []int {
	places := make([]int, len(c.blocks))
	heading, next := -1, 0
	for i, b := range c.blocks {
		for ; next < b.a0; next++ {
			if c.after[next].isHeading() {
				heading = next
			}
		}
		places[i] = heading
	}
	return places
}
