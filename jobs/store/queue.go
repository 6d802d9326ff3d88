package store

import (
	"context"
	"log/slog"
	"sync"
)

// Queue hands tasks to workers.
//
// Deprecated: the engine starts its tasks by itself.
type Queue struct {
	worker  *queueWorker
	working sync.WaitGroup
}

// queueWorker holds a Queue's functions, so that a Queue stays comparable.
type queueWorker struct {
	start func(Task)
	stop  context.CancelFunc
}

// StartQueue calls work for each task added, side by side, until Stop. The
// context given to work ends with ctx.
//
// Deprecated: the engine starts its tasks by itself.
func (db *DB) StartQueue(ctx context.Context, _ *Lead, log *slog.Logger, work func(context.Context, Task)) (*Queue, error) {
	ctx, stop := context.WithCancel(ctx)
	start := func(task Task) {
		defer func() {
			if cause := recover(); cause != nil {
				log.Error("a task panicked", "cause", cause)
			}
		}()
		if ctx.Err() == nil {
			work(ctx, task)
		}
	}
	return &Queue{worker: &queueWorker{start: start, stop: stop}}, nil
}

// Add starts the tasks.
func (q *Queue) Add(_ context.Context, tasks []Task) error {
	for _, task := range tasks {
		q.working.Go(func() { q.worker.start(task) })
	}
	return nil
}

// Stop cancels the work in hand, and waits for it to return.
func (q *Queue) Stop(context.Context) error {
	q.worker.stop()
	q.working.Wait()
	return nil
}
