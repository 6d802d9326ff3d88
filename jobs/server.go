package jobs

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/jobs/internal/chat"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/internal/scheduler"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// drainTime is how long work in hand may go on after Stop. Service managers wait at least 20 seconds.
const drainTime = 15 * time.Second

// Host is what a Server needs of the program around it. Only Messenger is required.
// If that is also a post.Updater, posts can be updated, and if a post.Channels, channels can be read.
type Host struct {
	Messenger post.Messenger
	// Working shows that a message is being answered, until done is called.
	Working func(ctx context.Context, channel, ts string) (done func())
	// OwnerTools adds tools to a turn in an owner's DM.
	OwnerTools func(OwnerTurn) []Tool
	// ThreadTools adds tools to an owner's turn in a channel, in the thread of a job's post. Others read along there.
	ThreadTools func(turn OwnerTurn, job string) []Tool
	// Download fetches a file that a person sent, and fails on one of more than limit bytes.
	Download func(ctx context.Context, file store.File, limit int64) ([]byte, error)
	// Authors names who changed each path, where that is known.
	Authors func(ctx context.Context, paths []string) map[string]string
	// Only, if not empty, limits the server to the waiting runs of this job, and to posts.
	Only string
	// LeavesPosts says that the posts which wait already are for another Messenger, and are not to be touched.
	LeavesPosts bool
}

// Server carries out the database's work, as the one process that has the leader lock.
type Server struct {
	*Engine
	host Host
	lead *store.LeaderLock

	writer    *store.Writer
	lanes     *scheduler.Lanes
	timetable *scheduler.Timetable
	upkeep    *upkeep.Upkeep
	desk      *chat.Desk
	runner    runner.Runner
	outbox    outbox.Outbox

	// leftPosts is the latest post that Host.LeavesPosts is about, or 0.
	leftPosts int64
	kicked    chan struct{}
	settling  chan chan struct{}
	// draining says that Stop has been called.
	draining atomic.Bool
	// lost ends when the leader lock is gone.
	lost     context.Context
	lose     context.CancelFunc
	end      context.CancelFunc
	routines sync.WaitGroup
	passes   passes
}

// Start takes the leader lock, or returns store.ErrTaken, and starts to work. It resumes whatever an earlier leader left.
func (e *Engine) Start(ctx context.Context, host Host) (*Server, error) {
	lead, err := e.db.LockLeader(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{Engine: e, host: host, lead: lead, kicked: make(chan struct{}, 1), settling: make(chan chan struct{})}
	if host.LeavesPosts {
		if s.leftPosts, err = Read(ctx, e, (*store.Reader).LatestPost); err != nil {
			lead.Release()
			return nil, err
		}
	}
	s.lost, s.lose = context.WithCancel(context.WithoutCancel(ctx))
	ctx, s.end = context.WithCancel(s.lost)
	s.assemble()
	s.passes.note(nil)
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

// assemble makes the parts that do the work.
func (s *Server) assemble() {
	s.writer = &store.Writer{DB: s.db, LostLock: s.lose, Trouble: s.tellOfDatabase}
	s.lanes = &scheduler.Lanes{}
	s.timetable = &scheduler.Timetable{Writer: s.writer, Lanes: s.lanes, RenamesOnly: s.host.Only != ""}
	s.upkeep = &upkeep.Upkeep{Writer: s.writer, Meter: s.services.Meter, Snapshot: s.Snapshot, Now: s.Now, Log: s.log, Authors: s.host.Authors}
	s.outbox = outbox.Outbox{DB: s.db, Messenger: s.host.Messenger, Web: s.services.Web, Snapshot: s.Snapshot, Now: s.Now, Log: s.log}
	s.desk = &chat.Desk{
		Services: s.services, Writer: s.writer, Snapshot: s.Snapshot, Wake: s.kick,
		Host: chat.Host{Working: s.host.Working, Download: s.host.Download, Tools: s.hostTools},
	}
	s.runner = runner.Runner{Services: s.services, Writer: s.writer, Spoke: s.upkeep.AfterRun, Kept: s.upkeep.AfterInput}
	s.runner.Witness, _ = s.host.Messenger.(post.Witness)
}

// Lost is closed once the leader lock has passed to another process, or the database has dropped it. The Server must then be stopped.
func (s *Server) Lost() <-chan struct{} { return s.lost.Done() }

// Stop starts no new run or turn, gives those in hand and their posts a while to finish, and gives up the leader lock.
// What is cut off is resumed by the next Server. When ctx ends, it stops waiting.
func (s *Server) Stop(ctx context.Context) {
	s.draining.Store(true)
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	_ = s.Settle(ctx)
	s.end()
	s.routines.Wait()
	s.lanes.Wait()
	if err := s.Err(); err != nil {
		s.tellDirectly(context.WithoutCancel(ctx), message.Of(err))
	} else if s.host.Only == "" && s.lost.Err() == nil {
		_ = s.timetable.Leave(ctx, s.Now()) // Without it, the time of the last sign of life serves.
	}
	s.server.CompareAndSwap(s, nil)
	s.lose()
	s.lead.Release()
}

// Settle returns once nothing is due and nothing is in hand.
func (s *Server) Settle(ctx context.Context) error {
	settled := make(chan struct{})
	select {
	case s.settling <- settled:
	case <-s.lost.Done():
	case <-ctx.Done():
	}
	select {
	case <-settled:
		return nil
	case <-s.lost.Done():
		return store.ErrNotLeader
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Server) kick() {
	select {
	case s.kicked <- struct{}{}:
	default:
	}
}
