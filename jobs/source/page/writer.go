package page

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/post"
)

// gap is what stands between two words.
type gap int

const (
	noGap gap = iota
	space
	newline
	blankLine
)

// textWriter collapses white space: between two words only the widest gap stays.
type textWriter struct {
	text    strings.Builder
	pending gap
	// widest, unless it is noGap, is the widest gap that may be asked for.
	widest gap
	// marks go just before the next word.
	marks string
}

func (w *textWriter) separate(g gap) {
	if w.widest != noGap {
		g = min(g, w.widest)
	}
	w.pending = max(w.pending, g)
}

// narrow allows no wider gap than this one, until restore is called.
func (w *textWriter) narrow(widest gap) (restore func()) {
	outer := w.widest
	if outer == noGap || widest < outer {
		w.widest = widest
	}
	return func() { w.widest = outer }
}

// opened puts a mark before the first word that write writes, and reports whether there was one.
func (w *textWriter) opened(mark string, write func()) bool {
	outer, length := w.marks, w.text.Len()
	w.marks += mark
	write()
	if w.text.Len() == length {
		w.marks = outer
		return false
	}
	return true
}

func (w *textWriter) write(text string) {
	text = post.StripEscapes(text) // The rest of a colour code could hide a secret.
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case unicode.IsSpace(r):
			w.separate(space)
		case !unicode.IsControl(r) && !isPadding(r):
			w.writeRune(r)
			tidy := tidyLength(text)
			w.text.WriteString(text[:tidy])
			text = text[tidy:]
		}
	}
}

// tidyLength returns how much of a text can be copied as it is: ASCII words with single spaces between them.
func tidyLength(text string) int {
	length := 0
	for i := range len(text) {
		switch c := text[i]; {
		case ' ' < c && c <= '~':
			length = i + 1
		case c != ' ' || i > length:
			return length
		}
	}
	return length
}

// writeExactly keeps the lines of preformatted text, and the spaces within them.
func (w *textWriter) writeExactly(text string) {
	for _, r := range post.StripEscapes(text) {
		switch {
		case r == '\n':
			w.pending = min(max(w.pending+1, newline), blankLine)
		case r == '\t':
			w.writeRune(r)
		case unicode.IsSpace(r):
			w.writeRune(' ')
		case !unicode.IsControl(r) && !isPadding(r):
			w.writeRune(r)
		}
	}
}

func (w *textWriter) writeRune(r rune) {
	if w.text.Len() > 0 {
		w.text.WriteString([...]string{space: " ", newline: "\n", blankLine: "\n\n"}[w.pending])
	}
	w.text.WriteString(w.marks)
	w.text.WriteRune(r)
	w.pending, w.marks = noGap, ""
}

// isPadding reports whether a character takes no room, as a soft hyphen or a zero-width space.
func isPadding(r rune) bool {
	return r == '\u200B' || r == '\uFEFF' || r == '\u034F' || r == '\u00AD' || r == '\u2060'
}
