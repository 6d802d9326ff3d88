package run

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// Evaluate takes an observation through the stages, until one ends the run. It stores nothing but usage.
//
//	gate     Are the sources read, does `when` hold, and could a post go out?
//	assign   What is the payload to work on?
//	produce  What does the payload make of it?
//	address  Is that posted, where and when?
func (r *Run) Evaluate(ctx context.Context, seen Observation) Result {
	result := Result{Seen: seen}

	result.gate = r.gate(ctx, seen)
	work, hasWork := r.assign(seen, result.gate)
	if !hasWork {
		return r.conclude(result, result.gate.ending)
	}

	result.work = work
	result.Product = r.produce(ctx, work)
	if result.Product.ending.ends() {
		return r.conclude(result, result.Product.ending)
	}

	result.address = r.address(ctx, work, result.gate, result.Product)
	return r.conclude(result, result.address.ending)
}

// Result is what a run has come to. The stages that it did not reach are zero.
type Result struct {
	record.Verdict
	// Err is why the run failed or was skipped.
	Err error
	// Conditions explains each one that was tested, in order, and each hole in a text.
	Conditions []message.Message

	Seen    Observation
	gate    gate
	work    assignment
	Product Product
	address address
}

// AsDelivered returns the verdict, with a post that is ready to be sent taken for one that has arrived.
func (result Result) AsDelivered() record.Verdict {
	verdict := result.Verdict
	if verdict.Outcome == record.Pending && verdict.Reason == record.Delivery {
		verdict.Outcome, verdict.Reason = record.Posted, ""
	}
	return verdict
}

// Tracked returns the numbers that this look gave for [track], by name.
func (result Result) Tracked() map[string]float64 { return result.gate.numbers }

// conclude gives a result its verdict, with all that helps to understand it.
func (r *Run) conclude(result Result, end ending) Result {
	result.Conditions = slices.Concat(result.gate.conditions, result.address.conditions, result.Product.holes)
	explanation := []message.Message{end.verdict.Detail.Message}
	if end.verdict.Outcome == record.Pending && end.verdict.Reason != record.Heartbeat {
		explanation = append(explanation, r.whyItPosts(result))
	}
	explanation = append(explanation, result.Product.holes...)
	for _, reading := range result.Seen {
		explanation = append(explanation, reading.Caveat())
	}
	if end.err != nil && r.Record.Event != "" { // Otherwise nothing would be left of the event.
		const keptTokens = 500
		explanation = append(explanation, message.New("run.itsEvent", "event", agent.Clip(r.Record.Event, keptTokens)))
	}
	result.Verdict = end.verdict.Outcome.For(end.verdict.Reason, message.Clauses(explanation...))
	result.Err = end.err
	return result
}

func (r *Run) whyItPosts(result Result) message.Message {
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

// Interrupted stands in for Observe and Evaluate when an earlier attempt was cut off and must not be repeated.
func Interrupted(cause, hint message.Message) Result {
	err := fault.New(cause, hint)
	return Result{Verdict: record.Failed.For(record.Interrupted, err.Message()), Err: err}
}
