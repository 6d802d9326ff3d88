package console

import (
	"strings"
	"unicode"
)

// style is the parameter of an ANSI graphics sequence.
type style string

const (
	normal style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// pen turns text into lines for a terminal.
type pen struct{ colour bool }

func (p pen) paint(s style, text string) string {
	if !p.colour || s == normal {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// lines cleans text and returns its lines, each painted and indented.
func (p pen) lines(s style, indent, text string) []string {
	var lines []string
	for line := range strings.Lines(clean(text)) {
		lines = append(lines, indent+p.paint(s, strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// clean shows control characters instead of obeying them, so that outside text
// can neither hide nor rewrite what is on the screen.
func clean(text string) string {
	const controlPictures = '␀'
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(clean(text), "\n", " "), "\t", " ")
}
