package main

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/jobs/assert"
)

// TestEveryPartPrintsItsRows has today's build stand in for the other binary.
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
		"slot":    {`From a slot to its model call | ` + took + ` | ` + took + ` | ` + ratio},
		"crowd":   {`The last of 3 jobs due together | ` + took + ` | ` + took + ` | ` + ratio},
		"surge":   {`The last of 4, over at most three runs | ` + took + ` | ` + took + ` | ` + ratio},
		"idle":    {`(Idle memory, resident | [1-9][\d.]* MiB | [1-9][\d.]* MiB | ` + ratio + `|Idle CPU and memory are measured only on Linux)`},
		"page":    {`(CPU for a look at an unchanged page of 5 KB | ` + took + ` | ` + took + ` | ` + ratio + `|.* only on Linux)`},
		"items":   {`Items that the model saw | 3 | 30`, `The largest prompt, in tokens | ` + tokens + ` | ` + tokens},
		"inputs":  {`The last of 3 jobs due together | ` + took + ` | ` + took + ` | ` + ratio},
		"outage":  {`Messages | 1 | 1`, `Pings | 1 | 0`},
		"day":     {`A day: the shipped heartbeat's model calls | [1-9]\d* | [1-9] | ` + ratio},
		"week":    {`A week of five jobs in prose: model calls | \d+ | [1-9]\d | ` + ratio, `That week's posts | 1`},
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
				b := bench{binary: binary, against: binary, runs: 1, small: true}
				if err := b.run(t.Context(), name, &out, io.Discard); err != nil {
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

func TestTheBuildsAlternateInGoingFirst(t *testing.T) {
	assert.Equal(t, "with another binary", (&bench{against: "old"}).byTurns(3), []build{other, today, today, other, other, today})
	assert.Equal(t, "alone", (&bench{}).byTurns(2), []build{today, today})
}

func TestPartsOfOneTableShareItsHeading(t *testing.T) {
	for against, want := range map[string]string{
		"bin/vigil-1": `
### Speed and footprint

|  | vigil-1 | Today | Ratio | Baseline |
|---|---|---|---|---|
| Slot | 8.0 ms | 2.0 ms | 0.25 | 1.0 ms |
| CPU | 0.500% | 0.020% | 0.040 |  |
`,
		"": `
### Speed and footprint

|  | Today | Baseline |
|---|---|---|
| Slot | 2.0 ms | 1.0 ms |
| CPU | 0.020% |  |
`,
	} {
		b := bench{against: against}
		first, second := b.speedTable(), b.speedTable()
		first.addTimes("Slot", pair[times]{other: {8 * time.Millisecond}, today: {2 * time.Millisecond}}, times{time.Millisecond})
		second.addAmounts("CPU", pair[[]float64]{other: {0.005}, today: {0.0002}}, percent)
		assert.Equal(t, "the table against "+against, first.markdown(table{})+second.markdown(first.table), want)
	}
}

func TestAMissingBinaryIsRefused(t *testing.T) {
	err := (&bench{against: filepath.Join(t.TempDir(), "absent")}).run(t.Context(), "slot", io.Discard, io.Discard)
	assert.Contains(t, fmt.Sprint(err), "-against takes the path", "absent")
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
