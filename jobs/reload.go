package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// heldTooLong is when the owner hears that edits are not being loaded.
const heldTooLong = 5 * time.Minute

// loadFirst makes the first snapshot. In the middle of a git operation that is of the files as they were last seen.
func (e *Engine) loadFirst(ctx context.Context, origin workspace.Origin) error {
	if !e.folders.Busy().IsZero() && !e.config.OwnFilesOnly {
		var seen map[string]string
		if err := e.db.Read(ctx, func(r *store.Reader) { seen = r.Files() }); err != nil {
			return err
		}
		if len(seen) > 0 {
			origin.Files = workspace.FilesOf(seen)
		}
	}
	return e.load(ctx, origin)
}

// Reload reads the files, and swaps in a new snapshot if they have changed. In the middle of a git operation it refuses.
func (e *Engine) Reload(ctx context.Context) error {
	e.reloading.Lock()
	defer e.reloading.Unlock()
	origin, err := workspace.ReadOrigin(e.config.Dir, e.config.Environ)
	if err != nil || origin.Same(e.Snapshot().Origin) {
		return err
	}
	// What was read counts only if nothing is at work now, and nothing was: then a second reading agrees.
	if busy := e.folders.Busy(); !busy.IsZero() {
		return message.Error("reload.busy", "cause", busy)
	}
	if again, err := workspace.ReadOrigin(e.config.Dir, e.config.Environ); err != nil || !again.Same(origin) {
		return message.Error("reload.busy", "cause", message.New("reload.changing"))
	}
	if err := e.load(ctx, origin); err != nil {
		return err
	}
	if s := e.server.Load(); s != nil {
		s.kick()
	}
	return nil
}

func (e *Engine) load(ctx context.Context, origin workspace.Origin) error {
	var mu sync.Mutex
	var failed error
	snapshot := workspace.Compile(origin, workspace.Past{Snapshot: e.Snapshot(), LastGood: func(path string) (inputs map[string]string) {
		mu.Lock()
		defer mu.Unlock()
		if failed == nil && !e.config.OwnFilesOnly {
			failed = e.db.Read(ctx, func(r *store.Reader) { inputs = r.LastGood(path) })
		}
		return inputs
	}})
	if failed != nil {
		return failed
	}
	e.snapshot.Store(snapshot)
	e.reloaded.Send()
	return nil
}

// Watch reloads the workspace whenever its files change, and passes on other processes' calls to Wake, until ctx ends.
func (e *Engine) Watch(ctx context.Context) error {
	watcher, err := e.folders.NewWatcher()
	if err != nil {
		return err
	}
	var heldSince time.Time
	reload := func() bool {
		e.protect(ctx)
		err := e.Reload(ctx)
		switch {
		case err == nil:
			heldSince = time.Time{}
		case heldSince.IsZero():
			heldSince = e.Now()
			e.log.Info("reloading waits", "reason", err)
		case e.Now().Sub(heldSince) > heldTooLong && e.Serving():
			e.Notify(ctx, message.New("notice.notLoading", "reason", err))
			heldSince = store.Forever()
		}
		return err == nil
	}
	watcher.Run(ctx, reload, func() {
		if s := e.server.Load(); s != nil {
			_ = e.Reload(ctx) // A run by hand is often of a file saved just before. The watcher reports errors.
			s.kick()
		}
	})
	return nil
}
