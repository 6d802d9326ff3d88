package edit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// errWouldBreak is wrapped when the other files have changed so that a change no longer loads.
var errWouldBreak = errors.New("other files have changed, and it would now bring errors")

// Owns reports whether a button is a proposal's.
func Owns(button post.Button) bool { return strings.HasPrefix(button.Value, tokenPrefix) }

// Decide takes an owner's click on a proposal, and returns how the proposal now stands. With an error it stays open.
func (e *Editor) Decide(ctx context.Context, user string, button post.Button) (string, error) {
	to := store.Rejected
	if button.Action == post.Approve {
		to = store.Approved
	}
	var p store.Proposal
	var found, first bool
	err := e.engine.DB().Write(ctx, func(w *store.Tx) {
		if p, found = w.Proposal(button.Value); found {
			first = w.MoveProposal(p.ID, store.Proposed, to, e.engine.Now())
		}
		if first && to == store.Rejected { // or the model would go on taking it for open
			w.AddMessage(store.Message{Session: store.MainSession(p.Asker), Role: store.User, At: e.engine.Now(), Text: prompts.Phrase("rejected", p.Summary)})
		}
	})
	switch {
	case err != nil:
		return "", err
	case !found:
		return "This proposal is too old: ask again.", nil
	case !first:
		return "This proposal is " + string(p.Status) + " already.", nil
	case to == store.Rejected:
		return "Rejected by " + e.name(ctx, user) + ". Nothing was changed.", nil
	}
	applied, err := e.carryOut(ctx, p)
	if !applied {
		return "Not applied: the files have changed since.", err
	}
	return "Approved by " + e.name(ctx, user) + ", and in force.", nil
}

// Resume finishes what a crash interrupted.
func (e *Editor) Resume(ctx context.Context) error {
	var approved []store.Proposal
	err := errors.Join(
		e.exclusively(ctx, func() error { return patch.Recover(e.dir) }),
		e.engine.DB().Read(ctx, func(r *store.Reader) { approved = r.Proposals(store.Approved) }))
	for _, p := range slices.Backward(approved) {
		_, failure := e.carryOut(ctx, p)
		err = errors.Join(err, failure)
	}
	return err
}

// carryOut applies an approved proposal, and tells whoever asked for it how that went and what its jobs now see.
func (e *Editor) carryOut(ctx context.Context, p store.Proposal) (applied bool, err error) {
	t, trouble, err := e.apply(context.WithoutCancel(ctx), p)
	if outdated(err) {
		return false, e.tell(ctx, p.Asker, fmt.Sprintf("**Not applied:** %s\n\n%v\n\nNothing was overwritten. Ask again, and I will start from the files as they are now.", literal(p.Summary), err))
	} else if err != nil {
		return false, err
	}
	lines := []string{"**Applied:** " + literal(p.Summary) + " (`/vigil undo` reverts it)"}
	if trouble != "" {
		lines = append(lines, "", trouble)
	}
	for _, job := range t.touched() {
		if !job.Spec.Enabled || job.Owner != p.Asker {
			continue
		}
		sights, _ := e.engine.Look(ctx, job) // the change stands whether or not this can be told
		for _, s := range sights {
			lines = append(lines, fmt.Sprintf("- A first look by %s at %s: %s", quote(job.ID), quote(s.Name), s.Summary))
			if s.Sample != "" {
				lines[len(lines)-1] += ", starting " + quote(s.Sample)
			}
		}
	}
	return true, e.tell(context.WithoutCancel(ctx), p.Asker, strings.Join(lines, "\n"))
}

func outdated(err error) bool {
	_, conflict := errors.AsType[*patch.ConflictError](err)
	return conflict || errors.Is(err, errWouldBreak)
}

// apply moves an approved proposal on: to applied, to outdated or, after a fault that can be mended, back to proposed.
func (e *Editor) apply(ctx context.Context, p store.Proposal) (t transition, trouble string, err error) {
	var changes []patch.Change
	if err := json.Unmarshal(p.Changes, &changes); err != nil {
		return t, "", err
	}
	err = e.exclusively(ctx, func() error {
		preview, problems, err := e.preview(changes)
		if t = preview; err != nil {
			return err
		} else if len(problems) > 0 && p.Undoes == 0 { // an undo may well go back to a broken file
			return fmt.Errorf("%w:\n%w", errWouldBreak, problemsError(problems))
		}
		trouble, err = e.write(ctx, changes, p.Summary, p.Asker)
		return err
	})
	to := store.Applied
	if outdated(err) {
		to = store.Outdated
	} else if err != nil {
		to = store.Proposed
	}
	return t, trouble, errors.Join(err, e.engine.DB().Write(ctx, func(w *store.Tx) {
		if w.MoveProposal(p.ID, store.Approved, to, e.engine.Now()) && to == store.Applied && p.Undoes != 0 {
			w.MoveProposal(p.Undoes, store.Applied, store.Undone, e.engine.Now())
		}
	}))
}

func (e *Editor) tell(ctx context.Context, owner, text string) error {
	return e.engine.Change(ctx, func(w *store.Tx) {
		w.AddPost(store.Post{Kind: store.NoticePost, Owner: owner, Target: owner, Text: e.engine.Snapshot().Env.Hide(text), CreatedAt: e.engine.Now()})
	})
}
