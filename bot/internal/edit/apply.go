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

// Decided carries out an owner's click on a proposal, which p is as it was before the click. It returns
// what only they need to hear, which is zero if the card says it all. With an error the proposal stays open.
func (e *Editor) Decided(ctx context.Context, user string, p store.Approval, approve bool) (message.Message, error) {
	switch {
	case p.Status == store.Approved:
		return whyClosed(p.Status), nil
	case p.Status != store.Proposed: // A crash may have left its buttons.
		_, err := e.closeCard(ctx, p, whyClosed(p.Status))
		return whyClosed(p.Status), err
	case approve:
		return e.carryOut(ctx, p, message.New("editing.approvedBy", "name", e.name(ctx, user)))
	default:
		return e.closeCard(ctx, p, message.New("editing.rejectedBy", "name", e.name(ctx, user)))
	}
}

// closeCard shows an outcome in place of a card's buttons. It returns that outcome if no open card is stored.
func (e *Editor) closeCard(ctx context.Context, p store.Approval, outcome message.Message) (unshown message.Message, err error) {
	closed, err := e.engine.Proposals().CloseCard(context.WithoutCancel(ctx), p.Token, e.engine.Snapshot().Say(outcome))
	if closed {
		return message.Message{}, err
	}
	return outcome, err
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
	case store.Withdrawn:
		return message.New("editing.withdrawn")
	default:
		return message.New("editing.undoneAlready")
	}
}

// Resume finishes what a crash interrupted.
func (e *Editor) Resume(ctx context.Context) error {
	recoverErr := e.exclusively(ctx, func() error { return patch.Recover(e.dir, e.engine.Folders().Journal()) })
	approved, err := e.engine.Proposals().List(ctx, store.Approved)
	err = errors.Join(recoverErr, err)
	for _, p := range slices.Backward(approved) {
		_, failure := e.carryOut(ctx, p, message.New("editing.inForce"))
		err = errors.Join(err, failure)
	}
	e.following.Lock()
	defer e.following.Unlock()
	return errors.Join(err, e.followUp(ctx))
}

// carryOut applies an approved proposal, and shows on its card how that went and what its jobs now see.
// Only trouble gets a message of its own. Its result is as closeCard's.
func (e *Editor) carryOut(ctx context.Context, p store.Approval, success message.Message) (unshown message.Message, err error) {
	e.following.Lock()
	defer e.following.Unlock()
	lasting := context.WithoutCancel(ctx)
	trouble, err := e.apply(lasting, p, func(t transition, tried []sourceID) error { return e.planFollowUp(lasting, p, t, tried) })
	if outdated(err) {
		told := e.engine.NotifyUser(lasting, p.Asker, message.New("editing.notApplied", "summary", literal(p.Summary), "problem", err))
		unshown, err = e.closeCard(ctx, p, message.New("editing.outdated"))
		return unshown, errors.Join(told, err)
	}
	if err != nil {
		return unshown, err
	}
	unshown, err = e.closeCard(ctx, p, success)
	if !trouble.IsZero() {
		err = errors.Join(err, e.engine.NotifyUser(lasting, p.Asker, trouble))
	}
	if err := e.followUp(ctx); err != nil && ctx.Err() == nil {
		e.engine.Log().Warn("the new sources of a change will be read later", "error", err)
	}
	return unshown, err
}

func outdated(err error) bool {
	_, conflict := errors.AsType[*patch.ConflictError](err)
	return conflict || errors.Is(err, errWouldBreak)
}

// apply moves an approved proposal on: to applied, to outdated or, after a fault that can be mended, back to proposed.
// beforeWrite, unless nil, is called once the change is known to load.
func (e *Editor) apply(ctx context.Context, p store.Approval, beforeWrite func(t transition, tried []sourceID) error) (trouble message.Message, err error) {
	stored, err := decodeChanges(p)
	if err != nil {
		return trouble, err
	}
	changes := stored.changes()
	err = e.exclusively(ctx, func() error {
		t, problems, err := e.preview(changes)
		if err != nil {
			return err
		}
		// A value may have become a secret since it was proposed.
		if err := checkNoSecret(changes, t.before, t.after); err != nil {
			return err
		}
		// An undo may well go back to a broken file.
		if len(problems) > 0 && p.Undoes == 0 {
			return message.Error("editing.wouldBreak", "cause", errWouldBreak, "problems", problemsError(problems))
		}
		if beforeWrite != nil {
			if err := beforeWrite(t, stored.tried()); err != nil {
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
	return trouble, cmp.Or(e.engine.Proposals().Finish(ctx, p, status), err)
}
