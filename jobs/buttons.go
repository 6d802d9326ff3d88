package jobs

import (
	"cmp"
	"context"

	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/store"
)

// This file is what the buttons on posts do. Each knows its post by a token.

// Press is a click on one of a manifest's [actions].
type Press = runner.Press

// Press starts an action's job, once however many press, and returns its id.
func (e *Engine) Press(ctx context.Context, press Press) (job string, refusal error) {
	err := e.Change(ctx, func(w *store.Tx) { job, refusal = runner.QueuePress(w, e.Snapshot(), press, e.Now()) })
	return job, cmp.Or(err, refusal)
}

// SettleReminder ticks off one of a user's reminders or, with later, has it come again.
func (e *Engine) SettleReminder(ctx context.Context, user, token string, later bool) (refusal error) {
	err := e.Change(ctx, func(w *store.Tx) { refusal = upkeep.SettleReminder(w, e.Snapshot(), user, token, later, e.Now()) })
	return cmp.Or(err, refusal)
}

// MarkUnwanted makes the post with this token an example of what its job's owner does not want, and returns the job's id.
func (e *Engine) MarkUnwanted(ctx context.Context, user, token string) (job string, refusal error) {
	err := e.Change(ctx, func(w *store.Tx) { job, refusal = upkeep.MarkUnwanted(w, e.Snapshot(), user, token, e.Now()) })
	return job, cmp.Or(err, refusal)
}
