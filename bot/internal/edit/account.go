package edit

import (
	"slices"

	"github.com/vigil/vigil/jobs/message"
)

// cardLines is how many lines a card has at most, with its title and without its warnings.
const cardLines = 8

// rank says how much a line deserves a place on the card.
type rank int

const (
	// warning is always on the card, and takes none of its room.
	warning rank = iota
	// essential is always on the card, if need be on a line with others.
	essential
	// major and then minor lines get the room that is left.
	major
	minor
	// detail is only in the thread.
	detail
)

type line struct {
	rank  rank
	words message.Message
}

// section is what is said of one file. One with no heading is about the whole change.
type section struct {
	heading message.Message
	lines   []line
}

// add leaves out what is zero or said already. Past maxListed of one call, it counts the lines, unless they are warnings.
func (s *section) add(r rank, all ...message.Message) {
	all = distinct(all)
	var more int
	if r != warning && len(all) > maxListed {
		all, more = all[:maxListed], len(all)-maxListed
	}
	for _, words := range all {
		if !slices.ContainsFunc(s.lines, func(l line) bool { return l.words == words }) {
			s.lines = append(s.lines, line{r, words})
		}
	}
	if more > 0 {
		s.lines = append(s.lines, line{detail, message.New("proposal.more", "count", more)})
	}
}

func (s *section) ofRank(r rank) (found []message.Message) {
	for _, l := range s.lines {
		if l.rank == r {
			found = append(found, l.words)
		}
	}
	return found
}

// words puts each line under the heading.
func (s *section) words() message.Message {
	lines := []message.Message{s.heading}
	for _, l := range s.lines {
		lines = append(lines, item(l.words))
	}
	return message.Lines(lines...)
}

// nested makes the section an item of a list, since Markdown would run a heading into the list before it.
func (s *section) nested() message.Message {
	if s.heading.IsZero() {
		return s.words()
	}
	lines := []message.Message{item(s.heading)}
	for _, l := range s.lines {
		lines = append(lines, subitem(l.words))
	}
	return message.Lines(lines...)
}

// account says what a change does, for someone who will not read its diff.
type account []*section

// whole says all of it.
func (a account) whole() message.Message {
	parts := make([]message.Message, len(a))
	for i, s := range a {
		parts[i] = s.words()
	}
	return paragraphs(parts...)
}

// split returns what goes on a card that has room for so many lines, and the rest.
func (a account) split(room int) (card, rest message.Message) {
	spare := room
	for _, s := range a {
		spare -= len(distinct(append(s.ofRank(essential), s.heading)))
	}
	crowded := spare < 0
	// The sections take turns, so that the first does not use up the room.
	type place struct {
		section *section
		words   message.Message
	}
	chosen := map[place]bool{}
	for _, r := range []rank{major, minor} {
		for turn, left := 0, true; left && spare > 0; turn++ {
			left = false
			for _, s := range a {
				if lines := s.ofRank(r); turn < len(lines) && spare > 0 {
					chosen[place{s, lines[turn]}] = true
					spare, left = spare-1, true
				}
			}
		}
	}
	var shown []message.Message
	var others account
	for _, s := range a {
		on, off := &section{heading: s.heading}, &section{heading: s.heading}
		for _, l := range s.lines {
			if l.rank <= essential || chosen[place{s, l.words}] {
				on.lines = append(on.lines, l)
			} else {
				off.lines = append(off.lines, l)
			}
		}
		if len(a) == 1 || len(a) == 2 && a[1].heading.IsZero() {
			shown = append(shown, on.words())
		} else {
			shown = append(shown, on.nested())
		}
		if off.lines != nil {
			others = append(others, off)
		}
	}
	if crowded {
		return a.condensed(room), others.whole()
	}
	return message.Lines(shown...), others.whole()
}

// condensed gives each section one line, and the last line to all that are left.
func (a account) condensed(room int) message.Message {
	folded := make([]section, min(len(a), room))
	for i, s := range a {
		into := &folded[min(i, room-1)]
		into.heading = message.Clauses(append([]message.Message{into.heading, s.heading}, s.ofRank(essential)...)...)
		into.add(warning, s.ofRank(warning)...)
	}
	lines := make([]message.Message, len(folded))
	for i := range folded {
		lines[i] = folded[i].nested()
	}
	return message.Lines(lines...)
}

func subitem(words message.Message) message.Message {
	return message.New("proposal.subitem", "text", words)
}

func item(words message.Message) message.Message { return message.New("proposal.item", "text", words) }

// rankIf returns r if the condition holds, and otherwise the other rank.
func rankIf(condition bool, r, otherwise rank) rank {
	if condition {
		return r
	}
	return otherwise
}
