package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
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

// tellOfDatabase goes around the outbox, which is in the database.
func (s *Server) tellOfDatabase(ctx context.Context, cause error) {
	if s.lost.Err() != nil {
		return
	}
	s.log.Error("the database refuses writes", "error", cause)
	s.tellDirectly(ctx, message.New("notice.cannotWrite", "error", cause))
}

// Err says why the server has ended, if that is for good and not because another process leads.
func (s *Server) Err() error {
	if s.db.Gone() {
		return message.Error("notice.databaseGone", "folder", s.folders.State)
	}
	return nil
}

func (s *Server) tellDirectly(ctx context.Context, notice message.Message) {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	snapshot := s.Snapshot()
	channel, err := s.host.Messenger.Resolve(ctx, snapshot.Settings.FirstOwner())
	if err == nil {
		_, err = s.host.Messenger.Send(ctx, post.Part{Key: "database", Channel: channel, Text: snapshot.Say(notice)})
	}
	if err != nil {
		s.log.Error("the owner could not be told", "error", err)
	}
}
