package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Conversations are people's turns, their sessions and what is remembered for them.
type Conversations struct{ engine *Engine }

// Conversations returns the engine's conversations.
func (e *Engine) Conversations() Conversations { return Conversations{e} }

// Dismiss stores a person's message as dealt with, less its text, so that no model
// answers it if it is heard again. A reply, unless zero, is posted the first time only.
func (cs Conversations) Dismiss(ctx context.Context, turn store.Turn, reply message.Message) error {
	turn.Text = ""
	turn.At = cs.engine.Now()
	turn.Waiting = false
	return cs.engine.Change(ctx, func(w *store.Tx) {
		if w.AddTurn(turn) && !reply.IsZero() {
			outbox.Answer(w, turn, cs.engine.Snapshot().Say(reply), turn.At)
		}
	})
}

// ReleaseTurns makes every turn that was heard with a later Due due at once.
func (cs Conversations) ReleaseTurns(ctx context.Context) error {
	return cs.engine.Change(ctx, func(w *store.Tx) { w.ReleaseTurns() })
}

// TakesPart reports whether a thread is under one of Vigil's posts or a message to it, or it has spoken there.
func (cs Conversations) TakesPart(ctx context.Context, channel, thread string) (bool, error) {
	var takesPart bool
	err := cs.engine.db.Read(ctx, func(r *store.Reader) {
		_, posted := r.PostAt(channel, thread)
		_, asked := r.TurnAt(channel, thread)
		takesPart = posted || asked || r.HasSession(store.ThreadSession(channel, thread))
	})
	return takesPart, err
}

// SessionTokens estimates how much of chat.contextTokens a user's main session takes.
func (cs Conversations) SessionTokens(ctx context.Context, user string) (int, error) {
	var tokens int
	err := cs.engine.db.Read(ctx, func(r *store.Reader) { tokens = sessionTokens(r, cs.engine.Snapshot().Settings, user) })
	return tokens, err
}

// RestartSession has a user's next message start a fresh main session. Notes stay, and what was said can be recalled.
func (cs Conversations) RestartSession(ctx context.Context, user string) error {
	return cs.engine.Change(ctx, func(w *store.Tx) { w.RestartSession(store.MainSession(user)) })
}

func sessionTokens(r *store.Reader, settings *workspace.Settings, user string) int {
	return agent.Recollect(r, store.MainSession(user), settings.Chat.ContextTokens, settings.Zone, nil).Tokens()
}
