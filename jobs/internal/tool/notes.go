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
func (k *Toolset) ownNotes() string {
	dir := k.absolute(workspace.NotesDir)
	if k.Memory.Owner != cmp.Or(k.NotesOwner, k.Snapshot.Settings.FirstOwner()) {
		return filepath.Join(dir, "."+k.Memory.Owner)
	}
	return dir
}
