package store

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
)

// TaskKind is a sort of work. Each has a queue of its own, so that none starves another.
type TaskKind string

// The kinds of task.
const (
	RunTask   TaskKind = "run"
	TurnTask  TaskKind = "turn"
	PostTask  TaskKind = "post"
	ChoreTask TaskKind = "chore"
)

// Task points to work to be done. The row that it points to is the truth: a
// task that is lost is made again, and one that is repeated finds nothing to do.
type Task struct {
	Lane
	ID  int64     `json:"id"`
	Due time.Time `json:"-"`
}

// Lane is a line of tasks that run one at a time: a job's runs, a session's turns, a target's posts.
type Lane struct {
	Kind TaskKind `json:"kind"`
	Name string   `json:"lane"`
}

// Tasks returns the next task of each lane, due or not. Only a run by hand passes one that waits for another try.
func (r *Reader) Tasks(now time.Time) []Task {
	return list(r, func(t *Task) []any { return []any{&t.Kind, &t.Name, &t.ID, millis{&t.Due}} }, `
		SELECT 'run', job, id, due_at FROM runs WHERE id IN (
			SELECT COALESCE(MIN(CASE WHEN started_by = 'manual' THEN id END), MIN(id)) FROM runs WHERE due_at IS NOT NULL GROUP BY job)
		UNION ALL SELECT 'post', target, id, due_at FROM posts WHERE id IN (
			SELECT MIN(id) FROM posts WHERE due_at IS NOT NULL AND (NOT held OR due_at <= $1) GROUP BY target)
		UNION ALL SELECT 'turn', session, id, due_at FROM (
			SELECT session, id, due_at, ROW_NUMBER() OVER (PARTITION BY session ORDER BY ts, id) AS place
			FROM turns WHERE due_at IS NOT NULL) AS waiting WHERE place = 1`, now)
}

// EndWaits makes every run, turn and post that waits for another try due at once.
func (w *Tx) EndWaits() {
	w.exec(`UPDATE runs SET due_at = 0 WHERE due_at IS NOT NULL`)
	w.ReleaseTurns()
	w.exec(`UPDATE posts SET due_at = 0 WHERE due_at IS NOT NULL AND NOT held`)
}

// Queue hands tasks to workers, through River.
type Queue struct {
	client *river.Client[*sql.Tx]
	epoch  int64
}

type taskArgs struct {
	Task Task `json:"task"`
}

func (taskArgs) Kind() string { return "task" }

// inProcess hides a driver's notifications. Only the leader adds tasks, so River
// can wake its workers directly, where on SQLite it would poll 20 times a second.
type inProcess struct{ riverdriver.Driver[*sql.Tx] }

func (inProcess) SupportsListener() bool     { return false }
func (inProcess) SupportsListenNotify() bool { return false }

// StartQueue calls work for each task added, side by side, until Stop. The
// context given to work ends with ctx.
func (db *DB) StartQueue(ctx context.Context, lead *Lead, log *slog.Logger, work func(context.Context, Task)) (*Queue, error) {
	// Tasks that an earlier leader left are made again from their rows.
	if err := db.Write(ctx, func(w *Tx) { w.exec(`DELETE FROM river_job`); w.exec(`DELETE FROM river_queue`) }); err != nil {
		return nil, err
	}
	q := &Queue{epoch: lead.epoch}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[taskArgs]) error {
		work(ctx, job.Args.Task)
		return nil
	}))
	queues := map[string]river.QueueConfig{}
	for _, kind := range []TaskKind{RunTask, TurnTask, PostTask, ChoreTask} {
		queues[q.name(kind)] = river.QueueConfig{MaxWorkers: river.QueueNumWorkersMax}
	}
	var err error
	q.client, err = river.NewClient[*sql.Tx](inProcess{db.schema().river(db.writer)}, &river.Config{
		Workers: workers, Queues: queues, Logger: log,
		FetchCooldown: time.Millisecond, FetchPollInterval: 30 * time.Second,
		// Deadlines and retries are the engine's, and so is the lead.
		JobTimeout: -1, MaxAttempts: 1, LeaderElectionDisabled: true,
	})
	if err != nil {
		return nil, err
	}
	return q, q.client.Start(ctx)
}

// name includes the epoch, so that a deposed leader cannot take its successor's tasks.
func (q *Queue) name(kind TaskKind) string { return fmt.Sprintf("%s-%d", kind, q.epoch) }

// Add starts the tasks.
func (q *Queue) Add(ctx context.Context, tasks []Task) error {
	if len(tasks) == 0 {
		return nil
	}
	jobs := make([]river.InsertManyParams, len(tasks))
	for i, task := range tasks {
		jobs[i] = river.InsertManyParams{Args: taskArgs{task}, InsertOpts: &river.InsertOpts{Queue: q.name(task.Kind)}}
	}
	_, err := q.client.InsertMany(ctx, jobs)
	return err
}

// Stop cancels the work in hand, and waits for it to return.
func (q *Queue) Stop(ctx context.Context) error { return q.client.StopAndCancel(ctx) }
