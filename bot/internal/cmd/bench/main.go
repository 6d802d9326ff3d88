// Command bench measures Vigil against a fake Slack and a fake provider, and
// prints the tables of docs/performance.md. Run it in the repository.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/rig"
)

// bench holds the sizes of the work.
type bench struct {
	// binary is the program under test, and scratch the folder for its workspaces.
	binary, scratch string
	runs            int
	// turns is the length of the long chat; together, how many jobs are due at once; days, the age of the old database.
	turns, together, days int
	sizes                 []int
	idle                  time.Duration
}

type part struct {
	name    string
	measure func(*bench, context.Context) (table, error)
}

func parts() []part {
	return []part{
		{"tokens", (*bench).tokens}, {"speed", (*bench).speed}, {"idle", (*bench).rest},
		{"day", (*bench).day}, {"jobs", (*bench).manyJobs}, {"year", (*bench).year},
	}
}

func partNames() (names []string) {
	for _, p := range parts() {
		names = append(names, p.name)
	}
	return names
}

func main() {
	b := bench{turns: 100, together: 100, days: 365, sizes: []int{100, 1000, 10_000}}
	chosen := flag.String("parts", strings.Join(partNames(), ","), "the parts to run")
	flag.IntVar(&b.runs, "runs", 5, "how many runs a median is taken over")
	flag.DurationVar(&b.idle, "idle", time.Minute, "how long to watch the idle program")
	flag.StringVar(&b.binary, "binary", "", "the program to measure (default: build it)")
	flag.Func("jobs", "the workspaces' sizes in the part jobs (default 100,1000,10000)", b.setSizes)
	if flag.Parse(); flag.NArg() > 0 || b.runs < 1 || b.idle <= 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, strings.Split(*chosen, ","), os.Stdout, os.Stderr)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) setSizes(list string) error {
	b.sizes = nil
	for text := range strings.SplitSeq(list, ",") {
		size, err := strconv.Atoi(text)
		if err != nil || size < 1 {
			return fmt.Errorf("%q is not a number of jobs: write a list such as 100,1000", text)
		}
		b.sizes = append(b.sizes, size)
	}
	return nil
}

// run prints the chosen parts' tables to out, and how long each took to progress.
func (b *bench) run(ctx context.Context, chosen []string, out, progress io.Writer) (err error) {
	for _, name := range chosen {
		if !slices.Contains(partNames(), name) {
			return fmt.Errorf("there is no part %q: choose from %s", name, strings.Join(partNames(), ","))
		}
	}
	if b.scratch, err = os.MkdirTemp("", "vigil-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.scratch) }()
	if b.binary == "" {
		b.binary, err = rig.Build(ctx, b.scratch, "CGO_ENABLED=0") // as it is released
	} else {
		b.binary, err = filepath.Abs(b.binary)
	}
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Taken on %s with %s on %s/%s, %d cores. Times are medians of %d runs, with the range in brackets.\n",
		time.Now().Format(time.DateOnly), runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	for _, p := range parts() {
		if err == nil && slices.Contains(chosen, p.name) {
			err = b.print(ctx, p, out, progress)
		}
	}
	return err
}

func (b *bench) print(ctx context.Context, p part, out, progress io.Writer) error {
	// A program that never does what is waited for must not hang the benchmark.
	ctx, cancel := context.WithTimeout(ctx, b.idle+time.Duration(b.runs+2)*2*time.Minute)
	defer cancel()
	began := time.Now()
	t, err := p.measure(b, ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", p.name, err)
	}
	_, _ = fmt.Fprintf(progress, "%s took %s\n", p.name, time.Since(began).Round(time.Second))
	_, err = io.WriteString(out, t.markdown())
	return err
}
