package main

import (
	"fmt"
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

// speedTable starts the table that compares the two builds' times and footprints.
func speedTable() table {
	t := table{title: "Speed and footprint"}
	t.add("", releaseName, "Today", "Ratio", "Target ratio", "Baseline")
	return t
}

// addTimes adds a row to a speedTable. baseline may be empty.
func (t *table) addTimes(label string, samples pair[times], target string, baseline times) {
	ratio := ratio(median(samples[today]), median(samples[released]))
	t.add(label, samples[released].String(), samples[today].String(), ratio, target, baseline.String())
}

// addAmounts adds a row to a speedTable, with the samples as show words them.
func (t *table) addAmounts(label string, samples pair[[]float64], show func([]float64) string, target string) {
	ratio := ratio(median(samples[today]), median(samples[released]))
	t.add(label, show(samples[released]), show(samples[today]), ratio, target, "")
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

func median[T time.Duration | float64](samples []T) T {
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

func mebibytes(samples []float64) string { return fmt.Sprintf("%.1f MiB", median(samples)/(1<<20)) }

func percent(shares []float64) string { return fmt.Sprintf("%.3f%%", 100*median(shares)) }
