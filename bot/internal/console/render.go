package console

import (
	"io"
	"math"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"

	"github.com/vigil/vigil/bot/internal/view"
)

const barWidth = 20

// Colour reports whether f is a terminal whose user has not set NO_COLOR.
func Colour(f *os.File) bool {
	return os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(f.Fd()))
}

// Plain returns what Render writes without colour, less the final newline.
func Plain(v view.View) string {
	return strings.TrimSuffix(pen{}.view(v), "\n")
}

// Render writes v for a terminal. Nothing in v can move the cursor or set a colour.
func Render(w io.Writer, v view.View, colour bool) {
	_, _ = io.WriteString(w, pen{colour}.view(v)) // there is nowhere left to report a failure
}

func (p pen) view(v view.View) string {
	var out strings.Builder
	var previous view.Block
	for _, block := range v {
		lines := p.block(block)
		if len(lines) == 0 {
			continue
		}
		if apart(previous, block) {
			out.WriteByte('\n')
		}
		out.WriteString(strings.Join(lines, "\n") + "\n")
		previous = block
	}
	return out.String()
}

// apart reports whether a blank line separates two blocks.
func apart(previous, next view.Block) bool {
	switch previous.(type) {
	case nil, view.Heading:
		return false
	case view.Entry:
		_, sameList := next.(view.Entry)
		return !sameList
	}
	return true
}

func (p pen) block(block view.Block) []string {
	switch b := block.(type) {
	case view.Heading:
		return p.lines(bold, "", string(b))
	case view.Text:
		return p.lines(normal, "", string(b))
	case view.Note:
		return p.lines(dim, "", string(b))
	case view.Code:
		return p.lines(normal, "  ", string(b))
	case view.Fields:
		return p.fields(b)
	case view.Entry:
		return p.entry(b)
	case view.Table:
		return p.table(b)
	case view.Bars:
		return bars(b)
	case view.Chart:
		return p.chart(b)
	}
	return nil
}

func (p pen) fields(fields view.Fields) []string {
	width := 0
	for _, f := range fields {
		width = max(width, runewidth.StringWidth(oneLine(f.Label)))
	}
	var lines []string
	for _, f := range fields {
		label := oneLine(f.Label)
		for value := range strings.SplitSeq(clean(f.Value), "\n") {
			lines = append(lines, strings.TrimRight(p.paint(dim, runewidth.FillRight(label, width))+"  "+value, " "))
			label = ""
		}
	}
	return lines
}

func (p pen) entry(e view.Entry) []string {
	lines := []string{p.mark(e.Tone) + " " + p.paint(bold, oneLine(e.Title))}
	for _, line := range e.Lines {
		lines = append(lines, p.lines(normal, "  ", line)...)
	}
	return lines
}

// mark differs in shape as well as in colour, so that a tone survives a pipe.
func (p pen) mark(tone view.Tone) string {
	switch tone {
	case view.Good:
		return p.paint(green, "✓")
	case view.Quiet:
		return p.paint(dim, "·")
	case view.Waiting:
		return p.paint(cyan, "…")
	case view.Warning:
		return p.paint(yellow, "!")
	case view.Bad:
		return p.paint(red, "✗")
	default:
		return "•"
	}
}

func bars(bars view.Bars) []string {
	largest := 0.0
	for _, b := range bars {
		if b.Amount > largest {
			largest = b.Amount
		}
	}
	rows := make([][]string, len(bars))
	for i, b := range bars {
		filled := 0
		if share := b.Amount / largest; b.Amount > 0 && share > 0 {
			filled = max(1, int(math.Round(share*barWidth)))
		}
		rows[i] = []string{b.Label, strings.Repeat("█", filled), b.Words}
	}
	return columns(rows)
}
