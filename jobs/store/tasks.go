package store

import "time"

// TaskKind is a sort of work.
type TaskKind string

// The kinds of task.
const (
	RunTask   TaskKind = "run"
	TurnTask  TaskKind = "turn"
	PostTask  TaskKind = "post"
	ChoreTask TaskKind = "chore"
)

// Task points to work to be done. The row that it points to is the truth: the
// task is found again for as long as that row waits.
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

// Tasks returns the next tasks of each lane, due or not. A job has up to three: a run by hand, which comes first,
// a slot and an event. So an event that waits for another try holds up later events, and nothing else.
// Posts up to the id afterPost are left out.
func (r *Reader) Tasks(now time.Time, afterPost int64) []Task {
	return list(r, func(t *Task) []any { return []any{&t.Kind, &t.Name, &t.ID, millis{&t.Due}} }, `
		SELECT 'run', job, id, due_at FROM (
			SELECT job, id, due_at FROM runs WHERE id IN (
				SELECT MIN(id) FROM runs WHERE due_at IS NOT NULL GROUP BY job, started_by = 'manual', started_by = 'schedule')
			ORDER BY started_by <> 'manual', id LIMIT 1000000000) AS next_runs
		UNION ALL SELECT 'post', target, id, due_at FROM posts WHERE id IN (
			SELECT MIN(id) FROM posts WHERE due_at IS NOT NULL AND (NOT held OR due_at <= $1) AND id > $2 GROUP BY target)
		UNION ALL SELECT 'turn', session, id, due_at FROM (
			SELECT session, id, due_at, ROW_NUMBER() OVER (PARTITION BY session ORDER BY ts, id) AS place
			FROM turns WHERE due_at IS NOT NULL) AS waiting WHERE place = 1`, now, afterPost)
}

// EndWaits makes every run, turn and post that waits for another try due at once.
func (w *Tx) EndWaits() {
	w.exec(`UPDATE runs SET due_at = 0 WHERE due_at IS NOT NULL`)
	w.ReleaseTurns()
	w.exec(`UPDATE posts SET due_at = 0 WHERE due_at IS NOT NULL AND NOT held`)
}
