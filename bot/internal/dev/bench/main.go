// Command bench measures Vigil against a fake Slack and a fake provider, alone or beside another
// binary, and prints the tables of docs/performance.md. Run it in a clone of the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"
)

// bench holds what is measured, and how thoroughly.
type bench struct {
	// binary is today's program, which is built if it is empty. against is the program to compare it with, if any.
	binary, against string
	// runs is how many runs a median is taken over.
	runs int
	// small shrinks the work of every part, to show only that it runs.
	small bool

	// scratch is the folder for the workspaces, and binaries are the programs' copies in it.
	scratch  string
	binaries pair[string]
}

// sized returns the size of some work: full, or small under -small.
func sized[T any](b *bench, full, small T) T {
	if b.small {
		return small
	}
	return full
}

// part is a measurement that can be chosen by name.
type part struct {
	name    string
	measure func(*bench, context.Context) (table, error)
	// inProcess says that it runs the bot within this process, and needs no binary.
	inProcess bool
}

// sideBySide names the parts that also measure the other binary. They run by default.
const sideBySide = "slot,crowd,surge,idle,page"

// parts lists the parts in the order of their tables. A new one is a file with its method, and a line here.
func parts() []part {
	return []part{
		{name: "slot", measure: (*bench).slot},
		{name: "crowd", measure: (*bench).crowd},
		{name: "surge", measure: (*bench).surge},
		{name: "idle", measure: (*bench).idle},
		{name: "page", measure: (*bench).page},
		{name: "day", measure: (*bench).day, inProcess: true},
		{name: "week", measure: (*bench).week, inProcess: true},
		{name: "tokens", measure: (*bench).tokens, inProcess: true},
		{name: "shipped", measure: (*bench).shipped, inProcess: true},
		{name: "gates", measure: (*bench).gates, inProcess: true},
		{name: "items", measure: (*bench).manyItems},
		{name: "inputs", measure: (*bench).inputs},
		{name: "outage", measure: (*bench).outage},
		{name: "jobs", measure: (*bench).manyJobs},
		{name: "year", measure: (*bench).year},
		{name: "workers", measure: (*bench).workers},
	}
}

func partNames() []string {
	var names []string
	for _, p := range parts() {
		names = append(names, p.name)
	}
	return names
}

// choose returns the parts that a list names, in the order of their tables.
func choose(list string) ([]part, error) {
	if list == "all" {
		return parts(), nil
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.Contains(partNames(), name) {
			return nil, fmt.Errorf("there is no part %q: choose from %s, or all", name, strings.Join(partNames(), ","))
		}
	}
	return slices.DeleteFunc(parts(), func(p part) bool { return !slices.Contains(names, p.name) }), nil
}

func main() {
	var b bench
	list := flag.String("parts", sideBySide, "the parts to run: all, or some of "+strings.Join(partNames(), ","))
	flag.StringVar(&b.against, "against", "", "another vigil binary, to measure beside today's in the parts "+sideBySide)
	flag.StringVar(&b.binary, "binary", "", "today's program (default: build it)")
	flag.IntVar(&b.runs, "runs", 5, "how many runs a median is taken over")
	flag.BoolVar(&b.small, "small", false, "do very little work, only to see that the parts run")
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 1 {
		flag.Usage()
		os.Exit(2)
	}

	// The fakes share the cores with the program that is timed, so they should seldom collect garbage.
	debug.SetGCPercent(400)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, *list, os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run prints the listed parts' tables to out as Markdown. When all are done, it tells progress how long each took.
func (b *bench) run(ctx context.Context, list string, out, progress io.Writer) error {
	chosen, err := choose(list)
	if err != nil {
		return err
	}
	b.scratch, err = os.MkdirTemp("", "vigil-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	if slices.ContainsFunc(chosen, func(p part) bool { return !p.inProcess }) {
		if err := b.installBuilds(ctx); err != nil {
			return err
		}
	}

	_, err = fmt.Fprintf(out, "Taken on %s with %s on %s/%s, %d cores. Times are medians of %d runs, with the range in brackets.\n",
		time.Now().Format(time.DateOnly), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	if err != nil {
		return err
	}
	var previous table
	var durations []string
	for _, p := range chosen {
		began := time.Now()
		t, err := b.measure(ctx, p)
		if err != nil {
			return fmt.Errorf("%s: %w", p.name, err)
		}
		if _, err := io.WriteString(out, t.markdown(previous)); err != nil {
			return err
		}
		previous = t
		durations = append(durations, fmt.Sprintf("%s %s", p.name, time.Since(began).Round(time.Second)))
	}
	_, err = fmt.Fprintf(progress, "\nThe parts took: %s\n", strings.Join(durations, ", "))
	return err
}

// measure runs a part under a deadline, so that a program that never does what is waited for cannot hang it.
func (b *bench) measure(ctx context.Context, p part) (table, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(b.runs+2)*2*time.Minute)
	defer cancel()
	return p.measure(b, ctx)
}
