package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// Dismiss stores a person's message as dealt with, less its text, so that no model
// answers it if it is heard again. A reply, unless zero, is posted the first time only.
func (e *Engine) Dismiss(ctx context.Context, turn store.Turn, reply message.Message) error {
	turn.Text = ""
	turn.At = e.Now()
	turn.Waiting = false
	return e.Change(ctx, func(w *store.Tx) {
		if w.AddTurn(turn) && !reply.IsZero() {
			outbox.Answer(w, turn, e.Snapshot().Say(reply), turn.At)
		}
	})
}

// ReleaseTurns makes every turn that was heard with a later Due due at once.
func (e *Engine) ReleaseTurns(ctx context.Context) error {
	return e.Change(ctx, func(w *store.Tx) { w.ReleaseTurns() })
}

// TakesPart reports whether a thread is under one of Vigil's posts or a message to it, or it has spoken there.
func (e *Engine) TakesPart(ctx context.Context, channel, thread string) (bool, error) {
	var takesPart bool
	err := e.db.Read(ctx, func(r *store.Reader) {
		_, posted := r.PostAt(channel, thread)
		_, asked := r.TurnAt(channel, thread)
		takesPart = posted || asked || r.HasSession(store.ThreadSession(channel, thread))
	})
	return takesPart, err
}

// SessionTokens estimates how much of chat.contextTokens a user's main session takes.
func (e *Engine) SessionTokens(ctx context.Context, user string) (int, error) {
	var tokens int
	err := e.db.Read(ctx, func(r *store.Reader) { tokens = sessionTokens(r, e.Snapshot().Settings, user) })
	return tokens, err
}

// RestartSession has a user's next message start a fresh main session. Notes stay, and what was said can be recalled.
func (e *Engine) RestartSession(ctx context.Context, user string) error {
	return e.Change(ctx, func(w *store.Tx) { w.RestartSession(store.MainSession(user)) })
}
