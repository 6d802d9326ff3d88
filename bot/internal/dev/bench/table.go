package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// table is a part's result. Its first row is the header.
type table struct {
	title string
	rows  [][]string
}

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// addColumn adds a cell to each row.
func (t *table) addColumn(cells ...string) {
	for i, cell := range cells {
		t.rows[i] = append(t.rows[i], cell)
	}
}

// labelled returns a table that has only its first column.
func labelled(title string, labels ...string) table {
	t := table{title: title}
	for _, label := range labels {
		t.add(label)
	}
	return t
}

// comparison is a table with a column for each build that is measured.
type comparison struct {
	table
	// alone says that there is only today's build, and so no ratio.
	alone bool
}

// speedTable starts the table of the builds' times and footprints.
func (b *bench) speedTable() comparison {
	c := comparison{table{title: "Speed and footprint"}, b.against == ""}
	c.addRow("", pair[string]{other: filepath.Base(b.against), today: "Today"}, "Ratio", "Baseline")
	return c
}

func (c *comparison) addRow(label string, cells pair[string], ratio, baseline string) {
	if c.alone {
		c.add(label, cells[today], baseline)
	} else {
		c.add(label, cells[other], cells[today], ratio, baseline)
	}
}

// addTimes adds a row. baseline may be empty.
func (c *comparison) addTimes(label string, samples pair[times], baseline times) {
	cells := pair[string]{other: samples[other].String(), today: samples[today].String()}
	c.addRow(label, cells, ratio(median(samples[today]), median(samples[other])), baseline.String())
}

// addAmounts adds a row, with the medians as show words them.
func (c *comparison) addAmounts(label string, samples pair[[]float64], show func(float64) string) {
	before, now := median(samples[other]), median(samples[today])
	c.addRow(label, pair[string]{other: show(before), today: show(now)}, ratio(now, before), "")
}

// markdown returns the table under its heading. If it continues the table
// printed before it, it returns only the rows.
func (t table) markdown(before table) string {
	var text strings.Builder
	if t.title != before.title {
		header := t.rows[0]
		fmt.Fprintf(&text, "\n### %s\n\n| %s |\n%s|\n", t.title, strings.Join(header, " | "), strings.Repeat("|---", len(header)))
	}
	for _, row := range t.rows[1:] {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(row, " | "))
	}
	return text.String()
}

// ratio returns a divided by b. It is empty if b is zero.
func ratio[T time.Duration | float64 | int](a, b T) string {
	if b == 0 {
		return ""
	}
	quotient := float64(a) / float64(b)
	if quotient < 0.1 {
		return fmt.Sprintf("%.3f", quotient)
	}
	return fmt.Sprintf("%.2f", quotient)
}

// median is zero if there are no samples.
func median[T time.Duration | float64](samples []T) T {
	if len(samples) == 0 {
		return 0
	}
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// times are the samples of one figure.
type times []time.Duration

// String gives the median, and the range if there is one.
func (t times) String() string {
	if len(t) == 0 {
		return ""
	}
	unit, name := time.Millisecond, "ms"
	if median(t) >= time.Second {
		unit, name = time.Second, "s"
	}
	in := func(d time.Duration) string {
		if d < 10*unit {
			return fmt.Sprintf("%.1f", float64(d)/float64(unit))
		}
		return number(int(d.Round(unit) / unit))
	}
	if len(t) == 1 {
		return in(t[0]) + " " + name
	}
	return fmt.Sprintf("%s %s (%s–%s)", in(median(t)), name, in(slices.Min(t)), in(slices.Max(t)))
}

func number(n int) string { return humanize.Comma(int64(n)) }

func mebibytes(bytes float64) string { return fmt.Sprintf("%.1f MiB", bytes/(1<<20)) }

func percent(share float64) string { return fmt.Sprintf("%.3f%%", 100*share) }
