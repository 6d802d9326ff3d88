package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/rig"
)

func TestEveryPartPrintsItsTable(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the program, and simulates days")
	}
	binary, err := rig.Build(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := bench{binary: binary, runs: 1, turns: 2, together: 3, days: 2, sizes: []int{2}, idle: 60 * time.Millisecond}
	var out strings.Builder
	if err := b.run(t.Context(), partNames(), &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	for _, row := range []string{
		`\| A quiet check \| 0 \|`,
		`\| An isolated job \| [1-9]\d+ \|`,
		`\| The last of 3 jobs due together \| [\d.]+ m?s \| [\d.]+ m?s \|`,
		`\| (Resident memory \| [1-9][\d.]* MiB|Measured only on Linux) \|`,
		`\| heartbeat \| [\d,]+ in 32 \| [\d,]+ in 32 \| [\d,]+ in 16 \| [\d,]+ in 4 \| 0 in 0 \|`,
		`\| mail \| [\d,]+ in 12 \|`,
		`\| From saving one file to its taking effect \| [\d.]+ m?s \|`,
		`\| Records kept \| 240 \| 480 \|`,
	} {
		if !regexp.MustCompile(row).MatchString(out.String()) {
			t.Errorf("no row matches %s in:\n%s", row, &out)
		}
	}
}

func TestAnUnknownPartIsRefused(t *testing.T) {
	err := (&bench{}).run(t.Context(), []string{"sped"}, io.Discard, io.Discard)
	if err == nil || !strings.Contains(err.Error(), `no part "sped": choose from tokens,speed`) {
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
