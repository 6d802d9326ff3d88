package run

import (
	"context"
	"errors"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// ending is how a stage ends the run. The zero ending lets it go on.
type ending struct {
	verdict record.Verdict
	err     error
}

func (e ending) ends() bool { return e.verdict.Outcome != "" }

func silent(reason record.Reason, explanation message.Message) ending {
	return ending{verdict: record.Silent.For(reason, explanation)}
}

// failure ends the run for an error at some stage, unless a budget or the job's timeout is its real cause.
func failure(ctx context.Context, r *Run, reason record.Reason, err error) ending {
	if _, overBudget := errors.AsType[*meter.OverBudget](err); overBudget {
		return ending{record.Skipped.For(record.Budget, message.Of(err)), err}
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
func badExpression(ctx context.Context, r *Run, key string, err error) ending {
	err = message.Error("run.badExpression", "key", key, "path", r.Job.Path, "error", err)
	if r.Record.Trigger == record.ByHand && r.Record.Event == "" && r.Job.Uses("event") {
		err = message.Error("run.noEventByHand", "error", err, "job", r.Job.ID)
	}
	return failure(ctx, r, record.Condition, err)
}
