package runner

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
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

// QueueByHand stores a waiting run that a person has asked for, and returns its id.
func QueueByHand(w *store.Tx, job *workspace.Job, force bool, by string, now time.Time) (int64, error) {
	if w.CountWaitingRuns(job.ID) >= run.MaxWaiting {
		return 0, ErrBacklog
	}
	rec := store.WaitingRun(job.ID, record.ByHand, now)
	rec.Forced, rec.By = force, by
	return w.AddRun(rec), nil
}

// QueueWebhook stores a waiting run for an event, and returns its id. An empty delivery is always new. One that is refused may come again.
func QueueWebhook(w *store.Tx, job *workspace.Job, event, delivery string, now time.Time) (int64, error) {
	// The sender chooses the id, so it may be of any length and hold any bytes.
	mark := store.Mark{Kind: store.DeliveryMark, Job: job.ID, Key: fmt.Sprintf("%x", sha256.Sum256([]byte(delivery)))}
	switch {
	case delivery != "" && w.Marked(mark, now):
		return 0, ErrRedelivered
	case w.CountWaitingRuns(job.ID) >= run.MaxWaiting:
		return 0, ErrBacklog
	case delivery != "":
		w.Mark(mark, now, now.Add(deliveriesKept))
	}
	rec := store.WaitingRun(job.ID, record.ByWebhook, now)
	rec.Event = event
	return w.AddRun(rec), nil
}

// EventOf returns a body, which is JSON or any text, as JSON less secrets.
func EventOf(snapshot *workspace.Snapshot, body string) string {
	body = strings.TrimPrefix(body, "\ufeff")
	if json.Valid([]byte(body)) {
		return string(snapshot.Env.RedactJSON([]byte(body)))
	}
	quoted, _ := json.Marshal(snapshot.Env.Redact(body)) // Any string can be encoded.
	return string(quoted)
}
