package jobs

import (
	"context"
)

// Database describes where an engine keeps its state.
type Database struct {
	// Name is "SQLite" or "PostgreSQL".
	Name string
	// Shared says that several processes may serve from it, one leading and the rest standing by.
	Shared bool
}

// Database describes the database that is open.
func (e *Engine) Database() Database { return Database{Name: e.db.Name(), Shared: e.db.Shared()} }

// Running reports whether some process, this one or another, carries out the database's work.
func (e *Engine) Running(ctx context.Context) bool { return e.Serving() || e.db.HasLeader(ctx) }

// Backup writes a consistent copy of the database to a file that must not exist yet. A Server may be running.
func (e *Engine) Backup(ctx context.Context, file string) error { return e.db.Backup(ctx, file) }

// protect keeps the state and the notes from `git clean`, once the workspace is in a repository.
func (e *Engine) protect(ctx context.Context) {
	if e.protected.Load() {
		return
	}
	inGit, err := e.folders.Protect(ctx)
	e.protected.Store(inGit)
	if err != nil {
		e.log.Warn("git clean could delete the database and the notes", "error", err)
	}
}
