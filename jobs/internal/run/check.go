package run

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
)

// check ends a run whose event or sources could not be read, and otherwise evaluates its [track] table.
func check(ctx context.Context, r *Run, v *variables) (map[string]float64, ending) {
	if r.isReleasedEvent() {
		return nil, ending{}
	}
	if v.eventErr != nil {
		return nil, failure(ctx, r, record.Condition, message.Error("run.badEvent", "error", v.eventErr))
	}
	if r.Offline {
		end := ending{verdict: record.Skipped.For(record.Offline, message.New("run.offline"))}
		if r.Record.Event != "" { // A slot comes again by itself, but an event has to wait.
			end.err = fault.Error{Retryable: true}.Saying(message.New("run.offline"))
		}
		return nil, end
	}
	mustBeRead := func(s *source.Source) bool {
		return r.Looks[s.Name].Lacks != "" || s.Spec.OnError == manifest.Fail && !r.Job.Probes(s)
	}
	if end := sourceFailure(ctx, r, v, mustBeRead); end.ends() {
		return nil, end
	}
	return track(ctx, r, v)
}

// sourceFailure ends the run if one of the sources that count could not be read.
func sourceFailure(ctx context.Context, r *Run, v *variables, counts func(*source.Source) bool) ending {
	for _, look := range v.seen {
		if look.Err != nil && counts(look.Source) {
			return failure(ctx, r, record.Source, message.Error("run.sourceFailed", "source", look.Name, "error", look.Err))
		}
	}
	return ending{}
}

// track leaves out a number that is missing where a source has failed and the run goes on without it. Otherwise that ends the run.
func track(ctx context.Context, r *Run, v *variables) (map[string]float64, ending) {
	if len(r.Job.Tracks) == 0 {
		return nil, ending{}
	}
	numbers, env := map[string]float64{}, v.before()
	for _, track := range r.Job.Tracks {
		number, err := evalNumber(ctx, track.Expr, env)
		switch {
		case err == nil:
			numbers[track.Name] = number
		case v.anyFailed(), r.Record.Event == "" && track.Expr.Uses("event"):
		default:
			return nil, badExpression(ctx, r, "track."+track.Name, err)
		}
	}
	return numbers, ending{}
}

// evalNumber takes a numeral for its number, a duration for its seconds, and true and false for 1 and 0.
func evalNumber(ctx context.Context, e *cond.Expr, env any) (float64, error) {
	value, err := e.NumberContext(ctx, env)
	if err == nil && value == nil {
		err = message.Error("run.noValue", "expression", e)
	}
	if err != nil {
		return 0, err
	}
	switch v := value.(type) {
	case time.Duration:
		return v.Seconds(), nil
	case bool:
		return map[bool]float64{true: 1}[v], nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, message.Error("run.notANumber", "expression", e, "value", agent.Clip(cond.Format(value), 50))
	}
	return number, nil
}
