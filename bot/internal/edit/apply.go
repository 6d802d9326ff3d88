package edit

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// errWouldBreak is wrapped when the other files have changed so that a change no longer loads.
var errWouldBreak = message.Error("editing.otherFiles")

// Owns reports whether a button is a proposal's.
func Owns(button post.Button) bool { return strings.HasPrefix(button.Value, tokenPrefix) }

// Decide takes an owner's click on a proposal, and returns how the proposal now stands. With an error it stays open.
func (e *Editor) Decide(ctx context.Context, user string, button post.Button) (message.Message, error) {
	approve := button.Action == post.Approve
	p, err := e.engine.DecideProposal(ctx, button.Value, approve)
	switch {
	case err != nil:
		return message.Message{}, err
	case p.Status != store.Proposed:
		return whyClosed(p.Status), nil
	case !approve:
		return message.New("editing.rejectedBy", "name", e.name(ctx, user)), nil
	}
	applied, err := e.carryOut(ctx, p)
	if !applied {
		return message.New("editing.outdated"), err
	}
	return message.New("editing.approvedBy", "name", e.name(ctx, user)), nil
}

// whyClosed says why a proposal can no longer be decided. One that was pruned has no status.
func whyClosed(status store.ProposalStatus) message.Message {
	switch status {
	case store.Approved:
		return message.New("editing.approvedAlready")
	case store.Applied:
		return message.New("editing.appliedAlready")
	case store.Rejected:
		return message.New("editing.rejectedAlready")
	case store.Outdated:
		return message.New("editing.outdatedAlready")
	case store.Undone:
		return message.New("editing.undoneAlready")
	default:
		return message.New("editing.tooOld")
	}
}

// Resume finishes what a crash interrupted.
func (e *Editor) Resume(ctx context.Context) error {
	recoverErr := e.exclusively(ctx, func() error { return patch.Recover(e.dir) })
	approved, err := e.engine.Proposals(ctx, store.Approved)
	err = errors.Join(recoverErr, err)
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
		return false, e.engine.NotifyUser(ctx, p.Asker, message.New("editing.notApplied", "summary", literal(p.Summary), "problem", err))
	}
	if err != nil {
		return false, err
	}
	notice := message.New("editing.applied", "summary", literal(p.Summary))
	if !trouble.IsZero() {
		notice = message.New("editing.appliedWithTrouble", "applied", notice, "trouble", trouble)
	}
	for _, job := range t.touched() {
		if job.Spec.Enabled && job.Owner == p.Asker {
			notice = message.Lines(notice, e.firstLook(ctx, job))
		}
	}
	return true, e.engine.NotifyUser(context.WithoutCancel(ctx), p.Asker, notice)
}

// firstLook says what each of a job's sources gives now.
func (e *Editor) firstLook(ctx context.Context, job *workspace.Job) message.Message {
	sights, _ := e.engine.Look(ctx, job) // The change stands whether or not this can be told.
	var lines []message.Message
	for _, s := range sights {
		line := message.New("editing.firstLook", "job", quote(job.ID), "source", quote(s.Name), "summary", s.Summary)
		if s.Sample != "" {
			line = message.New("editing.firstLookWithSample", "look", line, "sample", quote(s.Sample))
		}
		lines = append(lines, line)
	}
	return message.Lines(lines...)
}

func outdated(err error) bool {
	_, conflict := errors.AsType[*patch.ConflictError](err)
	return conflict || errors.Is(err, errWouldBreak)
}

// apply moves an approved proposal on: to applied, to outdated or, after a fault that can be mended, back to proposed.
func (e *Editor) apply(ctx context.Context, p store.Proposal) (t transition, trouble message.Message, err error) {
	var changes []patch.Change
	if err := json.Unmarshal(p.Changes, &changes); err != nil {
		return t, trouble, err
	}
	err = e.exclusively(ctx, func() error {
		preview, problems, err := e.preview(changes)
		if err != nil {
			return err
		}
		// An undo may well go back to a broken file.
		if len(problems) > 0 && p.Undoes == 0 {
			return message.Error("editing.wouldBreak", "cause", errWouldBreak, "problems", problemsError(problems))
		}
		t = preview
		trouble, err = e.write(ctx, changes, p.Summary, p.Asker)
		return err
	})
	status := store.Applied
	if outdated(err) {
		status = store.Outdated
	} else if err != nil {
		status = store.Proposed
	}
	return t, trouble, cmp.Or(e.engine.FinishProposal(ctx, p, status), err)
}
