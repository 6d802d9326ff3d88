package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/store"
)

// lookAgain is the longest that the loop trusts a timer, since machines sleep and clocks are set.
const lookAgain = 2 * time.Second

// loop is the one goroutine that decides what starts.
func (s *Server) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var waiting []chan struct{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-s.kicked:
		case settled := <-s.settling:
			waiting = append(waiting, settled)
		}
		next, idle, err := s.pass(ctx)
		if s.health.passed(err); err != nil {
			if ctx.Err() == nil {
				s.log.Error("the scheduler will try again", "error", err)
			}
			pause(ctx)
			s.kick()
			continue
		}
		if idle {
			for _, settled := range waiting {
				close(settled)
			}
			waiting = nil
		}
		timer.Reset(next.Sub(s.Now()))
	}
}

// pass starts all that is due, and returns when to look again, and whether nothing is in hand.
func (s *Server) pass(ctx context.Context) (next time.Time, idle bool, err error) {
	s.lanes.reap()
	now := s.Now()
	next = now.Add(lookAgain)
	if s.host.Only == "" {
		if err := s.schedule(ctx, now, &next); err != nil {
			return next, false, err
		}
	}
	var tasks, due []store.Task
	var expiry time.Time
	if err := s.db.Read(ctx, func(r *store.Reader) { tasks, expiry = r.Tasks(now), r.NextExpiry() }); err != nil {
		return next, false, err
	}
	if !expiry.IsZero() && s.host.Only == "" && !later(expiry, now, &next) {
		return now, false, s.write(ctx, func(w *store.Tx) { expireNotes(w, now) })
	}
	for _, task := range tasks {
		mine := s.host.Only == "" || task.Kind == store.PostTask || task.Lane == store.Lane{Kind: store.RunTask, Name: s.host.Only}
		if mine && !later(task.Due, now, &next) {
			due = append(due, task)
		}
	}
	due, idle = s.lanes.offer(due)
	if len(due) == 0 { // or it would count as a write that worked
		return next, idle, nil
	}
	if err := s.watched(ctx, func() error { return s.queue.Add(ctx, due) }); err != nil {
		return next, false, fmt.Errorf("queueing work: %w", err)
	}
	return next, idle, nil
}

// later reports whether t is still to come, and if so brings next forward to it.
func later(t, now time.Time, next *time.Time) bool {
	if t.After(now) && t.Before(*next) {
		*next = t
	}
	return t.After(now)
}

// work carries out one task. Its row stays due until that is stored, so a task that fails here is offered again.
func (s *Server) work(ctx context.Context, task store.Task) {
	chore, ok := s.lanes.claim(task)
	if !ok {
		return
	}
	defer s.kick()
	defer s.lanes.finish(task.Lane)
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a task panicked", "kind", task.Kind, "cause", cause, "stack", string(debug.Stack()))
			pause(ctx)
		}
	}()
	var err error
	switch task.Kind {
	case store.RunTask:
		err = s.carryOut(ctx, task.ID)
	case store.TurnTask:
		err = s.answer(ctx, task.ID)
	case store.PostTask:
		err = outbox.Outbox{DB: s.db, Messenger: s.host.Messenger, Web: s.web, Snapshot: s.Snapshot, Now: s.Now, Log: s.log}.Deliver(ctx, task.ID)
	case store.ChoreTask:
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			s.log.Warn("a chore is left for later", "chore", task.Name, "error", err)
		}
	}
	if errors.Is(err, store.ErrDeposed) {
		s.lose()
	} else if err != nil && ctx.Err() == nil {
		s.log.Error("a task will be tried again", "kind", task.Kind, "error", err)
		pause(ctx)
	}
}
