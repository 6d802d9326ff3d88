package run

import (
	"context"
	"errors"
	"slices"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/cond"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/meter"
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

// ending is how a stage ends the run. The zero ending lets it go on.
type ending struct {
	verdict record.Verdict
	err     error
}

func (e ending) ends() bool { return e.verdict.Outcome != "" }

func silent(reason record.Reason, explanation message.Message) ending {
	return ending{verdict: record.Silent.For(reason, explanation)}
}

// conclude gives a result its verdict, with all that helps to understand it.
func (r *Run) conclude(result Result, end ending) Result {
	result.Conditions = slices.Concat(result.gate.conditions, result.address.conditions, result.Product.holes)
	explanation := []message.Message{end.verdict.Message}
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
func Interrupted(cause, cure message.Message) Result {
	err := fault.New(cause, cure)
	return Result{Verdict: record.Failed.For(record.Interrupted, err.Message()), Err: err}
}

// failure ends the run for an error at some stage, unless a budget or the job's timeout is its real cause.
func (r *Run) failure(ctx context.Context, reason record.Reason, err error) ending {
	if _, overBudget := errors.AsType[*meter.OverBudget](err); overBudget {
		explanation := message.Of(err)
		if r.Record.Effects {
			explanation = message.Clauses(explanation, message.New("run.partlyDone"))
		}
		return ending{record.Skipped.For(record.Budget, explanation), err}
	}
	if errors.Is(err, ErrWorkerLost) {
		reason = record.Interrupted
	} else if errors.Is(ctx.Err(), context.DeadlineExceeded) && !errors.Is(err, ErrNotStarted) {
		cause := message.New("run.timeout", "timeout", r.Job.Spec.Timeout, "stage", stageName(reason))
		reason, err = record.Timeout, fault.Error{Err: err}.Saying(cause, message.New("run.timeoutCure", "path", r.Job.Path))
	}
	return ending{record.Failed.For(reason, message.Of(err)), err}
}

func stageName(reason record.Reason) message.Message {
	switch reason {
	case record.Source:
		return message.New("stage.source")
	case record.Condition:
		return message.New("stage.condition")
	case record.Command:
		return message.New("stage.command")
	case record.Model:
		return message.New("stage.model")
	default:
		return message.New("stage.delivery")
	}
}

// badExpression ends the run for an expression or a template, under this key, that could not be evaluated.
func (r *Run) badExpression(ctx context.Context, key string, err error) ending {
	err = message.Error("run.badExpression", "key", key, "path", r.Job.Path, "error", err)
	if r.Record.Trigger == record.ByHand && r.Record.Event == "" && r.Job.Uses("event") {
		err = message.Error("run.noEventByHand", "error", err, "job", r.Job.ID)
	}
	return r.failure(ctx, record.Condition, err)
}

// condition is one that has been tested, with the values that it saw.
type condition struct {
	key         string
	holds       bool
	explanation message.Message
	// ending is that of a condition that could not be evaluated.
	ending ending
}

func (r *Run) test(ctx context.Context, key string, e *cond.Expr, env any) condition {
	holds, err := e.BoolContext(ctx, env)
	if err != nil {
		return condition{ending: r.badExpression(ctx, key, err)}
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
