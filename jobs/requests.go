package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// ErrBacklog says that a job has as many runs waiting as it may have.
var ErrBacklog = fmt.Errorf("%d runs of this job are waiting already: try again later", run.MaxWaiting)

// RunNow queues a run by hand, which ignores the job's hours and any pause, and returns its id. force passes `when`.
func (e *Engine) RunNow(ctx context.Context, job *workspace.Job, force bool) (int64, error) {
	rec := run.Waiting(job.ID, record.ByHand, e.Now())
	rec.Forced = force
	return e.enqueue(ctx, rec)
}

// Hook queues a run with a webhook's body, which is JSON or any text, and returns its id.
func (e *Engine) Hook(ctx context.Context, job *workspace.Job, body string) (int64, error) {
	rec := run.Waiting(job.ID, record.ByWebhook, e.Now())
	rec.Event = e.eventOf(body)
	return e.enqueue(ctx, rec)
}

// eventOf returns a body as JSON, less secrets.
func (e *Engine) eventOf(body string) string {
	if body = e.Snapshot().Env.Hide(body); json.Valid([]byte(body)) {
		return body
	}
	quoted, _ := json.Marshal(body) // any string can be
	return string(quoted)
}

func (e *Engine) enqueue(ctx context.Context, rec store.Run) (id int64, err error) {
	err = e.Change(ctx, func(w *store.Tx) {
		if w.CountWaitingRuns(rec.Job) < run.MaxWaiting {
			id = w.AddRun(rec)
		}
	})
	if err == nil && id == 0 {
		err = ErrBacklog
	}
	return id, err
}

// Await waits for a run to finish, and for a first try at its post.
func (e *Engine) Await(ctx context.Context, id int64) (record.Run, error) {
	// postPatience is for a post that waits behind others.
	const poll, postPatience = 10 * time.Millisecond, 15 * time.Second
	for lastWaiting := time.Now(); ; {
		var rec store.Run
		var p store.Post
		var found bool
		err := e.db.Read(ctx, func(r *store.Reader) {
			if rec, found = r.Run(id); rec.Post != 0 {
				p, _ = r.Post(rec.Post)
			}
		})
		switch sending := rec.Outcome == record.Pending && rec.Reason == record.Delivery; {
		case err != nil:
			return rec.Run, err
		case !found:
			return rec.Run, errors.New("the run's record is gone: raise retention")
		case rec.Waiting:
			lastWaiting = time.Now()
		case sending && p.Problem != "":
			rec.Detail = "the post waits in the outbox: " + p.Problem
			return rec.Run, nil
		case !sending || time.Since(lastWaiting) > postPatience:
			return rec.Run, nil
		}
		select {
		case <-ctx.Done():
			return rec.Run, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// Notify sends the first owner a notice, in their language. A failure is logged.
func (e *Engine) Notify(ctx context.Context, notice message.Message) {
	e.Tell(ctx, e.Snapshot().Say(notice))
}

// Tell sends the first owner a notice. A failure is logged.
func (e *Engine) Tell(ctx context.Context, text string) {
	snapshot := e.Snapshot()
	if err := e.Change(ctx, func(w *store.Tx) { outbox.Notify(w, snapshot.Settings.FirstOwner(), snapshot.Env.Hide(text), e.Now()) }); err != nil {
		e.log.Error("the owner could not be told", "notice", text, "error", err)
	}
}
