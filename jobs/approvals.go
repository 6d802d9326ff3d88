package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/chat"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// Propose stores a proposal with the status that it has, and returns its id. The posts
// that show it to its asker are queued in the same transaction, with secrets redacted: the
// first at its Channel and Thread, and the others in its thread. Each has Text and Buttons.
//
// The engine keeps proposals, but does not read or apply their changes.
func (e *Engine) Propose(ctx context.Context, p store.Approval, posts ...post.Part) (int64, error) {
	p.Action, p.ChangedAt = store.EditFiles, e.Now()
	var id int64
	err := e.Change(ctx, func(w *store.Tx) {
		id = w.AddApproval(p)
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

// Proposal returns the one with this token, or the zero Approval.
func (e *Engine) Proposal(ctx context.Context, token string) (store.Approval, error) {
	var p store.Approval
	err := e.db.Read(ctx, func(r *store.Reader) { p, _ = r.Approval(token) })
	return p, err
}

// Proposals returns those with this status, the one that reached it last first.
func (e *Engine) Proposals(ctx context.Context, status store.ApprovalStatus) ([]store.Approval, error) {
	var proposals []store.Approval
	err := e.db.Read(ctx, func(r *store.Reader) { proposals = r.Approvals(store.EditFiles, status) })
	return proposals, err
}

// Decide approves or rejects the open approval with this token, and returns it as it was before.
// So of any number of calls one gets the status store.Proposed, and that one has decided. A token
// that is not known gives the zero Approval, and so does a tool's call in another person's turn.
func (e *Engine) Decide(ctx context.Context, user, token string, approve bool) (store.Approval, error) {
	var a store.Approval
	err := e.db.Write(ctx, func(w *store.Tx) { a = chat.Decide(w, user, token, approve, e.Now()) })
	if s := e.server.Load(); s != nil {
		s.desk.Decided.Send()
	}
	return a, err
}

// FinishProposal records what became of an approved proposal: it is applied, outdated,
// or proposed again. Applying one that undoes another makes that one undone. A
// proposal that is no longer approved is left as it is.
func (e *Engine) FinishProposal(ctx context.Context, p store.Approval, status store.ApprovalStatus) error {
	return e.db.Write(ctx, func(w *store.Tx) {
		moved := w.MoveApproval(p.ID, store.Approved, status, e.Now())
		if moved && status == store.Applied && p.Undoes != 0 {
			w.MoveApproval(p.Undoes, store.Applied, store.Undone, e.Now())
		}
	})
}
