package edit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/store"
)

// Undone is a change that was reverted.
type Undone struct {
	Summary string   `json:"summary"`
	Paths   []string `json:"paths"`
	// Trouble says why it is not committed, or is empty.
	Trouble string `json:"trouble,omitempty"`
}

// Undo reverts the last change that the bot made, and on the next call the one before.
// With skip it passes over changes whose files were edited since.
func (e *Editor) Undo(ctx context.Context, user string, skip bool) (Undone, error) {
	last, reverse, err := e.lastApplied(ctx, skip)
	if err != nil {
		return Undone{}, err
	}
	p := store.Proposal{Token: newToken(), Asker: user, Summary: "Undo: " + last.Summary, Status: store.Approved, Undoes: last.ID, ChangedAt: e.engine.Now()}
	if p.Changes, err = json.Marshal(reverse); err != nil {
		return Undone{}, err
	}
	if err := e.engine.DB().Write(ctx, func(w *store.Tx) { p.ID = w.AddProposal(p) }); err != nil {
		return Undone{}, err
	}
	_, trouble, err := e.apply(context.WithoutCancel(ctx), p)
	return Undone{Summary: last.Summary, Paths: patch.Paths(reverse), Trouble: trouble}, err
}

// ProposeUndo proposes what Undo would do, and returns what the model is told.
func (e *Editor) ProposeUndo(ctx context.Context, turn jobs.OwnerTurn, skip bool) (string, error) {
	last, reverse, err := e.lastApplied(ctx, skip)
	if err != nil {
		return "", err
	}
	return e.propose(ctx, turn, "Undo: "+last.Summary, reverse, last.ID)
}

// lastApplied returns the latest change that is still in force, and the changes that undo it.
func (e *Editor) lastApplied(ctx context.Context, skip bool) (store.Proposal, []patch.Change, error) {
	var applied []store.Proposal
	if err := e.engine.DB().Read(ctx, func(r *store.Reader) { applied = r.Proposals(store.Applied) }); err != nil {
		return store.Proposal{}, nil, err
	}
	for _, p := range applied {
		if p.Undoes != 0 {
			continue
		}
		var changes []patch.Change
		if err := json.Unmarshal(p.Changes, &changes); err != nil {
			return p, nil, err
		}
		reverse := patch.Reverse(changes)
		reverted, err := patch.Made(e.dir, reverse)
		conflict, edited := errors.AsType[*patch.ConflictError](err)
		switch {
		case reverted, edited && skip:
		case edited:
			return p, nil, fmt.Errorf("%q was not undone, since that would overwrite a later edit of %s: "+
				"revert it by hand, or ask in chat; `undo --skip` reverts the change before it", p.Summary, conflict.Path)
		default:
			return p, reverse, err
		}
	}
	return store.Proposal{}, nil, errors.New("there is no change by the bot to undo: for an edit by hand, use git")
}
