package secret

import (
	"iter"
	"sort"
	"strings"
)

// layer is a family of escapes that can be undone in one pass over a text.
type layer struct {
	// next returns the first place from i on where an escape may start, or the end.
	next func(text string, i int) int
	// read returns the escape that text starts with. Its length is 0 if there is none.
	read func(text string) escape
}

// escape is some text that stands for a character, or for nothing.
type escape struct {
	length int
	// size is the number of bytes that it stands for. If that is 1, char is a byte.
	// If it is the length, the escape stands for itself.
	size int
	char rune
}

// escapes yields each escape in text, with its place.
func (l *layer) escapes(text string) iter.Seq2[int, escape] {
	return func(yield func(int, escape) bool) {
		for i := l.next(text, 0); i < len(text); {
			e := l.read(text[i:])
			if e.length > 0 && !yield(i, e) {
				return
			}
			i = l.next(text, i+max(e.length, 1))
		}
	}
}

// undo replaces each escape with what it stands for. The result is shorter if there was one.
func (l *layer) undo(text string) string {
	var out strings.Builder
	copied := 0
	for at, e := range l.escapes(text) {
		if e.size == e.length {
			continue
		}
		if copied == 0 {
			out.Grow(len(text))
		}
		out.WriteString(text[copied:at])
		if e.size == 1 {
			out.WriteByte(byte(e.char))
		} else if e.size > 1 {
			out.WriteRune(e.char)
		}
		copied = at + e.length
	}
	if copied == 0 {
		return text
	}
	out.WriteString(text[copied:])
	return out.String()
}

// edit is where an escape stands in a text, and where its bytes stand once it is undone.
type edit struct{ before, after span }

func (l *layer) edits(text string) []edit {
	var edits []edit
	lost := 0
	for at, e := range l.escapes(text) {
		edits = append(edits, edit{span{start: at, end: at + e.length}, span{start: at - lost, end: at - lost + e.size}})
		lost += e.length - e.size
	}
	return edits
}

// trace turns spans of undo(text) into spans of text, in place.
func (l *layer) trace(text string, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	edits := l.edits(text)
	// source returns what the byte at i came from.
	source := func(i int) (start, end int) {
		n := sort.Search(len(edits), func(n int) bool { return edits[n].after.start > i })
		if n > 0 {
			last := edits[n-1]
			if i < last.after.end {
				return last.before.start, last.before.end
			}
			i += last.before.end - last.after.end
		}
		return i, i + 1
	}
	for i, s := range spans {
		spans[i].start, _ = source(s.start)
		_, spans[i].end = source(s.end - 1)
	}
	return spans
}

// widen grows each span of text that starts or ends inside an escape, to hold all of it.
func (l *layer) widen(text string, spans []span) {
	edits := l.edits(text)
	// splitAt returns the escape that a cut at i would split.
	splitAt := func(i int) (span, bool) {
		n := sort.Search(len(edits), func(n int) bool { return edits[n].before.end > i })
		if n == len(edits) || edits[n].before.start >= i {
			return span{}, false
		}
		return edits[n].before, true
	}
	for i, s := range spans {
		if split, ok := splitAt(s.start); ok {
			spans[i].start = split.start
		}
		if split, ok := splitAt(s.end); ok {
			spans[i].end = split.end
		}
	}
}
