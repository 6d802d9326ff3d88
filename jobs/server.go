package jobs

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// drainTime is how long work in hand may go on after Stop. Service managers wait at least 20 seconds.
const drainTime = 15 * time.Second

// Host is what a Server needs of the program around it. Only Messenger is required.
type Host struct {
	Messenger post.Messenger
	// Working shows that a message is being answered, until done is called.
	Working func(ctx context.Context, channel, ts string) (done func())
	// OwnerTools adds tools to a turn in an owner's DM.
	OwnerTools func(OwnerTurn) []Tool
	// Authors names who changed each path, where that is known.
	Authors func(ctx context.Context, paths []string) map[string]string
	// Only, if not empty, limits the server to the waiting runs of this job, and to posts.
	Only string
}

// Server carries out the database's work, as the one process that has the lead.
type Server struct {
	*Engine
	host  Host
	lead  *store.Lead
	queue *store.Queue
	lanes lanes
	asks  asks

	kicked   chan struct{}
	settling chan chan struct{}
	// lost ends when the lead is gone.
	lost     context.Context
	lose     context.CancelFunc
	end      context.CancelFunc
	routines sync.WaitGroup
	health   health

	// These belong to the loop, but for archived, which belongs to its chore.
	scheduler
	archived *workspace.Snapshot
}

// Start takes the lead, or returns store.ErrTaken, and starts to work. It resumes whatever an earlier leader left.
func (e *Engine) Start(ctx context.Context, host Host) (*Server, error) {
	lead, err := e.db.TakeLead(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{Engine: e, host: host, lead: lead, kicked: make(chan struct{}, 1), settling: make(chan chan struct{})}
	s.lanes.init()
	s.health.passed(nil)
	s.lost, s.lose = context.WithCancel(context.WithoutCancel(ctx))
	ctx, s.end = context.WithCancel(s.lost)
	// River logs each fault that the engine also meets, and reports itself.
	if s.queue, err = e.db.StartQueue(ctx, lead, slog.New(slog.DiscardHandler), s.work); err != nil {
		s.lose()
		lead.Release()
		return nil, err
	}
	e.server.Store(s)
	s.routines.Go(func() { s.loop(ctx) })
	s.routines.Go(func() {
		select {
		case <-lead.Lost:
			s.lose()
		case <-ctx.Done():
		}
	})
	return s, nil
}

// Lost is closed once the lead has passed to another process, or the database has dropped it. The Server must then be stopped.
func (s *Server) Lost() <-chan struct{} { return s.lost.Done() }

// Stop starts no new run or turn, gives those in hand and their posts a while to finish, and gives up the lead.
// What is cut off is resumed by the next Server. When ctx ends, it stops waiting.
func (s *Server) Stop(ctx context.Context) {
	s.lanes.drain()
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	_ = s.Settle(ctx)
	s.end()
	s.routines.Wait()
	_ = s.queue.Stop(context.WithoutCancel(ctx)) // fails only with its context
	s.server.CompareAndSwap(s, nil)
	s.lose()
	s.lead.Release()
}

// Settle returns once nothing is due and nothing is in hand.
func (s *Server) Settle(ctx context.Context) error {
	settled := make(chan struct{})
	for request := s.settling; ; request = nil {
		select {
		case request <- settled:
		case <-settled:
			return nil
		case <-s.lost.Done():
			return store.ErrDeposed
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Server) kick() {
	select {
	case s.kicked <- struct{}{}:
	default:
	}
}
