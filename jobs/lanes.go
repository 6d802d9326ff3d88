package jobs

import (
	"context"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/store"
)

// offerAgain is how long a task may lie in the queue unstarted before it is taken for lost.
const offerAgain = 5 * time.Second

// lanes keeps each lane to one task at a time. A lane is freed only by reap, before the
// loop reads the database, so that what the loop then reads is never older than a freed lane's work.
type lanes struct {
	mu       sync.Mutex
	busy     map[store.Lane]*offer
	finished []store.Lane
	chores   map[string]func(context.Context) error
	draining bool
}

type offer struct {
	id      int64
	at      time.Time
	started bool
}

func (l *lanes) init() {
	l.busy, l.chores = map[store.Lane]*offer{}, map[string]func(context.Context) error{}
}

func (l *lanes) reap() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, lane := range l.finished {
		delete(l.busy, lane)
	}
	l.finished = nil
	for lane, o := range l.busy {
		if !o.started && time.Since(o.at) > offerAgain {
			delete(l.busy, lane)
		}
	}
}

// offer returns the tasks, and the chores, whose lanes are free, and takes those lanes. idle says that none is taken.
func (l *lanes) offer(due []store.Task) (tasks []store.Task, idle bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for name := range l.chores {
		due = append(due, store.Task{Lane: store.Lane{Kind: store.ChoreTask, Name: name}})
	}
	for _, task := range due {
		if l.busy[task.Lane] == nil && (!l.draining || task.Kind == store.PostTask || task.Name == archiveChore && task.Kind == store.ChoreTask) {
			l.busy[task.Lane], tasks = &offer{id: task.ID, at: time.Now()}, append(tasks, task)
		}
	}
	return tasks, len(l.busy) == 0
}

// claim reports whether a worker may start a task, which the queue may hand over more than once, and gives a chore's work.
func (l *lanes) claim(task store.Task) (chore func(context.Context) error, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o := l.busy[task.Lane]
	if o == nil || o.started || o.id != task.ID {
		return nil, false
	}
	if o.started = true; task.Kind == store.ChoreTask {
		chore = l.chores[task.Name]
		delete(l.chores, task.Name)
	}
	return chore, true
}

func (l *lanes) finish(lane store.Lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.finished = append(l.finished, lane)
}

// inHand returns the id of the run that a job is busy with, or 0.
func (l *lanes) inHand(job string) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	if o := l.busy[store.Lane{Kind: store.RunTask, Name: job}]; o != nil {
		return o.id
	}
	return 0
}

// want asks for a chore. One that is asked for while it runs is done once more.
func (l *lanes) want(name string, chore func(context.Context) error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.chores[name] = chore
}

func (l *lanes) drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.draining = true
}

func (l *lanes) drained() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.draining
}
