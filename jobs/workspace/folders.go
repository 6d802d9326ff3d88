package workspace

import (
	"cmp"
	"os"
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

// foldersOf returns the folders of a workspace in this process's environment.
func foldersOf(dir string) Folders {
	folders, _ := Origin{Dir: dir, Environ: os.Environ(), Dotenv: readDotenv(dir)}.Folders() // With an error they are the usual ones.
	return folders
}

// Journal is the file that exists while an approved change is being written.
func (f Folders) Journal() string { return filepath.Join(f.State, "applying.json") }

func (f Folders) wakeFile() string { return filepath.Join(f.State, "wake") }
