package run

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
)

// Evaluate takes a run through its stages, until one ends it. It stores nothing.
//
//	assess    What is news in each look?                              variables.go
//	check     Could the sources be read? What numbers are tracked?    check.go
//	gate      Does `when` hold, and could a post go out?              gate.go
//	assign    What is the payload to work on?                         heartbeat.go
//	produce   What does the payload make of it?                       payload.go
//	address   Is that posted, where and when?                         address.go
//
// The rules of the gate and of the address, quiet hours among them, are all in delivery.Decide.
func Evaluate(ctx context.Context, r *Run, deps Deps) Result {
	v := assess(ctx, r)
	result := Result{Seen: v.seen}
	result.Tracked, result.gate.ending = check(ctx, r, v)
	if !result.gate.ending.ends() {
		result.gate = passGate(ctx, r, v)
	}
	end := result.gate.ending
	if work, hasWork := assign(r, v, result.gate); hasWork {
		result.work = work
		result.Product = payloadOf(r).produce(ctx, r, deps, work, &result.Trace)
		end = result.Product.ending
		if !end.ends() {
			result.address = address(ctx, r, work, result.gate, result.Product)
			end = result.address.ending
		}
	}
	return conclude(r, v, result, end)
}

// Assess is Evaluate's first stage alone, for someone who only wants to see what the sources give.
func Assess(ctx context.Context, r *Run) []*source.Assessed { return assess(ctx, r).seen }

// Preview carries out the payload whatever the gate would say, for a dry run whose Deps only note what they are given.
func Preview(ctx context.Context, r *Run, deps Deps) {
	forced := *r
	forced.Record.Forced = true
	work, _ := assign(&forced, assess(ctx, &forced), gate{})
	payloadOf(&forced).produce(ctx, &forced, deps, work, &Trace{})
}

// Result is what a run has come to. The stages that it did not reach are zero.
type Result struct {
	record.Verdict
	// Err is why the run failed or was skipped.
	Err error
	// Conditions explains each one that was tested, in order, and each hole in a text.
	Conditions []message.Message
	// Warnings are what the owner is to hear of, unless they have.
	Warnings []record.Warning
	Trace    Trace

	Seen []*source.Assessed
	// Tracked has the numbers that this look gave for [track], by name.
	Tracked map[string]float64
	gate    gate
	work    assignment
	Product Product
	address destination
	// failingReads is the next value of Progress.FailingReads.
	failingReads map[string]int
}

// AsDelivered returns the verdict, with a post that is ready to be sent taken for one that has arrived.
func (result Result) AsDelivered() record.Verdict {
	verdict := result.Verdict
	if verdict.Outcome == record.Pending && verdict.Reason == record.Delivery {
		verdict.Outcome, verdict.Reason = record.Posted, ""
	}
	return verdict
}

// counts reports whether what the payload did is kept. It is not after a failure,
// nor after a cooldown, in which the payload ran only to see whether its result was urgent.
func (result Result) counts() bool {
	return result.Outcome != record.Failed && result.Reason != record.Cooldown
}

// succeeded reports whether the payload was carried out, and that counts.
func (result Result) succeeded() bool { return result.Product.done && result.counts() }

// handlesNews reports whether what the sources showed has been dealt with.
func (result Result) handlesNews() bool {
	return result.work.own && result.Product.takesNews && result.counts()
}

// Spoke reports whether the run has added to its session, or to what its owner can recall.
func (result Result) Spoke() bool {
	return result.succeeded() && result.Reason != record.Model && result.Reason != record.Unchanged
}

// ByContent reports whether the run has failed on what it was given, so that another try with the same would too.
func (result Result) ByContent() bool {
	return result.Reason == record.Condition || result.Product.rejected
}

// conclude gives a result its verdict, with all that helps to understand it.
func conclude(r *Run, v *variables, result Result, end ending) Result {
	result.Verdict, result.Err = end.verdict, end.err
	result.Conditions = slices.Concat(result.gate.conditions, result.address.conditions, result.Product.holes)
	result.failingReads, result.Warnings = warningsOf(r, v, result)

	explanation := []message.Message{end.verdict.Detail.Message}
	if result.Outcome == record.Pending && result.Reason != record.Heartbeat {
		explanation = append(explanation, whyItPosts(r, result))
	}
	explanation = append(explanation, result.Product.holes...)
	for _, look := range result.Seen {
		if remarks := look.Remarks(); len(remarks) > 0 {
			explanation = append(explanation, message.New("reading.ofSource", "name", look.Name, "what", message.Clauses(remarks...)))
		}
	}
	explanation = append(explanation, result.Product.remarks...)
	for _, warning := range result.Warnings {
		explanation = append(explanation, warning.Message)
	}
	if end.err != nil && r.Record.Event != "" { // Otherwise nothing would be left of the event.
		const keptTokens = 500
		explanation = append(explanation, message.New("run.itsEvent", "event", agent.Clip(r.Record.Event, keptTokens)))
	}
	result.Detail.Message = r.Snapshot.Env.RedactMessage(message.Clauses(explanation...))
	return result
}

func whyItPosts(r *Run, result Result) message.Message {
	tested := slices.Concat(result.gate.conditions, result.address.conditions)
	if stopped := result.gate.ending; stopped.err != nil {
		tested = append(tested, message.New("run.onlyEvents", "error", stopped.err))
	}
	switch {
	case len(tested) > 0:
		return message.Clauses(tested...)
	case r.Job.When != nil && r.Record.Forced:
		return message.New("run.forced")
	case r.Job.Spec.Payload.Kind.UsesModel():
		return message.New("run.modelSpoke")
	}
	return message.New("run.noCondition")
}

// Interrupted stands in for Evaluate when an earlier attempt was cut off and must not be repeated.
func Interrupted(cause, hint message.Message) Result {
	err := fault.New(cause, hint)
	return Result{Verdict: record.Failed.For(record.Interrupted, err.Message()), Err: err}
}
