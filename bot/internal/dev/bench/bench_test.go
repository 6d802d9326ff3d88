package main

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/bench/scenario"
	"github.com/vigil/vigil/bot/internal/dev/rig"
)

// TestEveryPartPrintsItsRows has today's build stand in for the release, so that it needs no history and no network.
func TestEveryPartPrintsItsRows(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program, and simulates days")
	}
	folder := t.TempDir()
	binary, err := rig.Build(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	const (
		took   = `[\d.,]+ m?s`
		tokens = `[1-9][\d,]+`
		ratio  = `\d+\.\d+`
	)
	rows := map[string][]string{
		"slot":    {`From a slot to its model call | ` + took + ` | ` + took + ` | ` + ratio + ` | 1.0`},
		"crowd":   {`The last of 3 jobs due together | ` + took + ` | ` + took + ` | ` + ratio + ` | 0.7`},
		"surge":   {`The last of 4, over at most three runs | ` + took + ` | ` + took + ` | ` + ratio + ` | 0.35`},
		"idle":    {`(Idle memory, resident | [1-9][\d.]* MiB | [1-9][\d.]* MiB | ` + ratio + ` | 1.15|Idle CPU and memory are measured only on Linux)`},
		"day":     {`A day: the shipped heartbeat's model calls | [1-9]\d* | [1-9]\d* | 1.00 | 9 calls | [1-9]`},
		"week":    {`A week of five jobs in prose: model calls | 792 | \d+ | ` + ratio + ` |  | [1-9]\d`, `That week's posts | 1 | 1`},
		"tokens":  {`A quiet check | 0`, `An isolated job | ` + tokens},
		"shipped": {`mail | 12 | ` + tokens},
		"gates": {
			`.contextTokens = 500. | 32 | ` + tokens, `.contextTokens = 1000. | 32 | ` + tokens,
			`.*"2h".* | 16 | ` + tokens, `.*"30m".* | 4 | ` + tokens, `.when = 'len.watches. > 0'. | 0 | 0`,
		},
		"jobs":    {`From saving one file to its taking effect | ` + took},
		"workers": {`(Four workers against one | ` + ratio + `|Workers need PostgreSQL.*)`},
		"year":    {`Records kept | 240 | 480`},
	}
	// The parts mostly wait for their slots, so all run at once, however few cores there are.
	var running sync.WaitGroup
	for _, name := range partNames() {
		running.Go(func() {
			t.Run(name, func(t *testing.T) {
				var out strings.Builder
				if err := tinyBench(binary).run(t.Context(), name, &out, io.Discard); err != nil {
					t.Fatal(err)
				}
				if len(rows[name]) == 0 {
					t.Error("the test expects no row of this part")
				}
				for _, row := range rows[name] {
					pattern := strings.ReplaceAll("(?m)^[|] "+row+" [|]", " | ", " [|] ")
					if !regexp.MustCompile(pattern).MatchString(out.String()) {
						t.Errorf("no row matches %s in:\n%s", pattern, &out)
					}
				}
			})
		})
	}
	running.Wait()
}

func tinyBench(binary string) *bench {
	return &bench{
		binary: binary, oldBinary: binary,
		liveOnRelease: func(ctx context.Context, plan scenario.Plan, scratch string) (scenario.Result, error) {
			return plan.Live(ctx, scratch)
		},
		runs: 1, slots: 2, together: 3, surgeSize: 4, sizes: []int{2}, workerReads: 2, turns: 2, days: 2,
		idle: 60 * time.Millisecond, weekLength: 11 * time.Hour,
	}
}

func TestTheReleaseComesFromGit(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	const history = `git init -q && echo released >file && git add file &&
		git -c user.name=Test -c user.email=test@example.com commit -qm Release && git tag release && echo later >file`
	if _, err := output(exec.CommandContext(t.Context(), "sh", "-c", history)); err != nil {
		t.Fatal(err)
	}
	cache := t.TempDir()
	source, err := unpackRelease(t.Context(), "release", cache)
	if err != nil {
		t.Fatal(err)
	}
	if text, err := os.ReadFile(filepath.Join(source.dir, "file")); string(text) != "released\n" {
		t.Errorf("the release's file holds %q: %v", text, err)
	}
	_, err = unpackRelease(t.Context(), releaseCommit, cache)
	if err == nil || !strings.Contains(err.Error(), "git fetch --unshallow") {
		t.Errorf("for a commit that the clone lacks, got %v", err)
	}
}

func TestTheBuildsAlternateInGoingFirst(t *testing.T) {
	want := []build{released, today, today, released, released, today}
	if got := byTurns(3); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPartsOfOneTableShareItsHeading(t *testing.T) {
	first, second := speedTable(), speedTable()
	first.addTimes("Slot", pair[times]{released: {8 * time.Millisecond}, today: {2 * time.Millisecond}}, "1.0", nil)
	second.addAmounts("CPU", pair[[]float64]{released: {0.005}, today: {0.0002}}, percent, "0.3")
	const want = `
### Speed and footprint

|  | dbc723e | Today | Ratio | Target ratio | Baseline |
|---|---|---|---|---|---|
| Slot | 8.0 ms | 2.0 ms | 0.25 | 1.0 |  |
| CPU | 0.500% | 0.020% | 0.040 | 0.3 |  |
`
	if got := first.markdown(table{}) + second.markdown(first); got != want {
		t.Errorf("got%s\nwant%s", got, want)
	}
}

func TestAnUnknownPartIsRefused(t *testing.T) {
	err := (&bench{}).run(t.Context(), "slot,sped", io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), `no part "sped": choose from slot,crowd`) {
		t.Errorf("got %v", err)
	}
}

func TestTimesShowTheirMedianAndRange(t *testing.T) {
	const ms = time.Millisecond
	for want, samples := range map[string]times{
		"2.5 ms (1.0–40)": {40 * ms, ms, 3 * ms, 2 * ms},
		"1.2 s (0.9–12)":  {1200 * ms, 12_000 * ms, 900 * ms},
		"150 ms":          {150 * ms},
	} {
		if got := samples.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
