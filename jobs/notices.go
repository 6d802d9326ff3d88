package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// NotifyUser queues a notice for one user's DM, in the settings' language.
func (e *Engine) NotifyUser(ctx context.Context, user string, notice message.Message) error {
	return e.Change(ctx, func(w *store.Tx) { outbox.Tell(w, e.Snapshot(), user, notice, e.Now()) })
}

// Notify is NotifyUser for the first owner, and for a caller who could do nothing about a failure. That is only logged.
func (e *Engine) Notify(ctx context.Context, notice message.Message) {
	if err := e.NotifyUser(ctx, e.Snapshot().Settings.FirstOwner(), notice); err != nil {
		e.log.Error("the owner could not be told", "notice", notice, "error", err)
	}
}
