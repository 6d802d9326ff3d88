package jobs

import (
	"cmp"
	"context"

	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/store"
)

// Buttons are what the buttons on posts do. Each knows its post by a token.
type Buttons struct{ engine *Engine }

// Buttons returns the engine's buttons.
func (e *Engine) Buttons() Buttons { return Buttons{e} }

// Press is a click on one of a manifest's [actions].
type Press = runner.Press

// Press starts an action's job, once however many press, and returns its id.
func (bs Buttons) Press(ctx context.Context, press Press) (job string, refusal error) {
	err := bs.engine.Change(ctx, func(w *store.Tx) { job, refusal = runner.QueuePress(w, bs.engine.Snapshot(), press, bs.engine.Now()) })
	return job, cmp.Or(err, refusal)
}

// SettleReminder ticks off one of a user's reminders or, with later, has it come again.
func (bs Buttons) SettleReminder(ctx context.Context, user, token string, later bool) (refusal error) {
	err := bs.engine.Change(ctx, func(w *store.Tx) {
		refusal = upkeep.SettleReminder(w, bs.engine.Snapshot(), user, token, later, bs.engine.Now())
	})
	return cmp.Or(err, refusal)
}

// MarkUnwanted makes the post with this token an example of what its job's owner does not want, and returns the job's id.
func (bs Buttons) MarkUnwanted(ctx context.Context, user, token string) (job string, refusal error) {
	err := bs.engine.Change(ctx, func(w *store.Tx) {
		job, refusal = upkeep.MarkUnwanted(w, bs.engine.Snapshot(), user, token, bs.engine.Now())
	})
	return job, cmp.Or(err, refusal)
}
