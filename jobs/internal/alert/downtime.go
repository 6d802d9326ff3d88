package alert

import (
	"maps"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file keeps the time in which Vigil was stopped or offline out of every alert's wait.

// worthTelling is how long jobs must have been blind for their owners to hear of it.
const worthTelling = 10 * time.Minute

// Watches reports whether a job is on, and has an alert.
func Watches(job *workspace.Job) bool { return job.Spec.Enabled && job.Spec.Alert != nil }

// SkipDowntime takes a time in which Vigil was not running out of every alert's wait, and tells the owners if it was long.
func SkipDowntime(w *store.Tx, snapshot *workspace.Snapshot, from, now time.Time) {
	if !now.After(from) {
		return
	}
	blind := map[string]time.Time{}
	for _, job := range snapshot.Jobs {
		if !Watches(job) {
			continue
		}
		state := w.Job(job.ID)
		if !state.LastEvent.IsZero() {
			w.SaveLastEvent(job.ID, shifted(state.LastEvent, from, now))
		}
		const maxKept = 100
		down := store.Stretch{From: from, Until: now}
		ShiftWaits(w, job.ID, down)
		state.Progress.Downtimes = append(state.Progress.Downtimes[max(len(state.Progress.Downtimes)-maxKept, 0):], down)
		w.SaveProgress(job.ID, state.Progress)
		if !state.PausedUntil.After(now) && state.Fingerprint != "" {
			blind[job.ID] = from
		}
	}
	tellOfBlindness(w, snapshot, blind, now, func(lasted, jobs message.Message) message.Message {
		return message.New("notice.wasStopped", "lasted", lasted, "jobs", jobs)
	})
}

// shifted returns a start as it would be had the time from then to now not passed.
func shifted(start, from, now time.Time) time.Time {
	if start.IsZero() {
		return start
	}
	return slices.MinFunc([]time.Time{start.Add(now.Sub(from)), now}, time.Time.Compare)
}

// ShiftWaits takes a stretch of time out of the waits of a job's alerts.
func ShiftWaits(w *store.Tx, job string, blind store.Stretch) {
	for _, a := range w.AlertsOf(job) {
		if a.State == store.AlertPending {
			a.Since = shifted(a.Since, blind.From, blind.Until)
		}
		a.ClearSince = shifted(a.ClearSince, blind.From, blind.Until)
		w.SaveAlert(a) // A timer that comes too early sets itself again.
	}
}

// offline has the jobs whose looks have failed for want of a network, and since when.
const offline = store.Fact[map[string]time.Time]("offline")

// MarkOffline notes that a job's look has failed while Slack was out of reach too.
func MarkOffline(w *store.Tx, job string, now time.Time) {
	blind := map[string]time.Time{job: now}
	maps.Copy(blind, offline.Get(&w.Reader))
	offline.Set(w, blind)
}

// MarkOnline notes that the network is back. The time without it is told if it was long.
func MarkOnline(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	blind := offline.Get(&w.Reader)
	offline.Set(w, nil)
	tellOfBlindness(w, snapshot, blind, now, func(lasted, jobs message.Message) message.Message {
		return message.New("notice.wasOffline", "lasted", lasted, "jobs", jobs)
	})
}

func tellOfBlindness(w *store.Tx, snapshot *workspace.Snapshot, since map[string]time.Time, now time.Time, notice func(lasted, jobs message.Message) message.Message) {
	jobs, longest := map[string][]message.Message{}, map[string]time.Duration{}
	for _, id := range slices.Sorted(maps.Keys(since)) {
		if job := snapshot.Job(id); job != nil {
			jobs[job.Owner] = append(jobs[job.Owner], message.Quote("- "+id))
			longest[job.Owner] = max(longest[job.Owner], now.Sub(since[id]))
		}
	}
	for owner, lasted := range longest {
		if lasted > worthTelling {
			outbox.Tell(w, snapshot, owner, notice(message.Length(lasted.Round(time.Minute)), outbox.Listed(jobs[owner])), now)
		}
	}
}
