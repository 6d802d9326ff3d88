// Command bench measures Vigil beside its last release, against a fake Slack and a fake
// provider, and prints the tables of docs/performance.md. Run it in a clone of the repository.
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
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/bench/scenario"
)

// bench holds what is measured, and the sizes of the work.
type bench struct {
	// binary is today's program, and oldBinary the release's. Either is built if it is empty.
	binary, oldBinary string
	// liveOnRelease runs a scenario on the release. If it is nil, the release is taken from git.
	liveOnRelease func(ctx context.Context, plan scenario.Plan, scratch string) (scenario.Result, error)
	// scratch is the folder for the workspaces.
	scratch string

	// runs is how many runs a median is taken over, and slots how many slots one process is timed on.
	runs, slots int
	// together and surgeSize are how many jobs are due at once in the parts crowd and surge.
	together, surgeSize int
	// sizes are the numbers of jobs in the part jobs.
	sizes []int
	// workerReads is how many reads each worker gets in the part workers. The leader's limit is found with ten times as many.
	workerReads int
	// turns is the length of the long chat.
	turns int
	// warmUp is how many days come before a day that is counted, and days is the age of the old database.
	warmUp, days     int
	idle, weekLength time.Duration
}

// need is a set of things that must be built before a part runs.
type need int

const (
	newBinary need = 1 << iota
	oldBinary
	oldSource
)

// part is a measurement that can be chosen by name.
type part struct {
	name    string
	needs   need
	measure func(*bench, context.Context) (table, error)
}

// comparison names the parts that set today's build beside the release.
const comparison = "slot,crowd,surge,idle,day,week"

func parts() []part {
	return []part{
		{"slot", newBinary | oldBinary, (*bench).slot},
		{"crowd", newBinary | oldBinary, (*bench).crowd},
		{"surge", newBinary | oldBinary, (*bench).surge},
		{"idle", newBinary | oldBinary, (*bench).rest},
		{"day", oldSource, (*bench).day},
		{"week", oldSource, (*bench).week},
		{"tokens", 0, (*bench).tokens},
		{"shipped", 0, (*bench).shipped},
		{"gates", 0, (*bench).gates},
		{"jobs", newBinary, (*bench).manyJobs},
		{"year", newBinary, (*bench).year},
		{"workers", newBinary, (*bench).workers},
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
	b := bench{slots: 4, together: 100, sizes: []int{100, 1000, 10_000}, workerReads: 320, turns: 100, warmUp: 1, days: 365}
	list := flag.String("parts", comparison, "the parts to run: all, or some of "+strings.Join(partNames(), ","))
	flag.StringVar(&b.binary, "binary", "", "today's program (default: build it)")
	flag.StringVar(&b.oldBinary, "old", "", "the release's program (default: build "+releaseName+" from git)")
	flag.IntVar(&b.runs, "runs", 5, "how many runs a median is taken over")
	flag.IntVar(&b.surgeSize, "surge", 10_000, "how many jobs are due together in the part surge")
	flag.DurationVar(&b.idle, "idle", 40*time.Second, "how long to watch the idle programs")
	flag.DurationVar(&b.weekLength, "week", 7*24*time.Hour, "how much time the part week simulates")
	flag.Func("jobs", "the workspaces' sizes in the part jobs (default 100,1000,10000)", b.setSizes)
	flag.Parse()
	if flag.NArg() > 0 || b.runs < 1 || b.surgeSize < 1 || b.idle <= 0 || b.weekLength <= 0 {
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
	if err := b.prepare(ctx, chosen); err != nil {
		return err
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
	ctx, cancel := context.WithTimeout(ctx, b.idle+time.Duration(b.runs+2)*2*time.Minute)
	defer cancel()
	return p.measure(b, ctx)
}
