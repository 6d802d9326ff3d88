package tool

import (
	"cmp"
	"path/filepath"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// NotesOwner is whose folder notes/ itself is. Each other owner's is a hidden one in it, which no tool can name.
const NotesOwner = store.Fact[string]("notesOwner")

// ClaimNotes gives notes/ to the first owner, for as long as they are an owner at all.
func ClaimNotes(w *store.Tx, settings *workspace.Settings) {
	if !settings.IsOwner(NotesOwner.Get(&w.Reader)) {
		NotesOwner.Set(w, settings.FirstOwner())
	}
}

// ownNotes returns the folder that holds the notes of the turn's owner. It may not exist yet.
func (ts *Toolset) ownNotes() string {
	dir := ts.absolute(workspace.NotesDir)
	if ts.Memory.Owner != cmp.Or(ts.NotesOwner, ts.Snapshot.Settings.FirstOwner()) {
		return filepath.Join(dir, "."+ts.Memory.Owner)
	}
	return dir
}
