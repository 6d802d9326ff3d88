package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/record"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// variables are what a run's conditions and templates see.
type variables struct {
	job     *workspace.Job
	builtIn scope.Vars
	// values are the job's own: its sources, `series`, `item` and `mention`.
	values scope.Values
	// seen has the looks, in the manifest's order.
	seen []*source.Assessed
	// eventErr is why the event could not be read, or nil.
	eventErr error
	// gaps collects the fields that were read and not found.
	gaps *cond.Gaps
	// isItem says that these are for one item of alert.each, whose alert has this key. noItems says that the list is empty.
	isItem, noItems bool
	key             string
	// keyErr is why an item has no key.
	keyErr error
}

// assess weighs each look against what its source remembers.
func assess(ctx context.Context, r *Run) *variables {
	v := &variables{job: r.Job, builtIn: builtIn(r), values: scope.Values{"mention": plainName}, gaps: &cond.Gaps{}}
	if r.Record.Event != "" {
		v.builtIn.Event, v.eventErr = source.ParseJSON(r.Record.Event)
	}
	if last := lastEvent(r); last != "" {
		v.builtIn.Job.LastEvent, _ = source.ParseJSON(last) // One that cannot be read has failed its own run.
	}
	for _, s := range r.Job.Sources {
		if look, taken := r.Looks[s.Name]; taken {
			assessed := s.Assess(ctx, look, r.Past.Sources[s.Name], v.builtIn, v.gaps)
			v.seen, v.values[s.Name] = append(v.seen, assessed), assessed.Value
		}
	}
	if len(r.Job.Tracks) > 0 {
		series := scope.Values{}
		for name, points := range r.Past.Series {
			series[name] = points
		}
		v.values["series"] = scope.Fill(r.Job.Series, series)
	}
	return v
}

// lastEvent returns the job's latest event, this run's included, if an expression reads it.
func lastEvent(r *Run) string {
	switch {
	case !r.Job.Uses("job.lastEvent"):
		return ""
	case r.Record.Trigger == record.ByTimer:
		return r.Past.Progress.LastEvent
	}
	return cmp.Or(r.Record.Event, r.Past.Progress.LastEvent)
}

// builtIn returns the variables that every job has, but for `event`.
func builtIn(r *Run) scope.Vars {
	vars, progress := scope.At(r.Now), r.Past.Progress
	vars.Job = scope.Job{
		ID: r.Job.ID, First: progress.FirstRun.IsZero(), Failures: progress.Failures,
		Language: string(r.Snapshot.Language()), OnSlack: r.Snapshot.OnSlack(),
		SinceLastPost: scope.Since(progress.LastPost, r.Now),
	}
	if r.Record.Event == "" || r.Record.Trigger == record.ByTimer {
		vars.Job.SinceLastEvent = max(r.Now.Sub(cmp.Or(r.Owner.LastEvent, r.Now)), 0)
	}
	vars.State, vars.Chat, vars.Usage = progress.State, r.Owner.Chat, r.Owner.Usage
	for _, watch := range r.Owner.Watches {
		vars.Watches = append(vars.Watches, watch.Text)
	}
	return vars
}

// anyFailed reports whether any source could not be read, whatever its onError.
func (v *variables) anyFailed() bool {
	return slices.ContainsFunc(v.seen, func(look *source.Assessed) bool { return look.Err != nil })
}

// before is the environment of expressions while there is no result.
func (v *variables) before(more ...scope.Values) any {
	return v.builtIn.With(v.job.Before, append([]scope.Values{v.values}, more...)...)
}

// after is the environment of postWhen and the delivery rules.
func (v *variables) after(made Product) any {
	return v.builtIn.With(v.job.After, v.values, scope.Values{"result": scope.Fill(v.job.Result, made.fields(v.job))})
}

// condition is one that has been tested, with the values that it saw.
type condition struct {
	key         string
	holds       bool
	explanation message.Message
	// ending is that of a condition that could not be evaluated.
	ending ending
}

func (v *variables) test(ctx context.Context, r *Run, key string, e *cond.Expr, env any) condition {
	holds, err := e.Noting(v.gaps).BoolContext(ctx, env)
	if err != nil {
		return condition{ending: badExpression(ctx, r, key, err)}
	}
	return condition{key: key, holds: holds, explanation: e.Explanation(ctx, env)}
}

// addTo appends the condition's explanation, under its key, if it has one.
func (c condition) addTo(conditions []message.Message) []message.Message {
	if c.key == "" {
		return conditions
	}
	return append(conditions, message.New("run.condition", "key", c.key, "explanation", c.explanation))
}

// valueOf evaluates an expression that must have a value.
func valueOf(ctx context.Context, e *cond.Expr, env any) (any, error) {
	value, err := e.EvalContext(ctx, env)
	if err == nil && value == nil {
		err = message.Error("run.noValue", "expression", e)
	}
	return value, err
}
