package edit

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

// Undone is a change that was reverted.
type Undone struct {
	Summary string
	Paths   []string
	// Trouble says why it is not committed, or is zero.
	Trouble message.Message
}

// Undo reverts the last change that the bot made, and on the next call the one before.
// With skip it passes over changes whose files were edited since, or held a secret before.
func (e *Editor) Undo(ctx context.Context, user string, skip bool) (Undone, error) {
	if err := Writable(e.dir); err != nil {
		return Undone{}, err
	}
	last, reverse, err := e.lastApplied(ctx, skip)
	if err != nil {
		return Undone{}, err
	}
	p := store.Approval{Token: store.NewToken(), Asker: user, Summary: e.undoing(last), Status: store.Approved, Undoes: last.ID}
	if p.Changes, err = json.Marshal(reverse); err != nil {
		return Undone{}, err
	}
	if p.ID, err = e.engine.Proposals().Add(ctx, p, jobs.Card{}); err != nil {
		return Undone{}, err
	}
	trouble, err := e.apply(context.WithoutCancel(ctx), p, nil)
	return Undone{Summary: last.Summary, Paths: patch.Paths(reverse), Trouble: trouble}, err
}

// ProposeUndo proposes what Undo would do, and returns what the model is told.
func (e *Editor) ProposeUndo(ctx context.Context, turn jobs.OwnerTurn, skip bool) (string, error) {
	last, reverse, err := e.lastApplied(ctx, skip)
	if err != nil {
		return "", err
	}
	return e.propose(ctx, turn, request{summary: e.undoing(last), changes: reverse, anyway: true, undoes: last.ID})
}

// undoing is the summary of the change that reverts p.
func (e *Editor) undoing(p store.Approval) string {
	return e.engine.Snapshot().Say(message.New("proposal.undo", "summary", p.Summary))
}

// lastApplied returns the latest change that is still in force, and the changes that undo it.
func (e *Editor) lastApplied(ctx context.Context, skip bool) (store.Approval, []patch.Change, error) {
	applied, err := e.engine.Proposals().List(ctx, store.Applied)
	if err != nil {
		return store.Approval{}, nil, err
	}
	for _, p := range applied {
		if p.Undoes != 0 {
			continue
		}
		stored, err := decodeChanges(p)
		if err != nil {
			return p, nil, err
		}
		reverse := patch.Reverse(stored.changes())
		reverted, err := patch.Made(e.dir, reverse)
		conflict, edited := errors.AsType[*patch.ConflictError](err)
		leak := checkNoSecret(reverse, e.engine.Snapshot())
		switch {
		case reverted, skip && (edited || leak != nil):
		case leak != nil:
			return p, nil, message.Error("editing.notUndone", "summary", strconv.Quote(p.Summary), "problem", leak)
		case edited:
			return p, nil, message.Error("editing.editedSince", "summary", strconv.Quote(p.Summary), "path", conflict.Path)
		default:
			return p, reverse, err
		}
	}
	return store.Approval{}, nil, message.Error("editing.nothingToUndo")
}
