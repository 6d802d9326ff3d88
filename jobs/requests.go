package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// ErrBacklog says that a job has as many runs waiting as it may have.
var ErrBacklog = message.Error("request.backlog", "count", run.MaxWaiting)

// ErrRedelivered says that a webhook's delivery has started a run already.
var ErrRedelivered = errors.New("this delivery was accepted before")

// deliveriesKept is how long a delivery's id is known. GitHub can send one again for three days.
const deliveriesKept = 7 * 24 * time.Hour

// RunNow queues a run by hand, which ignores the job's hours and any pause, and returns its id. force passes `when`.
func (e *Engine) RunNow(ctx context.Context, job *workspace.Job, force bool) (int64, error) {
	rec := run.Waiting(job.ID, record.ByHand, e.Now())
	rec.Forced = force
	return e.enqueue(ctx, rec, store.Mark{})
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
	rec := run.Waiting(job.ID, record.ByWebhook, e.Now())
	rec.Event = e.eventOf(body)
	var mark store.Mark
	if delivery != "" {
		// The sender chooses the id, so it may be of any length and hold any bytes.
		mark = store.Mark{Kind: store.DeliveryMark, Job: job.ID, Key: fmt.Sprintf("%x", sha256.Sum256([]byte(delivery)))}
	}
	return e.enqueue(ctx, rec, mark)
}

// eventOf returns a body as JSON, less secrets.
func (e *Engine) eventOf(body string) string {
	body = e.Snapshot().Env.Redact(body)
	if json.Valid([]byte(body)) {
		return body
	}
	quoted, _ := json.Marshal(body) // Any string can be encoded.
	return string(quoted)
}

// enqueue stores a waiting run together with its mark, if it has one. A run that is refused leaves no mark.
func (e *Engine) enqueue(ctx context.Context, rec store.Run, mark store.Mark) (int64, error) {
	now := e.Now()
	var id int64
	var refusal error
	err := e.Change(ctx, func(w *store.Tx) {
		switch {
		case mark.Kind != "" && w.Marked(mark, now):
			refusal = ErrRedelivered
		case w.CountWaitingRuns(rec.Job) >= run.MaxWaiting:
			refusal = ErrBacklog
		default:
			id = w.AddRun(rec)
			if mark.Kind != "" {
				w.Mark(mark, now, now.Add(deliveriesKept))
			}
		}
	})
	if err != nil {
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
