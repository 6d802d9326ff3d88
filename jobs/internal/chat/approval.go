package chat

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// askTimeout is how long a turn waits for consent to a call.
const askTimeout = 10 * time.Minute

// ask shows the owner a call, and waits for their consent.
func (t *turn) ask(ctx context.Context, tool, arguments string) error {
	call := store.Approval{
		Token: store.NewToken(), Action: store.CallTool, Asker: t.Speaker, Summary: tool,
		Status: store.Proposed, ChangedAt: t.Now(), Session: t.Session,
	}
	question := t.snapshot.Say(message.New("chat.ask", "tool", tool, "arguments", post.Code("", arguments)))
	approve := post.Button{Action: post.Approve, Label: t.snapshot.Say(message.New("chat.approve")), Value: call.Token}
	reject := post.Button{Action: post.Reject, Label: t.snapshot.Say(message.New("chat.reject")), Value: call.Token}
	err := t.Writer.Try(ctx, func(w *store.Tx) {
		w.AddApproval(call)
		t.post(w, question, approve, reject)
	})
	if err != nil {
		return err
	}
	t.Wake()
	return t.awaitConsent(ctx, call.Token)
}

func (t *turn) awaitConsent(ctx context.Context, token string) error {
	timeout := time.After(askTimeout)
	for {
		decided := t.Decided.Next()
		var call store.Approval
		err := t.Writer.DB.Read(ctx, func(r *store.Reader) { call, _ = r.Approval(token) })
		switch {
		case err != nil, call.Status == store.Approved:
			return err
		case call.Status == store.Rejected:
			return errors.New("not run: the owner rejected it")
		case call.Status != store.Proposed:
			return errors.New("not run: the owner wrote again and did not click Approve")
		}
		select {
		case <-decided:
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			err := t.Writer.Try(ctx, func(w *store.Tx) { w.WithdrawCalls(t.Session, t.Now()) })
			return cmp.Or(err, errors.New("not run: the owner did not answer"))
		}
	}
}

// Decide stores an owner's click, and returns the approval as it was before. It is zero if
// the token is not known, or is of a call in another person's turn.
func Decide(w *store.Tx, user, token string, approve bool, now time.Time) store.Approval {
	a, _ := w.Approval(token)
	switch {
	case a.Action == store.CallTool && a.Asker != user:
		return store.Approval{}
	case a.Status != store.Proposed:
	case approve:
		w.MoveApproval(a.ID, store.Proposed, store.Approved, now)
	default:
		w.MoveApproval(a.ID, store.Proposed, store.Rejected, now)
		if a.Action == store.EditFiles { // Unless it is told, the model goes on taking the proposal for open.
			w.AddMessage(store.ChatMessage{Session: store.MainSession(a.Asker), Role: store.User, At: now, Text: prompts.Phrase("rejected", a.Summary)})
		}
	}
	return a
}
