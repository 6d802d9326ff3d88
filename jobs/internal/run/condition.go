package run

import (
	"context"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/message"
)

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
