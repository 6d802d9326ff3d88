package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/vigil/vigil/jobs/store"
)

const (
	// settling is how long the files must be still before they are read.
	settling = 100 * time.Millisecond
	// rescan catches what the system did not report, as on a network drive or behind a link.
	rescan = 15 * time.Second
)

func wakePath(dir string) string { return filepath.Join(dir, store.Folder, "wake") }

// Wake tells the process that watches the workspace that there is new work in the database.
func Wake(dir string) error { return os.WriteFile(wakePath(dir), []byte("\n"), 0o600) }

// Watcher reports changes to a workspace.
type Watcher struct {
	dir string
	fs  *fsnotify.Watcher
}

// NewWatcher starts to note changes. The caller must Run it.
func NewWatcher(dir string) (*Watcher, error) {
	if err := os.MkdirAll(filepath.Dir(wakePath(dir)), 0o700); err != nil {
		return nil, err
	}
	if err := Wake(dir); err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching the workspace: %w", err)
	}
	w := &Watcher{dir: dir, fs: watcher}
	w.arm()
	return w, nil
}

// arm watches the folders as they now are, since git replaces whole ones. One that cannot be watched is left to the rescan.
func (w *Watcher) arm() {
	for _, path := range []string{w.dir, wakePath(w.dir), filepath.Join(w.dir, manifestsDir)} {
		_ = w.fs.Add(path)
	}
	_ = filepath.WalkDir(filepath.Join(w.dir, promptsDir)+"/", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = w.fs.Add(path)
		}
		return nil
	})
}

// Run calls reload once the files have settled after a change, and again soon
// for as long as it returns false. It calls woken after each Wake. It returns when ctx ends.
func (w *Watcher) Run(ctx context.Context, reload func() bool, woken func()) {
	defer func() { _ = w.fs.Close() }()
	timer := time.NewTimer(settling)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-w.fs.Errors: //nolint:errcheck // whatever the error, events may have been dropped
			timer.Reset(settling)
		case event := <-w.fs.Events:
			if event.Name == wakePath(w.dir) {
				woken()
			} else if w.matters(event) {
				timer.Reset(settling)
			}
		case <-timer.C:
			w.arm()
			if timer.Reset(2 * settling); reload() {
				timer.Reset(rescan)
			}
		}
	}
}

func (w *Watcher) matters(event fsnotify.Event) bool {
	name, _ := filepath.Rel(w.dir, event.Name)
	top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	return name == envFile || (top == manifestsDir || top == promptsDir) && !litter.MatchString(filepath.Base(name))
}
