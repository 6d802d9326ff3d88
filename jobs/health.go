package jobs

import (
	"errors"
	"sync"
	"time"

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
