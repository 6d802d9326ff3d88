// Package edit is how the bot changes its own files: the model proposes, an
// owner approves, and the change is written, committed and can be undone.
package edit

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

// askedForBy is in the message of each of the bot's commits.
const askedForBy = "Asked for by "

// Editor writes to one workspace. It is safe for concurrent use, also beside another process's.
type Editor struct {
	engine *jobs.Engine
	dir    string
	name   func(ctx context.Context, user string) string
	// syncWanted wakes Follow.
	syncWanted chan struct{}

	// following is held while the list of follow-ups is read and changed.
	following sync.Mutex

	mu sync.Mutex
	// askers has, for each path that the bot has written and nobody has asked Authors about, who asked for it.
	askers map[string]string
}

// New returns an editor. name gives a user's name for commits.
func New(engine *jobs.Engine, name func(ctx context.Context, user string) string) *Editor {
	return &Editor{engine: engine, dir: engine.Snapshot().Dir, name: name, syncWanted: make(chan struct{}, 1), askers: map[string]string{}}
}

// Writable returns an error that says so if the bot cannot edit a workspace.
func Writable(dir string) error {
	if isReadOnly(dir) || isReadOnly(filepath.Join(dir, workspace.ManifestsDir)) {
		return message.Error("proposal.readOnly")
	}
	return nil
}

// isReadOnly also honours a mode that lets nobody write, which would not stop root.
func isReadOnly(folder string) bool {
	const mayWrite = 2 // This is W_OK of access(2).
	info, err := os.Stat(folder)
	return err == nil && (info.Mode().Perm()&0o222 == 0 || syscall.Access(folder, mayWrite) != nil)
}

// exclusively runs work while no other goroutine or process changes the files or their history.
func (e *Editor) exclusively(ctx context.Context, work func() error) error {
	state := e.engine.Folders().State
	if err := os.MkdirAll(state, 0o700); err != nil { // It may have been deleted.
		return err
	}
	lock := flock.New(filepath.Join(state, "editing"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// write makes the changes, all or none, and commits them. The caller holds the lock.
// A commit that fails leaves the changes in force, and is returned as trouble.
func (e *Editor) write(ctx context.Context, changes []patch.Change, summary, asker string) (trouble message.Message, err error) {
	if err := Writable(e.dir); err != nil {
		return trouble, err
	}
	folders := e.engine.Folders()
	if err := patch.Recover(e.dir, folders.Journal()); err != nil {
		return trouble, err
	}
	if busy := folders.Busy(); !busy.IsZero() {
		// After a crash the files may be written, and git still at work on their commit.
		if made, _ := patch.Made(e.dir, changes); !made {
			return trouble, message.Error("proposal.busy", "cause", busy)
		}
	}
	who := e.name(ctx, asker)
	if who != asker {
		who += " (" + asker + ")"
	}
	e.credit(changes, "the bot, for "+who)
	if err := patch.Apply(e.dir, folders.Journal(), changes); err != nil {
		e.credit(changes, "")
		return trouble, err
	}
	if repo, ok := git.Open(ctx, e.dir); ok {
		err := checkNoSecret(changes, e.engine.Snapshot()) // Only pairing gets this far with one, since it must not fail.
		if err == nil {
			err = repo.Commit(ctx, summary+"\n\n"+askedForBy+who+".", patch.Paths(changes))
		}
		if err != nil {
			trouble = message.New("editing.notCommitted", "problem", err)
		}
		e.SyncSoon()
	}
	_ = e.engine.Reload(ctx) // If it must wait, the watcher sees to it.
	return trouble, nil
}

func (e *Editor) credit(changes []patch.Change, author string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, change := range changes {
		e.askers[change.Path] = author
	}
}

// Authors names who changed each path: the owner who asked the bot, or else the author of its commit.
func (e *Editor) Authors(ctx context.Context, paths []string) map[string]string {
	authors := map[string]string{}
	if repo, ok := git.Open(ctx, e.dir); ok {
		for path, author := range repo.Authors(ctx, paths) {
			authors[path] = author
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, path := range paths {
		if asker := e.askers[path]; asker != "" {
			authors[path] = asker
		}
		delete(e.askers, path)
	}
	return authors
}

// Pair writes the first owner into the settings, with their language and time
// zone where the settings have none. One that is empty or would not load is left out.
func (e *Editor) Pair(ctx context.Context, user, language, zone string) error {
	return e.exclusively(ctx, func() error {
		files, err := workspace.Read(e.dir)
		if err != nil {
			return err
		}
		change := patch.Change{Path: workspace.SettingsPath}
		file, found := files[change.Path]
		change.After = new(patch.SetOwner(file.Text, user))
		if found {
			change.Before = &file.Text
		}
		if err := e.check(change); err != nil {
			return err
		}
		for _, setting := range []struct{ key, value string }{{"language", language}, {"timezone", zone}} {
			fuller := change
			fuller.After = new(patch.SetDefault(*change.After, setting.key, setting.value))
			if setting.value != "" && e.check(fuller) == nil {
				change = fuller
			}
		}
		_, err = e.write(ctx, []patch.Change{change}, "Pair the first owner", user)
		return err
	})
}

// check returns the errors that a change would bring.
func (e *Editor) check(change patch.Change) error {
	_, problems, err := e.preview([]patch.Change{change})
	return cmp.Or(err, problemsError(problems))
}
