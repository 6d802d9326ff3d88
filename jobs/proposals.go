package jobs

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/chat"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// Proposals are the changes and the tools' calls that wait for a person's word, and the cards that show them.
type Proposals struct{ engine *Engine }

// Proposals returns the engine's proposals.
func (e *Engine) Proposals() Proposals { return Proposals{e} }

// Card is the post that shows a proposal to its asker. It is stored under the proposal's token.
type Card struct {
	Channel, Thread, Text string
	Buttons               []post.Button
	// Replies go in its thread.
	Replies []string
	// Withdraws are the older proposals whose place it takes. The cards of those that are still open then say Withdrawal.
	Withdraws  []store.Approval
	Withdrawal string
}

// Add stores a proposal with the status that it has, and returns its id. Its card, unless
// that has no text, is queued in the same transaction, with secrets redacted.
//
// The engine keeps proposals, but does not read or apply their changes.
func (ps Proposals) Add(ctx context.Context, p store.Approval, card Card) (int64, error) {
	now := ps.engine.Now()
	p.Action, p.ChangedAt = store.EditFiles, now
	var id int64
	err := ps.engine.Change(ctx, func(w *store.Tx) {
		id = w.AddApproval(p)
		for _, older := range card.Withdraws {
			if w.MoveApproval(older.ID, store.Proposed, store.Withdrawn, now) {
				closeCard(w, older.Token, card.Withdrawal, now)
			}
		}
		if card.Text == "" {
			return
		}
		first := store.Post{
			Token: p.Token, Kind: store.ReplyPost, Owner: p.Asker, Target: card.Channel, Thread: card.Thread,
			Text: card.Text, Extras: store.Extras{Buttons: card.Buttons}, Known: true, CreatedAt: now,
		}
		first.ID = w.AddPost(first)
		for _, text := range card.Replies {
			outbox.Reply(w, first, text, store.Extras{}, now)
		}
	})
	return id, err
}

// CloseCard shows an outcome in place of a card's buttons, and reports whether the card was stored and open.
// That of an applied proposal keeps its button for secrets.
func (ps Proposals) CloseCard(ctx context.Context, token, outcome string) (closed bool, err error) {
	err = ps.engine.Change(ctx, func(w *store.Tx) { closed = closeCard(w, token, outcome, ps.engine.Now()) })
	return closed && err == nil, err
}

func closeCard(w *store.Tx, token, outcome string, now time.Time) bool {
	card, _ := w.PostWith(token)
	if !slices.ContainsFunc(card.Buttons, func(b post.Button) bool { return b.Action == post.Approve }) {
		return false
	}
	p, _ := w.Approval(token)
	card.Buttons = slices.DeleteFunc(card.Buttons, func(b post.Button) bool { return b.Action != post.Secret || p.Status != store.Applied })
	card.Footer = outcome
	outbox.Update(w, card, now)
	return true
}

// addToCard gives a card those lines of a text that it lacks, and other buttons unless they are nil. It reports whether the card is stored.
func addToCard(w *store.Tx, token, text string, buttons []post.Button, now time.Time) bool {
	card, found := w.PostWith(token)
	if !found {
		return false
	}
	for line := range strings.SplitSeq(text, "\n") {
		if !strings.Contains(card.Text, line) {
			card.Text += "\n- " + line
		}
	}
	if buttons != nil {
		card.Buttons = buttons
	}
	outbox.Update(w, card, now)
	return true
}

// TakeButton takes a button off a card, and reports whether it was there. So of any number of calls one reports true.
func (ps Proposals) TakeButton(ctx context.Context, token string, action post.Action) (taken bool, err error) {
	err = ps.engine.Change(ctx, func(w *store.Tx) {
		card, _ := w.PostWith(token)
		at := slices.IndexFunc(card.Buttons, func(b post.Button) bool { return b.Action == action })
		if taken = at >= 0; taken {
			card.Buttons = slices.Delete(card.Buttons, at, at+1)
			outbox.Update(w, card, ps.engine.Now())
		}
	})
	return taken && err == nil, err
}

// ReplyToCard posts in a card's thread, if the card is still stored.
func (ps Proposals) ReplyToCard(ctx context.Context, token, text string) error {
	return ps.engine.Change(ctx, func(w *store.Tx) {
		if card, found := w.PostWith(token); found {
			outbox.Reply(w, card, text, store.Extras{}, ps.engine.Now())
		}
	})
}

// Get returns the one with this token, or the zero Approval.
func (ps Proposals) Get(ctx context.Context, token string) (store.Approval, error) {
	var p store.Approval
	err := ps.engine.db.Read(ctx, func(r *store.Reader) { p, _ = r.Approval(token) })
	return p, err
}

// List returns those with this status, the one that reached it last first.
func (ps Proposals) List(ctx context.Context, status store.ApprovalStatus) ([]store.Approval, error) {
	var proposals []store.Approval
	err := ps.engine.db.Read(ctx, func(r *store.Reader) { proposals = r.Approvals(store.EditFiles, status) })
	return proposals, err
}

// Decide approves or rejects the open approval with this token, and returns it as it was before.
// So of any number of calls one gets the status store.Proposed, and that one has decided. A token
// that is not known gives the zero Approval, and so does a tool's call in another person's turn.
func (ps Proposals) Decide(ctx context.Context, user, token string, approve bool) (store.Approval, error) {
	var a store.Approval
	err := ps.engine.db.Write(ctx, func(w *store.Tx) { a = chat.Decide(w, user, token, approve, ps.engine.Now()) })
	if s := ps.engine.server.Load(); s != nil {
		s.desk.Decided.Send()
	}
	return a, err
}

// Finish records what became of an approved proposal: it is applied, outdated,
// or proposed again. Applying one that undoes another makes that one undone. A
// proposal that is no longer approved is left as it is.
func (ps Proposals) Finish(ctx context.Context, p store.Approval, status store.ApprovalStatus) error {
	return ps.engine.db.Write(ctx, func(w *store.Tx) {
		moved := w.MoveApproval(p.ID, store.Approved, status, ps.engine.Now())
		if !moved || status != store.Applied {
			return
		}
		if p.Undoes != 0 {
			w.MoveApproval(p.Undoes, store.Applied, store.Undone, ps.engine.Now())
		}
		if _, shown := w.PostWith(p.Token); shown { // Unless it is told, the model goes on taking the proposal for open.
			w.AddMessage(store.ChatMessage{Session: store.MainSession(p.Asker), Role: store.User, At: ps.engine.Now(), Text: prompts.Phrase("approved", p.Summary)})
		}
	})
}
