package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/language/cond"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
)

// keptEventTokens is how much of an event stays in the record of a run that could not deal with it.
const keptEventTokens = 500

// Evaluate takes the run through its stages, until one gives a verdict. It stores nothing but usage.
func (r *Run) Evaluate(ctx context.Context) {
	for _, stage := range []func(context.Context){
		r.checkSources,
		r.checkWhen,
		r.checkCooldown,
		r.carryOut,
		r.checkPostWhen,
		r.checkDuplicate,
		r.address,
	} {
		if stage(ctx); r.Outcome != "" {
			break
		}
	}
	r.handled = r.handled && !r.eventsOnly && r.Outcome != record.Failed
	if r.Err != nil && r.Record.Event != "" { // or nothing would be left of it
		r.Detail += "; its event was " + agent.Clip(r.Snapshot.Env.Hide(r.Record.Event), keptEventTokens)
	}
	r.Detail = r.Snapshot.Env.Hide(r.Detail)
	for i := range r.Conditions {
		r.Conditions[i] = r.Snapshot.Env.Hide(r.Conditions[i])
	}
}

func (r *Run) silent(reason record.Reason, detail string) {
	r.Verdict = record.Silent.Because(reason, detail)
}

// fail gives the verdict for an error at some stage, unless a budget or the job's timeout is its real cause.
func (r *Run) fail(ctx context.Context, reason record.Reason, err error) {
	if _, over := errors.AsType[*meter.OverBudget](err); over {
		if r.Verdict, r.Err = record.Skipped.Because(record.Budget, err.Error()), err; r.Record.Effects {
			r.Detail += "; its tools had already done a part of the work"
		}
		return
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		cause := fmt.Sprintf("the run took longer than its timeout of %s, waiting for the %s", r.Job.Spec.Timeout, reason)
		reason, err = record.Timeout, &fault.Error{Cause: cause, Cure: "raise timeout in " + r.Job.Path, Err: err}
	}
	r.Verdict, r.Err = record.Failed.Because(reason, err.Error()), err
}

func (r *Run) checkSources(ctx context.Context) {
	for _, reading := range r.Readings {
		if reading.Err == nil || reading.Spec.OnError != manifest.Fail {
			continue
		}
		err := fmt.Errorf("source %s: %w", reading.Name, reading.Err)
		// Queued events do not wait for the beat's own sources. The next beat meets the failure again.
		if r.eventsOnly = len(r.queued) > 0; !r.eventsOnly {
			r.fail(ctx, record.Source, err)
			return
		}
		r.Conditions = append(r.Conditions, "only the queued events were taken up: "+err.Error())
	}
}

// test evaluates a condition and notes what it saw. One that cannot be evaluated fails the run.
func (r *Run) test(key string, e *cond.Expr, env any) (holds bool, explanation string) {
	holds, err := e.Bool(env)
	if err != nil {
		r.failCondition(key, err)
		return false, ""
	}
	explanation = e.Explain(env)
	r.Conditions = append(r.Conditions, key+": "+explanation)
	return holds, explanation
}

func (r *Run) failCondition(key string, err error) {
	r.Err = fmt.Errorf("%s in %s: %w", key, r.Job.Path, err)
	if r.Record.Trigger == record.ByHand && r.Record.Event == "" && r.Job.Uses("event") {
		r.Err = fmt.Errorf("%w (a run by hand has no event: `try %s --event JSON` rehearses one)", r.Err, r.Job.ID)
	}
	r.Verdict = record.Failed.Because(record.Condition, r.Err.Error())
}

func (r *Run) checkWhen(context.Context) {
	if r.Job.When == nil || r.Record.Forced || r.resumed() || r.eventsOnly {
		return
	}
	if holds, explanation := r.test("when", r.Job.When, r.env()); !holds && r.Err == nil {
		r.rest(record.When, explanation)
	}
}

func (r *Run) checkCooldown(context.Context) {
	if r.Job.UrgentWhen != nil && r.Progress.HeldUntil.After(r.Vars.Now) {
		return // nobody has had that post yet, and the next may be urgent
	}
	cooldown := r.Job.Spec.Delivery.Cooldown
	if r.Job.DedupeKey == nil && cooldown > 0 && r.Vars.Job.SinceLastPost < cooldown.Std() && !r.resumed() {
		until := r.Progress.LastPost.Add(cooldown.Std()).In(r.Job.Zone)
		r.rest(record.Cooldown, fmt.Sprintf("it rests for %s after a post, until %s", cooldown, until.Format(timeLayout)))
	}
}

// rest stops the run before its payload. A beat with queued events goes on, for them alone.
func (r *Run) rest(reason record.Reason, detail string) {
	if r.eventsOnly = len(r.queued) > 0; !r.eventsOnly {
		r.silent(reason, detail)
	}
}

// checkPostWhen and checkDuplicate are a heartbeat's own rules, and swallow no other job's event.
func (r *Run) checkPostWhen(context.Context) {
	if r.Job.PostWhen == nil || len(r.events) > 0 {
		return
	}
	if holds, explanation := r.test("postWhen", r.Job.PostWhen, r.envWithResult()); !holds && r.Err == nil {
		r.silent(record.PostWhen, explanation)
	}
}

// reasons says why a run that posts did so.
func (r *Run) reasons() string {
	switch {
	case len(r.Conditions) > 0:
		return strings.Join(r.Conditions, "; ")
	case r.Job.When != nil && r.Record.Forced:
		return "--force passed when"
	case r.Job.Spec.Payload.Kind.UsesModel():
		return "the model had something to tell"
	}
	return "it has no condition"
}
