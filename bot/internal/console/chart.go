package console

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/vigil/vigil/bot/internal/view"
)

// chartWidth fits a phone's screen, since Slack falls back on these lines too.
const chartWidth = 30

// chart gives the title, a line of block characters that ends with the latest value,
// and a line with the span of time and the lowest and highest values drawn.
func (p pen) chart(c view.Chart) []string {
	points := c.Sample(chartWidth)
	if len(points) == 0 {
		return nil
	}
	values := make([]float64, len(points))
	for i, point := range points {
		values[i] = point.Value
	}
	first, last := points[0], points[len(points)-1]
	scale := oneLine(first.Label) + " – " + oneLine(last.Label) + "  ↓" + number(slices.Min(values)) + " ↑" + number(slices.Max(values))
	lines := p.lines(bold, "", oneLine(c.Title))
	return append(lines, p.paint(cyan, sparkline(values))+"  "+number(last.Value), p.paint(dim, scale))
}

func sparkline(values []float64) string {
	levels := []rune("▁▂▃▄▅▆▇█")
	// Halves are compared, since the difference of two whole values may overflow.
	low, high := slices.Min(values)/2, slices.Max(values)/2
	var line strings.Builder
	for _, value := range values {
		share := 0.0
		if high > low {
			share = (value/2 - low) / (high - low)
		}
		line.WriteRune(levels[int(math.Round(share*float64(len(levels)-1)))])
	}
	return line.String()
}

// number writes a value with commas, and without the noise that arithmetic leaves in its last digits.
func number(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 12, 64), 64)
	return humanize.Commaf(rounded)
}
