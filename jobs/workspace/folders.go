package workspace

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/message"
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

// Busy names the operation that is rewriting the workspace's files. It is zero when they can be trusted.
func (f Folders) Busy() message.Message {
	if _, err := os.Stat(f.Journal()); err == nil {
		return message.New("workspaceBusy.applying")
	}
	dir, _ := filepath.Abs(f.Dir) // Only an absolute path has parents to search.
	gitDir := git.Dir(dir)
	if gitDir == "" {
		return message.Message{}
	}
	if git.Locked(gitDir) {
		return message.New("workspaceBusy.gitLocked")
	}
	if operation := git.Unfinished(gitDir); operation != "" {
		return message.New("workspaceBusy.gitUnfinished", "operation", operation)
	}
	return message.Message{}
}

// Protect puts the state folder and the notes out of the reach of `git clean -fdx`.
// It reports whether the workspace is in a repository at all. If not, it is worth calling again.
func (f Folders) Protect(ctx context.Context) (inGit bool, err error) {
	if git.Dir(f.Dir) == "" {
		return false, nil
	}
	return true, errors.Join(git.Protect(ctx, f.State), git.Protect(ctx, filepath.Join(f.Dir, NotesDir)))
}
