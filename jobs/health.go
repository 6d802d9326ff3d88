package jobs

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// stallTime is how long the loop may go without a good pass and count as healthy.
const stallTime = 30 * time.Second

// Health returns what keeps the server from working, or nil.
func (s *Server) Health() error {
	switch {
	case s.lost.Err() != nil:
		return store.ErrNotLeader
	case s.writer.Troubled():
		return errors.New("the database refuses writes")
	}
	return s.passes.check()
}

// passes is when the loop last made a good pass, and what has gone wrong since.
type passes struct {
	mu      sync.Mutex
	good    time.Time
	problem error
}

func (p *passes) note(err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.problem = err
	if err == nil {
		p.good = time.Now()
	}
}

func (p *passes) check() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.good) > stallTime {
		return errors.Join(errors.New("the scheduler has stalled"), p.problem)
	}
	return nil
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
