package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// Propose stores a proposal with the status that it has, and returns its id. The posts
// that show it to its asker are queued in the same transaction, with secrets redacted: the
// first at its Channel and Thread, and the others in its thread. Each has Text and Buttons.
//
// The engine keeps proposals, but does not read or apply their changes.
func (e *Engine) Propose(ctx context.Context, p store.Proposal, posts ...post.Part) (int64, error) {
	p.ChangedAt = e.Now()
	var id int64
	err := e.Change(ctx, func(w *store.Tx) {
		id = w.AddProposal(p)
		if len(posts) == 0 {
			return
		}
		place := store.Turn{Speaker: p.Asker, Channel: posts[0].Channel, Thread: posts[0].Thread}
		first := outbox.Answer(w, place, posts[0].Text, p.ChangedAt, posts[0].Buttons...)
		for _, m := range posts[1:] {
			outbox.Reply(w, first, m.Text, store.Extras{Buttons: m.Buttons}, p.ChangedAt)
		}
	})
	return id, err
}

// Proposal returns the one with this token, or the zero Proposal.
func (e *Engine) Proposal(ctx context.Context, token string) (store.Proposal, error) {
	var p store.Proposal
	err := e.db.Read(ctx, func(r *store.Reader) { p, _ = r.Proposal(token) })
	return p, err
}

// Proposals returns those with this status, the one that reached it last first.
func (e *Engine) Proposals(ctx context.Context, status store.ProposalStatus) ([]store.Proposal, error) {
	var proposals []store.Proposal
	err := e.db.Read(ctx, func(r *store.Reader) { proposals = r.Proposals(status) })
	return proposals, err
}

// DecideProposal approves or rejects the open proposal with this token, and returns
// it as it was before. So of any number of calls one gets the status store.Proposed,
// and that one has decided. A token that is not known gives the zero Proposal.
func (e *Engine) DecideProposal(ctx context.Context, token string, approve bool) (store.Proposal, error) {
	var p store.Proposal
	err := e.db.Write(ctx, func(w *store.Tx) {
		p, _ = w.Proposal(token)
		if p.Status != store.Proposed {
			return
		}
		if approve {
			w.MoveProposal(p.ID, store.Proposed, store.Approved, e.Now())
			return
		}
		w.MoveProposal(p.ID, store.Proposed, store.Rejected, e.Now())
		// Unless it is told, the model goes on taking the proposal for open.
		w.AddMessage(store.ChatMessage{Session: store.MainSession(p.Asker), Role: store.User, At: e.Now(), Text: prompts.Phrase("rejected", p.Summary)})
	})
	return p, err
}

// FinishProposal records what became of an approved proposal: it is applied, outdated,
// or proposed again. Applying one that undoes another makes that one undone. A
// proposal that is no longer approved is left as it is.
func (e *Engine) FinishProposal(ctx context.Context, p store.Proposal, status store.ProposalStatus) error {
	return e.db.Write(ctx, func(w *store.Tx) {
		moved := w.MoveProposal(p.ID, store.Approved, status, e.Now())
		if moved && status == store.Applied && p.Undoes != 0 {
			w.MoveProposal(p.Undoes, store.Applied, store.Undone, e.Now())
		}
	})
}
