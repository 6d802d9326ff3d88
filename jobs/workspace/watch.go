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
)

const (
	// settling is how long the files must be still before they are read.
	settling = 100 * time.Millisecond
	// rescan catches what the system did not report, as on a network drive or behind a link.
	rescan = 15 * time.Second
)

// Wake tells the process that watches the workspace that there is new work in the database.
func (f Folders) Wake() error { return os.WriteFile(f.wakeFile(), []byte("\n"), 0o600) }

// Watcher reports changes to a workspace.
type Watcher struct {
	folders Folders
	fs      *fsnotify.Watcher
}

// NewWatcher starts to note changes. The caller must Run it.
func (f Folders) NewWatcher() (*Watcher, error) {
	if err := os.MkdirAll(f.State, 0o700); err != nil {
		return nil, err
	}
	if err := f.Wake(); err != nil {
		return nil, err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watching the workspace: %w", err)
	}
	w := &Watcher{folders: f, fs: watcher}
	w.arm()
	return w, nil
}

// arm watches the folders as they now are, since git replaces whole ones. One that cannot be watched is left to the rescan.
func (w *Watcher) arm() {
	for _, path := range []string{w.folders.Dir, w.folders.wakeFile(), filepath.Join(w.folders.Dir, ManifestsDir)} {
		_ = w.fs.Add(path)
	}
	_ = filepath.WalkDir(filepath.Join(w.folders.Dir, PromptsDir)+"/", func(path string, entry fs.DirEntry, err error) error {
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
			if event.Name == w.folders.wakeFile() {
				woken()
			}
			if w.matters(event) {
				timer.Reset(settling)
			}
		case <-timer.C:
			w.arm()
			timer.Reset(2 * settling)
			if reload() {
				timer.Reset(rescan)
			}
		}
	}
}

// matters reports whether an event calls for a reload.
func (w *Watcher) matters(event fsnotify.Event) bool {
	name, _ := filepath.Rel(w.folders.Dir, event.Name)
	top, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	return name == EnvFile || (top == ManifestsDir || top == PromptsDir) && !litter.MatchString(filepath.Base(name))
}
