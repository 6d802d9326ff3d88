package run

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// sharedAlarm is how long one notice covers other jobs that fail for the same cause.
const sharedAlarm = 6 * time.Hour

// Interrupt stands in for Observe and Evaluate when an earlier attempt was cut off and must not be repeated.
func (r *Run) Interrupt(cause, cure string) {
	r.Err = &fault.Error{Cause: cause, Cure: cure}
	r.Verdict = record.Failed.Because(record.Interrupted, r.Err.Error())
}

// commitHealth counts failures, and tells the owner once of a failing job, of its recovery, and of a budget that stops it.
func (r *Run) commitHealth(w *store.Tx, progress *store.Progress, now time.Time) {
	switch {
	case r.Outcome == record.Skipped:
		TellOfBudget(w, r.Err, r.Job.Owner, "**"+r.Job.ID+"** was skipped", now)
	case r.Outcome == record.Failed:
		progress.Failures, progress.FailedAt = progress.Failures+1, r.Reason
		if progress.Failures > 1 || r.Job.Schedule == nil || !r.Job.Schedule.Frequent() || r.Reason == record.Interrupted {
			r.raiseAlarm(w, progress, now)
		}
	// A run that stopped short of what failed before shows no recovery.
	case progress.Failures > 0 && (r.Succeeded || progress.FailedAt == record.Source || progress.FailedAt == record.Condition):
		if progress.Announced {
			w.Unmark(progress.Alarm)
			r.notify(w, now, "**%s** has recovered, and works again.", r.Job.ID)
		}
		progress.Failures, progress.FailedAt, progress.Alarm, progress.Announced = 0, "", "", false
	}
}

func (r *Run) raiseAlarm(w *store.Tx, progress *store.Progress, now time.Time) {
	var alarm, others string
	if cause := r.sharedCause(); cause != "" {
		alarm = fmt.Sprintf("failing:%s:%.8x", r.Job.Owner, sha256.Sum256([]byte(cause)))
		others = " Other jobs that fail for this cause get no notice of their own."
	}
	// Another job's notice, however old, covers this one until that job recovers.
	if progress.Announced || progress.Alarm == alarm && w.Marked(alarm, time.Unix(0, 0)) {
		return
	}
	if progress.Alarm, progress.Announced = alarm, alarm == "" || w.Mark(alarm, now, now.Add(sharedAlarm)); progress.Announced {
		r.notify(w, now, "**%s** failed: %s\n\nYou will hear when it works again.%s", r.Job.ID, r.Detail, others)
	}
}

// sharedCause names the cause of the failure if other jobs can have the same, and is otherwise empty.
func (r *Run) sharedCause() string {
	f := fault.Of(r.Err)
	if f.Passing || f.Shared || r.Reason == record.Model && !r.stumbled {
		return f.Cause
	}
	for _, reading := range r.Readings {
		if reading.Spec.URL != "" && errors.Is(r.Err, reading.Err) {
			return f.Cause + " at " + reading.Spec.URL
		}
	}
	return ""
}

// TellOfBudget tells the owner, once a day for each budget, that it has stopped some work. Any other error is ignored.
func TellOfBudget(w *store.Tx, err error, owner, what string, now time.Time) {
	over, ok := errors.AsType[*meter.OverBudget](err)
	if ok && w.Mark(fmt.Sprintf("budget:%s:%s:%s:%s", over.Day, owner, over.Key, over.Job), now, now.Add(48*time.Hour)) {
		outbox.Notify(w, owner, fmt.Sprintf("%s: %v. Your own chat is not limited, and `/vigil usage` shows where it went.", what, over), now)
	}
}
