package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/store"
)

// Notes returns what is remembered for a user, kind by kind, and at most a thousand of each.
func (cs Conversations) Notes(ctx context.Context, user string) ([]store.Note, error) {
	const most = 1000
	notes := []store.Note{}
	err := cs.engine.db.Read(ctx, func(r *store.Reader) {
		for _, kind := range []store.NoteKind{store.Watch, store.Reminder, store.Handled, store.FactNote, store.Preference, store.Unwanted} {
			notes = append(notes, r.Notes(user, kind, most)...)
		}
	})
	return notes, err
}

// Forget drops one of a user's notes, and reports whether they had one with that id.
func (cs Conversations) Forget(ctx context.Context, user string, id int64) (bool, error) {
	var found bool
	err := cs.engine.Change(ctx, func(w *store.Tx) { found = w.DeleteNote(user, id) })
	return found, err
}
