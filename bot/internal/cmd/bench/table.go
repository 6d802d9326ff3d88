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

// besidePeers starts a table whose last columns were measured elsewhere, and are quoted.
func besidePeers(title string, own ...string) table {
	return table{title, [][]string{slices.Concat([]string{""}, own, []string{"Target", "OpenClaw 2026.9 †", "PicoClaw †"})}}
}

func (t table) markdown() string {
	text := "\n### " + t.title + "\n\n"
	for i, row := range t.rows {
		if text += "| " + strings.Join(row, " | ") + " |\n"; i == 0 {
			text += strings.Repeat("|---", len(row)) + "|\n"
		}
	}
	return text
}

func median[T time.Duration | float64](samples []T) T {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// times are the samples of one figure.
type times []time.Duration

// String gives the median, and the range if there is one.
func (t times) String() string {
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
