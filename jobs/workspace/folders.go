package workspace

import (
	"cmp"
	"path/filepath"

	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// Folders says where a workspace is, and where its state is: the database, the locks, the wake file and the journal.
type Folders struct {
	Dir, State string
}

// Folders puts the state in .vigil/, unless StateDirVar names another place. A relative one starts at the workspace.
func (o Origin) Folders() (Folders, error) {
	state, err := o.Getenv(StateDirVar)
	return Folders{Dir: o.Dir, State: source.Path(o.Dir, cmp.Or(state, store.Folder))}, err
}

// Journal is the file that exists while an approved change is being written.
func (f Folders) Journal() string { return filepath.Join(f.State, "applying.json") }

func (f Folders) wakeFile() string { return filepath.Join(f.State, "wake") }
