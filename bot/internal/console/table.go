package console

import (
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/view"
)

const (
	// tableWidth is what a table is fitted to, and minColumn the least that a column is shortened to for that.
	tableWidth, minColumn = 100, 12
	gap                   = "  "
	// markWidth is that of a tone's mark, and its space.
	markWidth = 2
)

func (p pen) table(t view.Table) []string {
	rows, headed := t.Rows, len(t.Header) > 0
	if headed {
		rows = append([][]string{t.Header}, rows...)
	}
	room := tableWidth
	if t.Tones != nil {
		room -= markWidth
	}
	lines := align(rows, fit(widthsOf(rows), t.Shortens, room))
	body := lines[len(lines)-len(t.Rows):]
	for i, tone := range t.Tones {
		body[i] = p.mark(tone) + " " + body[i]
	}
	if headed {
		lines[0] = strings.Repeat(" ", tableWidth-room) + p.paint(dim, lines[0])
	}
	return lines
}

// fit narrows the widest of the columns that may be shortened, until all have room or none can give more.
func fit(widths, shortens []int, room int) []int {
	excess := len(gap)*(len(widths)-1) - room
	for _, width := range widths {
		excess += width
	}
	for ; excess > 0 && len(shortens) > 0; excess-- {
		widest := slices.MaxFunc(shortens, func(a, b int) int { return widths[a] - widths[b] })
		if widths[widest] <= minColumn {
			break
		}
		widths[widest]--
	}
	return widths
}

// columns aligns cells by their width on screen. Rows may differ in length.
func columns(rows [][]string) []string { return align(rows, widthsOf(rows)) }

func widthsOf(rows [][]string) (widths []int) {
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], runewidth.StringWidth(oneLine(cell)))
		}
	}
	return widths
}

func align(rows [][]string, widths []int) []string {
	lines := make([]string, len(rows))
	for r, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = runewidth.FillRight(runewidth.Truncate(oneLine(cell), widths[i], "…"), widths[i])
		}
		lines[r] = strings.TrimRight(strings.Join(cells, gap), " ")
	}
	return lines
}
