// Package forecast works out what jobs will cost, from their prompts, their budgets and their recent runs.
package forecast

import (
	"math"
	"time"

	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/scheduler"
	"github.com/vigil/vigil/jobs/llm"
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

// Cost is what a job will cost over some time.
type Cost struct {
	Runs int
	// Free says that it calls no model, and ByHistory that Likely carries its recent runs forward.
	Free, ByHistory        bool
	Likely, Max, MaxPerDay record.Usage
	// EachRun is the likely cost of one run that does call the model.
	EachRun record.Usage
}

// Forecaster looks so far ahead for a snapshot's jobs.
type Forecaster struct {
	snapshot *workspace.Snapshot
	now      time.Time
	span     time.Duration
	states   map[string]store.JobState
	history  map[string]record.Tally
}

// New reads the jobs' states and recent usage.
func New(r *store.Reader, snapshot *workspace.Snapshot, now time.Time, span time.Duration) Forecaster {
	f := Forecaster{snapshot: snapshot, now: now, span: span, states: r.Jobs(), history: map[string]record.Tally{}}
	for _, t := range r.Tallies(store.DayOf(now.In(snapshot.Settings.Zone).AddDate(0, 0, -historyDays))) {
		f.history[t.Job] = f.history[t.Job].Plus(t)
	}
	return f
}

// Caller returns the job whose turn carries out this one's runs: itself, or the heartbeat that it waits for.
func (f Forecaster) Caller(job *workspace.Job) *workspace.Job {
	if beat := f.snapshot.Heartbeat(job.Owner); beat != nil && job.Spec.WakeMode == manifest.WakeNextHeartbeat {
		return beat
	}
	return job
}

// Of returns a job's cost. outline is that of its Caller's turn.
func (f Forecaster) Of(job *workspace.Job, outline run.Outline) Cost {
	cost := f.ofTurns(job, outline)
	if job.Searches() == 0 || !job.Spec.Enabled || !f.snapshot.Settings.SearchIsHosted() {
		return cost
	}
	// A source that searches is paid for at every run, whatever `when` says.
	searches := meter.SearchUsage(job.Searches(), usualReply)
	model := f.snapshot.Settings.SearchModel()
	cost.Free = false
	cost.EachRun = cost.EachRun.Plus(meter.Cost(model, searches))
	runs, perDay := f.runs(job)
	maxRuns := float64(runs)
	if math.IsInf(perDay, 0) {
		maxRuns = perDay
	}
	searcher := *job
	searcher.Models = []workspace.Model{model}
	days := math.Ceil(f.span.Hours() / 24)
	longest := meter.SearchUsage(job.Searches(), meter.SearchOutput)
	cost.Max = cost.Max.Plus(f.most(&searcher, longest, maxRuns, days))
	cost.MaxPerDay = cost.MaxPerDay.Plus(f.most(&searcher, longest, perDay, 1))
	if !cost.ByHistory { // A history has the searches in it already.
		cost.Likely = cost.Likely.Plus(f.most(&searcher, searches, float64(runs), days))
	}
	return cost
}

// ofTurns is the cost of a job's own calls of a model.
func (f Forecaster) ofTurns(job *workspace.Job, outline run.Outline) Cost {
	nothing := record.NewUsage(0, 0, 0, 0, 0)
	runs, perDay := f.runs(job)
	cost := Cost{Runs: runs, Free: true, Likely: nothing, Max: nothing, MaxPerDay: nothing, EachRun: nothing}
	if !job.Spec.Payload.Kind.UsesModel() || !job.Spec.Enabled {
		return cost
	}
	caller, past := f.Caller(job), f.history[job.ID]
	if caller != job { // One beat takes up all the events that wait.
		beats, beatsPerDay := f.runs(caller)
		runs, perDay = min(runs, beats), min(perDay, beatsPerDay)
		past, outline.Idle = record.Tally{}, false
	}
	maxRuns := float64(runs)
	if math.IsInf(perDay, 0) {
		maxRuns = perDay
	}
	if outline.Unbounded {
		outline.Max.Input = math.MaxInt32
	}
	cost.MaxPerDay = f.most(caller, outline.Max, perDay, 1)
	cost.Max = f.most(caller, outline.Max, maxRuns, math.Ceil(f.span.Hours()/24))
	if outline.Idle {
		return cost
	}

	cost.Free = false
	cost.ByHistory = past.Runs >= enoughRuns && (past.Calls > 0 || job.When != nil || job.Spec.Reuse > 0)
	each, calls := llm.Usage{Input: outline.Prompt + outline.Sources/2, Output: usualReply}, float64(runs)
	if cost.ByHistory {
		calls *= float64(past.Calls) / float64(past.Runs)
	}
	if cost.ByHistory && past.Calls > 0 {
		each = llm.Usage{Input: past.InputTokens / past.Calls, Cached: past.CachedTokens / past.Calls, Output: past.OutputTokens / past.Calls}
	}
	cost.EachRun = meter.Cost(caller.Models[0], each)
	// The budgets allow only so many calls.
	if tokens := cost.EachRun.Tokens(); tokens > 0 {
		calls = min(calls, float64(cost.Max.Tokens())/float64(tokens))
	}
	if usd := cost.EachRun.KnownUSD(); usd > 0 && cost.Max.CostUSD != nil {
		calls = min(calls, cost.Max.KnownUSD()/usd)
	}
	scaled := func(n int) int { return int(float64(n) * calls) }
	cost.Likely = meter.Cost(caller.Models[0], llm.Usage{Input: scaled(each.Input), Cached: scaled(each.Cached), Output: scaled(each.Output)})
	return cost
}

// runs counts a job's runs in the span, and the most in one day, which a webhook or a channel leaves without limit.
func (f Forecaster) runs(job *workspace.Job) (runs int, perDay float64) {
	if job == nil || !job.Spec.Enabled {
		return 0, 0
	}
	runs, perDay = f.runs(f.snapshot.Job(job.Spec.After))
	from, end := f.now, f.now.Add(f.span)
	if until := f.states[job.ID].PausedUntil; until.After(from) {
		from = until
	}
	if next := scheduler.NextSlots(job, f.states[job.ID], f.now, 1); len(next) > 0 {
		perDay += float64(job.Schedule.MaxPerDay())
		if first := next[0]; first.Before(end) && from.Before(end) {
			runs += 1 + job.Schedule.Count(first, end.Add(-time.Millisecond))
			if from.After(f.now) && from.After(first) {
				runs -= 1 + job.Schedule.Count(first, from)
			}
		}
	}
	if job.Spec.Webhook != nil || job.Spec.OnMessage != "" {
		runs, perDay = max(runs, int(float64(f.history[job.ID].Runs)*f.span.Hours()/24/historyDays)), math.Inf(1)
	}
	return runs, perDay
}

// most is the greatest cost of so many runs in so many days. Where a budget binds, as much of it as can be goes to output.
func (f Forecaster) most(job *workspace.Job, each llm.Usage, runs, days float64) record.Usage {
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
	if each.Searches > 0 {
		usage.Searches = each.Searches * int(math.Ceil(tokens/float64(each.Input+each.Output)))
	}
	for _, model := range job.Models {
		cost := meter.Cost(model, usage)
		if model.Price == nil {
			return cost
		}
		dearest = max(dearest, cost.KnownUSD())
	}
	return record.NewUsage(usage.Input, 0, usage.Output, 0, min(dearest, usd))
}
