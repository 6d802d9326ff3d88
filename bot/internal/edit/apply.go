package edit

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// errWouldBreak is wrapped when the other files have changed so that a change no longer loads.
var errWouldBreak = message.Error("editing.otherFiles")

// Decided carries out an owner's click on a proposal, which p is as it was before the click.
// It returns how the proposal now stands. With an error it stays open.
func (e *Editor) Decided(ctx context.Context, user string, p store.Approval, approve bool) (message.Message, error) {
	switch {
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

// whyClosed says why a proposal can no longer be decided.
func whyClosed(status store.ApprovalStatus) message.Message {
	switch status {
	case store.Approved:
		return message.New("editing.approvedAlready")
	case store.Applied:
		return message.New("editing.appliedAlready")
	case store.Rejected:
		return message.New("editing.rejectedAlready")
	case store.Outdated:
		return message.New("editing.outdatedAlready")
	default:
		return message.New("editing.undoneAlready")
	}
}

// Resume finishes what a crash interrupted.
func (e *Editor) Resume(ctx context.Context) error {
	recoverErr := e.exclusively(ctx, func() error { return patch.Recover(e.dir, e.engine.Folders().Journal()) })
	approved, err := e.engine.Proposals(ctx, store.Approved)
	err = errors.Join(recoverErr, err)
	for _, p := range slices.Backward(approved) {
		_, failure := e.carryOut(ctx, p)
		err = errors.Join(err, failure)
	}
	e.following.Lock()
	defer e.following.Unlock()
	return errors.Join(err, e.followUp(ctx, message.Message{}))
}

// carryOut applies an approved proposal, and tells whoever asked for it how that went and what its jobs now see.
func (e *Editor) carryOut(ctx context.Context, p store.Approval) (applied bool, err error) {
	e.following.Lock()
	defer e.following.Unlock()
	lasting := context.WithoutCancel(ctx)
	trouble, err := e.apply(lasting, p, func(t transition, tried []sourceID) error { return e.planFollowUp(lasting, p, t, tried) })
	if outdated(err) {
		return false, e.engine.NotifyUser(ctx, p.Asker, message.New("editing.notApplied", "summary", literal(p.Summary), "problem", err))
	}
	if err != nil {
		return false, err
	}
	if err := e.followUp(ctx, trouble); err != nil && ctx.Err() == nil {
		e.engine.Log().Warn("the owner will hear of an applied change later", "error", err)
	}
	return true, nil
}

func outdated(err error) bool {
	_, conflict := errors.AsType[*patch.ConflictError](err)
	return conflict || errors.Is(err, errWouldBreak)
}

// apply moves an approved proposal on: to applied, to outdated or, after a fault that can be mended, back to proposed.
// beforeWrite, unless nil, is called once the change is known to load.
func (e *Editor) apply(ctx context.Context, p store.Approval, beforeWrite func(t transition, tried []sourceID) error) (trouble message.Message, err error) {
	changes, tried, err := decodeChanges(p)
	if err != nil {
		return trouble, err
	}
	err = e.exclusively(ctx, func() error {
		t, problems, err := e.preview(changes)
		if err != nil {
			return err
		}
		// An undo may well go back to a broken file.
		if len(problems) > 0 && p.Undoes == 0 {
			return message.Error("editing.wouldBreak", "cause", errWouldBreak, "problems", problemsError(problems))
		}
		if beforeWrite != nil {
			if err := beforeWrite(t, tried); err != nil {
				return err
			}
		}
		trouble, err = e.write(ctx, changes, p.Summary, p.Asker)
		return err
	})
	status := store.Applied
	if outdated(err) {
		status = store.Outdated
	} else if err != nil {
		status = store.Proposed
	}
	return trouble, cmp.Or(e.engine.FinishProposal(ctx, p, status), err)
}
