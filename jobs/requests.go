package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// These say why a run was not queued.
var (
	ErrBacklog     = runner.ErrBacklog
	ErrRedelivered = runner.ErrRedelivered
)

// RunNow queues a run by hand, which ignores the job's hours and any pause, and returns its id. force passes `when`.
func (e *Engine) RunNow(ctx context.Context, job *workspace.Job, by string, force bool) (int64, error) {
	return e.queue(ctx, func(w *store.Tx) (int64, error) { return runner.QueueByHand(w, job, force, by, e.Now()) })
}

// Hook queues a run with a webhook's body, which is JSON or any text, and returns its id. Without an
// error, the event is stored for whichever process leads. A process that has lost the leader lock
// stores nothing, and returns store.ErrNotLeader. If the job has accepted this delivery's id in the
// last seven days, it returns ErrRedelivered. An empty id is always new.
func (e *Engine) Hook(ctx context.Context, job *workspace.Job, body, delivery string) (int64, error) {
	if s := e.server.Load(); s != nil {
		select {
		case <-s.Lost():
			return 0, store.ErrNotLeader
		default:
		}
	}
	event := runner.EventOf(e.Snapshot(), body)
	return e.queue(ctx, func(w *store.Tx) (int64, error) { return runner.QueueWebhook(w, job, event, delivery, e.Now()) })
}

func (e *Engine) queue(ctx context.Context, add func(*store.Tx) (int64, error)) (id int64, refusal error) {
	if err := e.Change(ctx, func(w *store.Tx) { id, refusal = add(w) }); err != nil {
		return 0, err
	}
	return id, refusal
}

// Await waits for a run to finish, and for a first try at its post.
func (e *Engine) Await(ctx context.Context, id int64) (record.Run, error) {
	// postTimeout is for a post that waits behind others.
	const poll, postTimeout = 10 * time.Millisecond, 15 * time.Second
	for lastWaiting := time.Now(); ; {
		var rec store.Run
		var p store.Post
		var found bool
		err := e.db.Read(ctx, func(r *store.Reader) {
			rec, found = r.Run(id)
			if rec.Post != 0 {
				p, _ = r.Post(rec.Post)
			}
		})
		sending := rec.Outcome == record.Pending && rec.Reason == record.Delivery
		switch {
		case err != nil:
			return rec.Run, err
		case !found:
			return rec.Run, message.Error("request.recordGone")
		case rec.Waiting:
			lastWaiting = time.Now()
		case sending && !p.Failure.IsZero():
			rec.Verdict = record.Pending.For(record.Delivery, message.New("request.postWaits", "problem", p.Failure))
			return rec.Run, nil
		case !sending || time.Since(lastWaiting) > postTimeout:
			return rec.Run, nil
		}
		select {
		case <-ctx.Done():
			return rec.Run, ctx.Err()
		case <-time.After(poll):
		}
	}
}
