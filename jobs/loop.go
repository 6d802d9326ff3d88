package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/scheduler"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// lookAgain is the longest that the loop trusts a timer, since machines sleep and clocks are set.
	lookAgain = 2 * time.Second
	// restPerTask is how long the loop rests for each task that it has just read. Every task that
	// ends wakes it, so with thousands in hand it would otherwise do little but read their list.
	restPerTask = 40 * time.Microsecond
	// fewTasks is how many it can read without a rest.
	fewTasks = 50
)

// pass is what one look at the clock and the database has found.
type pass struct {
	now time.Time
	// next is when to look again.
	next time.Time
	// tasks counts the waiting tasks. settled says that none is due, and none in hand.
	tasks   int
	settled bool
}

// wakeBy has the next pass come no later than t, if that is still ahead.
func (p *pass) wakeBy(t time.Time) {
	if t.After(p.now) && t.Before(p.next) {
		p.next = t
	}
}

// isDue reports whether t has come. If not, the next pass is no later than t.
func (p *pass) isDue(t time.Time) bool {
	p.wakeBy(t)
	return !t.After(p.now)
}

// loop is the one goroutine that decides what starts.
func (s *Server) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var awaitingSettle []chan struct{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		case <-s.kicked:
		case settled := <-s.settling:
			awaitingSettle = append(awaitingSettle, settled)
		}
		p, err := s.pass(ctx)
		s.passes.note(err)
		if err != nil {
			s.backOff(ctx, "the scheduler will try again", err)
			s.kick()
			continue
		}
		if p.settled {
			for _, settled := range awaitingSettle {
				close(settled)
			}
			awaitingSettle = nil
		}
		wait := p.next.Sub(s.Now())
		timer.Reset(wait)
		if p.tasks > fewTasks {
			time.Sleep(min(wait, time.Duration(p.tasks)*restPerTask))
		}
	}
}

// pass records the slots that have come, and starts all that is due.
func (s *Server) pass(ctx context.Context) (pass, error) {
	s.lanes.Reap()
	snapshot, now := s.Snapshot(), s.Now()
	p := pass{now: now, next: now.Add(lookAgain)}
	if err := s.keepTime(ctx, snapshot, &p); err != nil {
		return p, err
	}

	var tasks []store.Task
	var timers []time.Time
	err := s.db.Read(ctx, func(r *store.Reader) {
		tasks = r.Tasks(now, s.leftPosts)
		timers = []time.Time{r.NextExpiry(), r.NextAlertDue(), r.NextAlertWake()}
	})
	if err != nil {
		return p, err
	}
	if s.host.Only == "" && slices.ContainsFunc(timers, func(t time.Time) bool { return !t.IsZero() && p.isDue(t) }) {
		p.next = now
		return p, s.writer.Try(ctx, func(w *store.Tx) {
			upkeep.ExpireNotes(w, snapshot, now)
			alert.RemindOfAll(w, snapshot, now)
			for _, timer := range alert.Timers(w, now) {
				w.AddRun(timer)
			}
		})
	}
	if s.Snapshot() != snapshot { // A task may be of a job that only the new one has.
		p.next = now
		return p, nil
	}

	for _, task := range tasks {
		if s.mayStart(task) && p.isDue(task.Due) {
			s.start(ctx, task, func() error { return s.work(ctx, snapshot, task) })
		}
	}
	s.upkeep.Offer(func(name string, chore upkeep.Chore) bool {
		task := store.Task{Lane: store.Lane{Kind: store.ChoreTask, Name: name}}
		return s.mayStart(task) && s.start(ctx, task, func() error { return s.doChore(ctx, name, chore) })
	})
	p.tasks, p.settled = len(tasks), s.lanes.Idle()
	return p, nil
}

// keepTime follows the manifests, records the slots that have come, and asks for the chores that come round.
func (s *Server) keepTime(ctx context.Context, snapshot *workspace.Snapshot, p *pass) error {
	adopted, err := s.timetable.Follow(ctx, snapshot, p.now)
	if err != nil || s.host.Only != "" {
		return err
	}
	if adopted {
		s.upkeep.WantArchive()
		s.log.Info("loaded", "jobs", len(snapshot.Jobs), "errors", len(snapshot.Problems))
	}
	if s.draining.Load() {
		return nil
	}
	nextSlot, err := s.timetable.Fire(ctx, p.now)
	p.wakeBy(nextSlot)
	s.upkeep.WantRoutine(p.now)
	return err
}

// mayStart reports whether a task is this server's to start now. One that is stopping still delivers posts, and stores its files.
func (s *Server) mayStart(task store.Task) bool {
	switch {
	case task.Kind == store.PostTask, task.Lane == store.Lane{Kind: store.ChoreTask, Name: upkeep.ArchiveChore}:
		return true
	case s.draining.Load():
		return false
	case task.Kind == store.RunTask:
		return (s.host.Only == "" || task.Name == s.host.Only) && !s.timetable.Holds(task.Name)
	}
	return s.host.Only == "" || task.Kind == store.ChoreTask
}

// start runs a task in its lane, if that is free. A task's row waits until its end is stored, so one that fails here is started again.
func (s *Server) start(ctx context.Context, task store.Task, work func() error) bool {
	return s.lanes.Start(task, func() {
		defer func() {
			if cause := recover(); cause != nil {
				s.backOff(ctx, "a task panicked", fmt.Errorf("%v\n%s", cause, debug.Stack()), "kind", task.Kind, "lane", task.Name)
			}
		}()
		if err := work(); err != nil {
			s.backOff(ctx, "a task will be tried again", err, "kind", task.Kind, "lane", task.Name)
		}
	}, s.kick)
}

func (s *Server) work(ctx context.Context, snapshot *workspace.Snapshot, task store.Task) error {
	switch task.Kind {
	case store.RunTask:
		return s.runner.CarryOut(ctx, snapshot, task.ID)
	case store.TurnTask:
		session, err := s.desk.Answer(ctx, task.ID)
		if session != "" {
			s.upkeep.AfterChat(session)
		}
		return err
	default:
		return s.outbox.Deliver(ctx, task.ID)
	}
}

// doChore does not try again: the next occasion for the chore will.
func (s *Server) doChore(ctx context.Context, name string, chore upkeep.Chore) error {
	if err := chore(ctx); err != nil && ctx.Err() == nil {
		s.log.Warn("a chore is left for later", "chore", name, "error", err)
	}
	return nil
}

// backOff logs an error and waits a moment, unless the error says that this process no longer leads.
func (s *Server) backOff(ctx context.Context, what string, err error, about ...any) {
	if errors.Is(err, store.ErrNotLeader) {
		s.lose()
	} else if ctx.Err() == nil {
		s.log.Error(what, append(about, "error", err)...)
		store.Backoff(ctx)
	}
}

// NextSlots returns up to n of a job's coming slots, in its zone. The first is in the past if it is overdue.
func NextSlots(job *workspace.Job, state store.JobState, now time.Time, n int) []time.Time {
	return scheduler.NextSlots(job, state, now, n)
}
