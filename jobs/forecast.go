package jobs

import (
	"context"
	"math"
	"time"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// historyDays is how far back a forecast looks; enoughRuns, how many runs it takes to trust what it finds.
	historyDays, enoughRuns = 30, 5
	// usualReply is the length of a reply in tokens, for a job that has no history.
	usualReply = 150
)

// Basis is what a likely cost rests on.
type Basis string

// The bases.
const (
	// Free is for a job that, as things stand, calls no model.
	Free Basis = "free"
	// ByPrompt supposes that every run calls the model once, with half of what its sources may give.
	ByPrompt Basis = "prompt"
	// ByHistory carries the job's recent runs forward.
	ByHistory Basis = "history"
)

// Forecast is what a job will cost over some time.
type Forecast struct {
	Job    string       `json:"job"`
	Runs   int          `json:"runs"`
	Basis  Basis        `json:"basis"`
	Likely record.Usage `json:"likely"`
	// Most supposes that every run fills every cap on the dearest of its models, as far as the budgets allow.
	Most       record.Usage `json:"most"`
	MostPerDay record.Usage `json:"mostPerDay"`
}

// Forecast looks so far ahead for some of a snapshot's jobs. The snapshot need not be the one in force.
func (e *Engine) Forecast(ctx context.Context, snapshot *workspace.Snapshot, jobs []*workspace.Job, span time.Duration) ([]Forecast, error) {
	f := forecaster{snapshot: snapshot, now: e.Now(), span: span, history: map[string]record.Tally{}}
	err := e.db.Read(ctx, func(r *store.Reader) {
		f.states = r.Jobs()
		for _, t := range r.Tallies(store.DayOf(f.now.In(snapshot.Settings.Zone).AddDate(0, 0, -historyDays))) {
			f.history[t.Job] = f.history[t.Job].Plus(t)
		}
	})
	forecasts := make([]Forecast, len(jobs))
	for i, job := range jobs {
		var outline run.Outline
		caller := f.caller(job)
		if err == nil && job.Spec.Payload.Kind.UsesModel() {
			var r *run.Run
			if r, _, err = e.rehearse(ctx, snapshot, caller, ""); err == nil {
				outline, err = r.Outline(ctx)
			}
		}
		forecasts[i] = f.of(job, caller, outline)
	}
	return forecasts, err
}

type forecaster struct {
	snapshot *workspace.Snapshot
	now      time.Time
	span     time.Duration
	states   map[string]store.JobState
	history  map[string]record.Tally
}

// caller returns the job whose turn carries out this one's runs: itself, or the heartbeat that it waits for.
func (f forecaster) caller(job *workspace.Job) *workspace.Job {
	if beat := f.snapshot.Heartbeat(job.Owner); beat != nil && job.Spec.WakeMode == manifest.WakeNextHeartbeat {
		return beat
	}
	return job
}

func (f forecaster) of(job, caller *workspace.Job, outline run.Outline) Forecast {
	nothing := record.NewUsage(0, 0, 0, 0, 0)
	runs, perDay := f.runs(job)
	out := Forecast{Job: job.ID, Runs: runs, Basis: Free, Likely: nothing, Most: nothing, MostPerDay: nothing}
	if !job.Spec.Payload.Kind.UsesModel() || !job.Spec.Enabled {
		return out
	}
	past := f.history[job.ID]
	if caller != job { // one beat takes up all the events that wait
		beats, beatsPerDay := f.runs(caller)
		runs, perDay, past, outline.Idle = min(runs, beats), min(perDay, beatsPerDay), record.Tally{}, false
	}
	days := math.Ceil(f.span.Hours() / 24)
	out.MostPerDay = f.most(caller, outline.Most, perDay, 1)
	if out.Most = f.most(caller, outline.Most, float64(runs), days); math.IsInf(perDay, 0) {
		out.Most = f.most(caller, outline.Most, perDay, days)
	}
	each, times := llm.Usage{Input: outline.Prompt + outline.Sources/2, Output: usualReply}, float64(runs)
	switch {
	case outline.Idle:
		return out
	case past.Runs >= enoughRuns && (past.Calls > 0 || job.When != nil):
		if out.Basis, times = ByHistory, times*float64(past.Calls)/float64(past.Runs); past.Calls > 0 {
			each = llm.Usage{Input: past.InputTokens / past.Calls, Cached: past.CachedTokens / past.Calls, Output: past.OutputTokens / past.Calls}
		}
	default:
		out.Basis = ByPrompt
	}
	if tokens := float64(each.Input + each.Output); tokens > 0 { // as far as the budgets allow
		times = min(times, float64(out.Most.Tokens())/tokens)
	}
	if usd := meter.Cost(caller.Models[0], each).KnownUSD(); usd > 0 && out.Most.CostUSD != nil {
		times = min(times, out.Most.KnownUSD()/usd)
	}
	scaled := func(n int) int { return int(float64(n) * times) }
	out.Likely = meter.Cost(caller.Models[0], llm.Usage{Input: scaled(each.Input), Cached: scaled(each.Cached), Output: scaled(each.Output)})
	return out
}

// runs counts a job's runs in the span, and the most in one day, which a webhook leaves without limit.
func (f forecaster) runs(job *workspace.Job) (runs int, perDay float64) {
	if job == nil || !job.Spec.Enabled {
		return 0, 0
	}
	runs, perDay = f.runs(f.snapshot.Job(job.Spec.After))
	from, end := f.now, f.now.Add(f.span)
	if until := f.states[job.ID].PausedUntil; until.After(from) {
		from = until
	}
	if next := NextSlots(job, f.states[job.ID], f.now, 1); len(next) > 0 {
		perDay += float64(job.Schedule.MostPerDay())
		if first := next[0]; first.Before(end) && from.Before(end) {
			runs += 1 + job.Schedule.Count(first, end.Add(-time.Millisecond))
			if from.After(f.now) && from.After(first) {
				runs -= 1 + job.Schedule.Count(first, from)
			}
		}
	}
	if job.Spec.Webhook != nil {
		runs, perDay = max(runs, int(float64(f.history[job.ID].Runs)*f.span.Hours()/24/historyDays)), math.Inf(1)
	}
	return runs, perDay
}

// most is the greatest cost of so many runs in so many days. Where a budget binds, as much of it as can be goes to output.
func (f forecaster) most(job *workspace.Job, each llm.Usage, runs, days float64) record.Usage {
	tokens, usd := float64(each.Input+each.Output)*runs, math.Inf(1)
	for _, budget := range []manifest.Budget{job.Spec.Budget, f.snapshot.Settings.Budget} {
		if budget.DailyTokens != nil {
			tokens = min(tokens, float64(*budget.DailyTokens)*days)
		}
		if budget.DailyUSD != nil {
			usd = min(usd, *budget.DailyUSD*days)
		}
	}
	output := int(min(tokens, float64(each.Output)*runs))
	usage, dearest := llm.Usage{Input: int(tokens) - output, Output: output}, 0.0
	for _, model := range job.Models {
		cost := meter.Cost(model, usage)
		if model.Price == nil {
			return cost
		}
		dearest = max(dearest, cost.KnownUSD())
	}
	return record.NewUsage(usage.Input, 0, usage.Output, 0, min(dearest, usd))
}
