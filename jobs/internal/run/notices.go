package run

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// sharedNotice is how long one notice covers other jobs that fail for the same cause, and further events that are dropped.
	sharedNotice = 6 * time.Hour
	// occasionalMemory is how long an occasional warning counts as heard.
	occasionalMemory = 32 * 24 * time.Hour
)

// notifier tells a job's owner what they must know of a result, each thing once.
type notifier committer

func (n notifier) tell(notice message.Message, buttons ...post.Button) {
	outbox.Tell(n.w, n.Snapshot, n.Job.Owner, notice, n.now, buttons...)
}

// health returns the job's progress with this run's failure counted. It tells the
// owner once of a failing job, of its recovery, and of a budget that stops it.
func (n notifier) health() store.Progress {
	progress, result := n.Past.Progress, n.result
	switch {
	case result.Outcome == record.Skipped:
		outbox.TellOfBudget(n.w, n.Snapshot, result.Err, n.Job.Owner, message.New("notice.jobSkipped", "job", n.Job.ID), n.now)
	case result.Outcome == record.Failed:
		if progress.Announced && progress.FailedAt != result.Reason && n.Record.Trigger.IsEvent() && result.ByContent() {
			TellOfDroppedEvent(n.w, n.Snapshot, n.Job, result.Verdict, n.now) // The owner has heard of another cause.
		}
		progress.Failures++
		progress.FailedAt = result.Reason
		// One failure of a job that will soon look again is not worth a notice. An event does not come again.
		looksAgainSoon := n.Job.Schedule != nil && n.Job.Schedule.Frequent() && result.Reason != record.Interrupted && !n.Record.Trigger.IsEvent()
		if progress.Failures > 1 || !looksAgainSoon {
			progress.Alarm, progress.Announced = n.tellOfFailure()
			if !progress.ToldChannel {
				progress.ToldChannel = n.tellChannel(message.New("notice.failedInPublic", "job", n.Job.ID))
			}
		}
	case result.gate.ending.err != nil:
		// A beat whose source still fails has gone on only for its queued events.
	// A run that stopped short of what failed before shows no recovery.
	case progress.Failures > 0 && (result.Product.done || progress.FailedAt == record.Source || progress.FailedAt == record.Condition):
		if progress.Announced {
			n.w.Unmark(causeMark(progress.Alarm))
			n.tell(message.New("notice.recovered", "job", n.Job.ID))
		}
		if progress.ToldChannel {
			n.tellChannel(message.New("notice.recovered", "job", n.Job.ID))
		}
		progress.Failures, progress.FailedAt, progress.Alarm, progress.Announced, progress.ToldChannel = 0, "", "", false, false
	}
	return progress
}

// tellChannel posts to delivery.failuresTo, and reports whether the job has one.
func (n notifier) tellChannel(notice message.Message) bool {
	to := n.Job.Spec.Delivery.FailuresTo
	if to != "" {
		n.w.AddPost(store.Post{Kind: store.JobPost, Job: n.Job.ID, Owner: n.Job.Owner, Target: to, Text: n.Snapshot.Say(notice), CreatedAt: n.now})
	}
	return to != ""
}

// answerPress tells whoever has pressed a button how its job went, if that has no post to show for it. Others read along, so it gives no detail.
func (n notifier) answerPress() {
	if p := n.result.address.post; n.Record.Trigger != record.ByAction || p != nil && p.Kind == store.JobPost {
		return
	}
	outcome := message.New("notice.actionDone", "job", n.Job.ID)
	if n.result.Err != nil {
		outcome = message.New("notice.failedInPublic", "job", n.Job.ID)
	} else if !n.result.Product.done {
		outcome = message.New("notice.actionNotRun", "job", n.Job.ID)
	}
	p := store.Post{Kind: store.JobPost, Job: n.Job.ID, Owner: n.Job.Owner, Text: n.Snapshot.Say(outcome), CreatedAt: n.now}
	p.Target, p.Thread = threadOf(n.Run)
	n.w.AddPost(p)
}

// tellOfFailure sends a notice, unless the owner has had one from this job, or from another
// with the same cause. It returns the key of that cause's mark, and whether this job's was the notice.
func (n notifier) tellOfFailure() (key string, announced bool) {
	before := n.Past.Progress
	if cause := sharedCause(n.result); !cause.IsZero() {
		identity, _ := json.Marshal(cause) // A message always encodes.
		key = fmt.Sprintf("%s:%.8x", n.Job.Owner, sha256.Sum256(identity))
	}
	// Another job's notice covers this one until that job recovers and removes the mark, even once the mark has expired.
	covered := before.Alarm == key && !n.w.MarkedUntil(causeMark(key)).IsZero()
	if before.Announced || covered {
		return before.Alarm, before.Announced
	}
	notice := message.New("notice.failed", "job", n.Job.ID, "explanation", n.result.Detail.Message)
	if key != "" {
		if !n.w.Mark(causeMark(key), n.now, n.now.Add(sharedNotice)) {
			return key, false
		}
		notice = message.New("notice.failedWithOthers", "notice", notice)
	}
	n.tell(notice, outbox.SecretButtons(n.Snapshot, n.result.Err)...)
	return key, true
}

func causeMark(key string) store.Mark { return store.Mark{Kind: store.CauseMark, Key: key} }

// sharedCause returns the cause of the failure if other jobs can have the same, and is otherwise zero.
func sharedCause(result Result) message.Message {
	f := fault.Of(result.Err)
	cause := f.Cause
	if f.Retryable || f.Shared {
		return cause
	}
	for _, look := range result.Seen {
		if look.Request != nil && errors.Is(result.Err, look.Err) {
			return message.List(cause, message.Quote(look.Request.URL))
		}
	}
	return message.Message{}
}

// tellOfWarnings sends one notice of the warnings that the owner has not heard, and returns the next value of Progress.Warned.
func (n notifier) tellOfWarnings() map[string]time.Time {
	before := n.Past.Progress.Warned
	// A run that could not read a source does not show that any warning has gone.
	sawAll := !slices.ContainsFunc(n.result.Seen, func(look *source.Assessed) bool { return look.Err != nil })
	heard := map[string]time.Time{}
	for key, until := range before {
		if until.After(n.now) || !sawAll {
			heard[key] = until
		}
	}
	var fresh []message.Message
	for _, warning := range n.result.Warnings {
		if _, told := before[warning.Key]; !told {
			fresh = append(fresh, warning.Message)
		}
		heard[warning.Key] = time.Time{}
		if warning.Occasional {
			heard[warning.Key] = n.now.UTC().Add(occasionalMemory).Truncate(24 * time.Hour)
		}
	}
	if len(fresh) > 0 {
		n.tell(message.New("notice.warning", "job", n.Job.ID, "warnings", outbox.Listed(fresh)))
	}
	if len(heard) == 0 {
		return nil
	}
	return heard
}

func (n notifier) tellOfDeadLetters(look *source.Assessed, items []source.Item) {
	if len(items) == 0 {
		return
	}
	lines := make([]message.Message, len(items))
	for i, item := range items {
		lines[i] = message.Quote("- " + item.Sample())
	}
	n.tell(message.New("notice.itemsSetAside", "times", source.MaxRejections, "source", look.Name, "job", n.Job.ID, "items", outbox.Listed(lines)))
}

// tellOfSourceLost is onError = "warn": one notice for each time that the source stops working.
func (n notifier) tellOfSourceLost(look *source.Assessed) {
	mark := store.Mark{Kind: store.SourceLostMark, Job: n.Job.ID, Key: look.Name}
	switch {
	case look.Spec.OnError != manifest.Warn, look.Look.Lacks != "", n.Offline:
	case look.Err == nil:
		n.w.Unmark(mark)
	case n.w.Mark(mark, n.now, store.Forever()):
		n.tell(message.New("notice.sourceLost", "job", n.Job.ID, "source", look.Name, "error", look.Err), outbox.SecretButtons(n.Snapshot, look.Err)...)
	}
}

// TellOfDroppedEvent tells the owner of an event that will not be run, unless they have lately heard of one for the same reason.
func TellOfDroppedEvent(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, why record.Verdict, now time.Time) {
	if w.Mark(store.Mark{Kind: store.DroppedMark, Job: job.ID, Key: string(why.Reason)}, now, now.Add(sharedNotice)) {
		outbox.Tell(w, snapshot, job.Owner, message.New("notice.eventsDropped", "job", job.ID, "explanation", why.Detail.Message), now)
	}
}
