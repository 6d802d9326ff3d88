package app

import (
	"context"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// decide answers a proposal, or a tool's call that waits for consent.
func (b *bot) decide(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return view.Clicked{Answer: b.text(message.New("click.ownersDecide"))}, nil
	}
	approve := button.Action == post.Approve
	before, err := b.engine.Proposals().Decide(ctx, user, button.Value, approve)
	var outcome message.Message
	switch {
	case err != nil:
	case before.Action == store.EditFiles && before.Status == store.Proposed:
		outcome, err = b.editor.Decided(ctx, user, before, approve) // It is zero unless the card is no longer stored.
	case before.Action == store.EditFiles:
		return b.aside(b.editor.Decided(ctx, user, before, approve))
	case before.Status != store.Proposed:
		outcome = message.New("click.closed")
	case approve:
		outcome = message.New("click.approved")
	default:
		outcome = message.New("click.rejected")
	}
	return view.Clicked{Settled: b.engine.Snapshot().Say(outcome)}, err
}

// payReplay has the model decide a proposal's undecided turns.
func (b *bot) payReplay(ctx context.Context, user string, button post.Button) (view.Clicked, error) {
	if !b.engine.Snapshot().Settings.IsOwner(user) {
		return view.Clicked{Answer: b.text(message.New("click.ownersDecide"))}, nil
	}
	return b.aside(b.editor.PayReplay(ctx, button.Value))
}

// aside answers a click on a proposal's card, unless the words are zero. It settles nothing, since the outbox updates the card.
func (b *bot) aside(words message.Message, err error) (view.Clicked, error) {
	if words.IsZero() {
		return view.Clicked{}, err
	}
	return view.Clicked{Answer: b.text(words)}, err
}
