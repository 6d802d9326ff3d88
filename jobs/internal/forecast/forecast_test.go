package forecast

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/workspacetest"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

func TestADaysCost(t *testing.T) {
	const (
		hourly = "schedule.cron = \"0 * * * *\"\n"
		asks   = "payload = { kind = \"agentTurn\", message = \"Any news?\" }\n"
		// A call is likely to take 1,000 tokens, and takes at most 2,000.
		likely, most = 1000, 2000
	)
	now := time.Date(2027, 1, 5, 0, 30, 0, 0, time.UTC)
	tally := func(runs, calls int) (t record.Tally) {
		t.Runs, t.Calls, t.InputTokens = runs, calls, 500*calls
		return t
	}
	type tokens struct{ Runs, Likely, Max int }
	for name, c := range map[string]struct {
		manifest  string
		past      record.Tally
		pausedFor time.Duration
		unbounded bool
		want      tokens
	}{
		"no model":                {manifest: hourly + `payload = { kind = "message", text = "Hello." }`, want: tokens{24, 0, 0}},
		"off":                     {manifest: hourly + asks + "enabled = false", want: tokens{}},
		"a call at every run":     {manifest: hourly + asks, want: tokens{24, 24 * likely, 24 * most}},
		"paused for half the day": {manifest: hourly + asks, pausedFor: 12 * time.Hour, want: tokens{12, 12 * likely, 12 * most}},
		"as in its recent runs":   {manifest: hourly + asks, past: tally(8, 2), want: tokens{24, 6 * 500, 24 * most}},
		"too few runs to trust":   {manifest: hourly + asks, past: tally(4, 1), want: tokens{24, 24 * likely, 24 * most}},
		"within its budget":       {manifest: hourly + asks + "budget.dailyTokens = 5000", want: tokens{24, 5000, 5000}},
		"news of any size":        {manifest: hourly + asks, unbounded: true, want: tokens{24, 24 * likely, 100_000}},
		"any number of events":    {manifest: asks + `webhook.tokenEnv = "TOKEN"`, want: tokens{0, 0, 100_000}},
	} {
		snapshot := workspacetest.Snapshot(t, map[string]string{"job": c.manifest}, "budget.dailyTokens = 100_000")
		f := Forecaster{
			snapshot: snapshot, now: now, span: 24 * time.Hour,
			states: map[string]store.JobState{"job": {PausedUntil: now.Add(c.pausedFor)}}, history: map[string]record.Tally{"job": c.past},
		}
		cost := f.Of(snapshot.Job("job"), run.Outline{Prompt: likely - usualReply, Max: llm.Usage{Input: most / 2, Output: most / 2}, Unbounded: c.unbounded})
		assert.Equal(t, name, tokens{cost.Runs, cost.Likely.Tokens(), cost.Max.Tokens()}, c.want)
	}
}
