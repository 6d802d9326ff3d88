package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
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

// FollowUp is what an owner hears after a change.
type FollowUp struct {
	Owner   string
	Notice  message.Message
	Buttons []post.Button
	// Card, unless empty, is the token of a proposal. While its card is stored, that shows the notice, and no message is added.
	Card string
	// Task, unless empty, gives the model a turn in the owner's DM, with Quoted as outside text.
	Task, Quoted string
	// Key names that turn. Of those with one key, only the first is taken.
	Key string
}

// SetAndFollowUp is Set, with a follow-up in the same transaction. A fact that
// lists what is still to be told thus has each thing told once, whenever a crash comes.
func (f Fact[T]) SetAndFollowUp(ctx context.Context, e *Engine, value T, up FollowUp) error {
	return e.Change(ctx, func(w *store.Tx) {
		store.Fact[T](f).Set(w, value)
		if up.Card == "" || !addToCard(w, up.Card, e.Snapshot().Say(up.Notice), up.Buttons, e.Now()) {
			outbox.Tell(w, e.Snapshot(), up.Owner, up.Notice, e.Now(), up.Buttons...)
		}
		if up.Task != "" {
			w.AddTurn(store.Turn{
				Session: store.MainSession(up.Owner), Speaker: up.Owner, Direct: true, Channel: up.Owner, TS: up.Key,
				Text: up.Task, Attached: &store.Attached{Quoted: up.Quoted}, At: e.Now(), Waiting: true,
			})
		}
	})
}
