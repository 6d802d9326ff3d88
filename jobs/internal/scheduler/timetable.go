// Package scheduler follows the manifests and the clock. It keeps each job's stored
// state in line with its file, and records each slot, once, as it comes.
package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Timetable belongs to the one goroutine that decides what starts.
type Timetable struct {
	Writer *store.Writer
	Lanes  *Lanes
	// RenamesOnly is for a process that only carries out a run by hand. It has no slots, and leaves the rest to the bot.
	RenamesOnly bool

	adopted *workspace.Snapshot
	entries []entry
	// next is the earliest slot of any entry, and lastLook the time of the latest Follow.
	next, lastLook time.Time
	// renaming holds the renames that wait for a run to end.
	renaming []rename
	watch    watch
}

// entry is a job with its next slot.
type entry struct {
	job           *workspace.Job
	scheduleState store.ScheduleState
	next          time.Time
}

func entryOf(job *workspace.Job, scheduleState store.ScheduleState) entry {
	next, found := job.Schedule.Next(cursor(scheduleState))
	if !found {
		next = store.Forever()
	}
	return entry{job, scheduleState, next}
}

// Follow brings the stored state in line with a snapshot, if that is new or the clock has been set back, and reports whether it did.
func (t *Timetable) Follow(ctx context.Context, snapshot *workspace.Snapshot, now time.Time) (adopted bool, err error) {
	const drift = 5 * time.Second
	setBack := now.Before(t.lastLook.Add(-drift))
	if snapshot != t.adopted || setBack || slices.ContainsFunc(t.renaming, t.canRename) {
		if err := t.adopt(ctx, snapshot, now, setBack); err != nil {
			return false, err
		}
		adopted = true
	}
	t.lastLook = now
	return adopted, t.keepWatch(ctx, adopted, now)
}

func (t *Timetable) adopt(ctx context.Context, snapshot *workspace.Snapshot, now time.Time, setBack bool) error {
	var entries []entry
	var renaming []rename
	err := t.Writer.Try(ctx, func(w *store.Tx) {
		var states map[string]store.JobState
		states, renaming = t.followRenames(w, snapshot, now)
		for _, id := range w.UnclassifiedJobs() {
			if job := snapshot.Job(id); job != nil {
				w.ClassifyRuns(id, job.Owner, snapshot.PrivacyOf(job))
			}
		}
		if t.RenamesOnly {
			return
		}
		entries = saveScheduleStates(w, snapshot, states, renaming, now)
		run.ReleaseEvents(w, snapshot)
		outbox.Rehold(w, snapshot, now)
		alert.Reconcile(w, snapshot, now)
		tool.ClaimNotes(w, snapshot.Settings)
		// Retries and posts that back off are tried at once. After the clock is set back their waits
		// would be far too long, and a new secret or a first owner may be what they were waiting for.
		if setBack || t.adopted != nil && (t.adopted.Dotenv != snapshot.Dotenv || t.adopted.Settings.FirstOwner() != snapshot.Settings.FirstOwner()) {
			w.EndWaits()
		}
	})
	if err == nil {
		t.adopted, t.entries, t.renaming, t.next = snapshot, entries, renaming, time.Time{}
	}
	return err
}

// saveScheduleStates stores each job's schedule state, notes the jobs that have gone, and returns the timetable's entries.
func saveScheduleStates(w *store.Tx, snapshot *workspace.Snapshot, states map[string]store.JobState, renaming []rename, now time.Time) (entries []entry) {
	for _, job := range snapshot.Jobs {
		if involves(renaming, job.ID) {
			continue
		}
		stored := states[job.ID].ScheduleState
		scheduleState := scheduleStateOf(job, stored, now)
		if scheduleState != stored {
			w.SaveScheduleState(job.ID, scheduleState)
		}
		if job.Scheduled() {
			entries = append(entries, entryOf(job, scheduleState))
		}
	}
	for id, state := range states {
		if snapshot.Job(id) == nil && state.VanishedAt.IsZero() && !involves(renaming, id) {
			state.VanishedAt = now
			w.SaveScheduleState(id, state.ScheduleState)
		}
	}
	return entries
}
