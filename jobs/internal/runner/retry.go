package runner

import (
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/scheduler"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// A run that meets a retryable fault is tried again after 3 s, 9 s, 27 s, 81 s and 4 minutes.
	firstBackoff, maxRetries = 3 * time.Second, 5
	// An event does not come again, so it is tried further, at most maxBackoff apart, until it is eventLife old.
	maxBackoff, eventLife = 15 * time.Minute, 24 * time.Hour
)

// retry says what follows a run's failure.
type retry struct {
	// at is when to try again, or zero if the run is finished.
	at time.Time
	// lasting says that an event's failure is past a quick retry, so that the owner must hear of it.
	lasting bool
}

// retryOf decides whether a run is tried again. paid says that this attempt has cost tokens.
func retryOf(db *store.Reader, r *run.Run, result run.Result, paid bool, now time.Time) retry {
	rec := r.Record
	if result.Err == nil || rec.Effects || rec.Trigger.IsByPerson() || result.Reason == record.Interrupted {
		return retry{}
	}
	failure := fault.Of(result.Err)
	at := now.Add(max(backoff(rec.Retries), failure.RetryAfter))
	quick := failure.Retryable && rec.Retries < maxRetries
	if rec.Trigger != record.BySchedule {
		// A model that answers, and answers wrongly, would be paid for the same at each try.
		byContent := result.ByContent() || paid && !failure.Retryable && !failure.Shared && result.Outcome == record.Failed
		switch end := rec.ScheduledAt.Add(eventLife); {
		case byContent:
			return retry{}
		case !now.Before(end):
			return retry{lasting: true}
		case at.After(end):
			at = end
		}
		return retry{at: at, lasting: !quick || failure.RetryAfter > maxBackoff}
	}
	if next := scheduler.NextSlots(r.Job, db.Job(r.Job.ID), now, 1); !quick || len(next) > 0 && !at.Before(next[0]) {
		return retry{} // The next slot is its next try.
	}
	return retry{at: at}
}

func backoff(retries int) time.Duration {
	wait := firstBackoff
	for range retries {
		wait = min(3*wait, maxBackoff)
	}
	return wait
}
