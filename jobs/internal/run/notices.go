package run

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// sharedNotice is how long one notice covers other jobs that fail for the same cause.
const sharedNotice = 6 * time.Hour

func (r *Run) tell(w *store.Tx, notice message.Message, now time.Time, buttons ...post.Button) {
	outbox.Tell(w, r.Snapshot, r.Job.Owner, notice, now, buttons...)
}

// commitHealth returns the job's progress with this run's failure counted. It tells the
// owner once of a failing job, of its recovery, and of a budget that stops it.
func (r *Run) commitHealth(w *store.Tx, result Result, now time.Time) store.Progress {
	progress := r.past.progress
	switch {
	case result.Outcome == record.Skipped:
		outbox.TellOfBudget(w, r.Snapshot, result.Err, r.Job.Owner, message.New("notice.jobSkipped", "job", r.Job.ID), now)
	case result.Outcome == record.Failed:
		progress.Failures++
		progress.FailedAt = result.Reason
		// One failure of a job that will soon run again is not worth a notice.
		triesAgainSoon := r.Job.Schedule != nil && r.Job.Schedule.Frequent() && result.Reason != record.Interrupted
		if progress.Failures > 1 || !triesAgainSoon {
			progress.Alarm, progress.Announced = r.tellOfFailure(w, result, now)
		}
	case result.gate.ending.err != nil:
		// A beat whose source still fails has gone on only for its queued events.
	// A run that stopped short of what failed before shows no recovery.
	case progress.Failures > 0 && (result.Product.done || progress.FailedAt == record.Source || progress.FailedAt == record.Condition):
		if progress.Announced {
			w.Unmark(causeMark(progress.Alarm))
			r.tell(w, message.New("notice.recovered", "job", r.Job.ID), now)
		}
		progress.Failures, progress.FailedAt, progress.Alarm, progress.Announced = 0, "", "", false
	}
	return progress
}

// tellOfFailure sends a notice, unless the owner has had one from this job, or from another
// with the same cause. It returns the mark of that cause, and whether this job's was the notice.
func (r *Run) tellOfFailure(w *store.Tx, result Result, now time.Time) (mark string, announced bool) {
	before := r.past.progress
	if cause := sharedCause(result); !cause.IsZero() {
		identity, _ := json.Marshal(cause) // A message always encodes.
		mark = fmt.Sprintf("%s:%.8x", r.Job.Owner, sha256.Sum256(identity))
	}
	// Another job's notice covers this one until that job recovers and removes the mark, even once the mark has expired.
	covered := before.Alarm == mark && !w.MarkedUntil(causeMark(mark)).IsZero()
	if before.Announced || covered {
		return before.Alarm, before.Announced
	}
	notice := message.New("notice.failed", "job", r.Job.ID, "explanation", result.Detail.Message)
	if mark != "" {
		if !w.Mark(causeMark(mark), now, now.Add(sharedNotice)) {
			return mark, false
		}
		notice = message.New("notice.failedWithOthers", "notice", notice)
	}
	r.tell(w, notice, now, outbox.SecretButtons(r.Snapshot, result.Err)...)
	return mark, true
}

// sharedCause returns the cause of the failure if other jobs can have the same, and is otherwise zero.
func sharedCause(result Result) message.Message {
	f := fault.Of(result.Err)
	cause := f.Cause
	if f.Retryable || f.Shared {
		return cause
	}
	for _, reading := range result.Seen {
		if reading.Spec.URL != "" && errors.Is(result.Err, reading.Err) {
			return message.List(cause, message.Quote(reading.Spec.URL))
		}
	}
	return message.Message{}
}

func (r *Run) tellOfDeadLetters(w *store.Tx, reading *source.Assessed, items []source.Item, now time.Time) {
	if len(items) == 0 {
		return
	}
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+item.Sample())
	}
	r.tell(w, message.New("notice.itemsSetAside", "times", source.MaxRejections, "source", reading.Name, "job", r.Job.ID, "items", strings.Join(lines, "\n")), now)
}

// tellOfSourceLost is onError = "warn": one notice for each time that the source stops working.
func (r *Run) tellOfSourceLost(w *store.Tx, reading *source.Assessed, now time.Time) {
	mark := store.Mark{Kind: store.SourceLostMark, Job: r.Job.ID, Key: reading.Name}
	switch {
	case reading.Spec.OnError != manifest.Warn:
	case reading.Err == nil:
		w.Unmark(mark)
	case w.Mark(mark, now, store.Forever()):
		notice := message.New("notice.sourceLost", "job", r.Job.ID, "source", reading.Name, "error", reading.Err)
		r.tell(w, notice, now, outbox.SecretButtons(r.Snapshot, reading.Err)...)
	}
}

func causeMark(key string) store.Mark { return store.Mark{Kind: store.CauseMark, Key: key} }
