package scheduler

import (
	"sync"

	"github.com/vigil/vigil/jobs/store"
)

// Lanes runs tasks side by side, but one at a time in each lane: a job's runs, a session's
// turns, a target's posts. It is safe for concurrent use. The zero value is ready.
type Lanes struct {
	mu sync.Mutex
	// busy holds the id of each taken lane's task.
	busy     map[store.Lane]int64
	finished []store.Lane
	working  sync.WaitGroup
}

// Start runs work in a goroutine of its own, unless the task's lane is taken, and reports
// whether it did. done is called once the lane is ready for Reap.
func (l *Lanes) Start(task store.Task, work, done func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, taken := l.busy[task.Lane]; taken {
		return false
	}
	if l.busy == nil {
		l.busy = map[store.Lane]int64{}
	}
	l.busy[task.Lane] = task.ID
	l.working.Go(func() {
		defer done()
		defer l.finish(task.Lane)
		work()
	})
	return true
}

func (l *Lanes) finish(lane store.Lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished = append(l.finished, lane)
}

// Reap frees the lanes whose tasks have ended. Call it before reading which tasks are
// due: what is read is then never older than a freed lane's work, so no task starts twice.
func (l *Lanes) Reap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lane := range l.finished {
		delete(l.busy, lane)
	}
	l.finished = nil
}

// Running returns the id of the run that a job is busy with, or 0.
func (l *Lanes) Running(job string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.busy[store.Lane{Kind: store.RunTask, Name: job}]
}

// Idle reports whether no lane is taken.
func (l *Lanes) Idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.busy) == 0
}

// Wait returns once every task has ended.
func (l *Lanes) Wait() { l.working.Wait() }
