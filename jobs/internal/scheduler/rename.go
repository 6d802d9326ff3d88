package scheduler

import (
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// renameWindow is how long after its file has gone a job is still known under another name.
const renameWindow = 10 * time.Minute

// rename is a job whose file has gone, and the new one that says the same.
type rename struct {
	from, to string
	// after is the job that it runs after, or "". A run of that one that is in hand knows only the old name.
	after string
}

func involves(renames []rename, job string) bool {
	return slices.ContainsFunc(renames, func(r rename) bool { return r.from == job || r.to == job })
}

// Holds reports whether a job's runs must wait, since it, or one that runs after it, is being renamed.
func (t *Timetable) Holds(job string) bool {
	return involves(t.renaming, job) || slices.ContainsFunc(t.renaming, func(r rename) bool { return r.after == job })
}

// canRename reports whether no run is in hand that would go on to store things under the old name.
func (t *Timetable) canRename(r rename) bool {
	return t.Lanes.Running(r.from) == 0 && t.Lanes.Running(r.to) == 0 && t.Lanes.Running(r.after) == 0
}

// followRenames moves the state of renamed jobs, and stores the fingerprints by which later
// renames are known. It returns every job's state, and the renames that have to wait.
func (t *Timetable) followRenames(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) (states map[string]store.JobState, waiting []rename) {
	states = w.Jobs()
	for _, r := range findRenames(snapshot, states, now) {
		if !t.canRename(r) {
			waiting = append(waiting, r)
			continue
		}
		w.RenameJob(r.from, r.to)
		states[r.to] = states[r.from]
		delete(states, r.from)
	}
	for _, job := range snapshot.Jobs {
		if fingerprint := strings.Join(job.Identity(), "\n"); fingerprint != states[job.ID].Fingerprint && !involves(waiting, job.ID) {
			w.SaveFingerprint(job.ID, fingerprint, awaitsEventsFrom(job, now))
		}
	}
	return states, waiting
}

// findRenames pairs the new jobs with those that have just gone. A copy has no such partner, since its original is still there.
func findRenames(snapshot *workspace.Snapshot, states map[string]store.JobState, now time.Time) (renames []rename) {
	gone := map[string][]string{}
	for id, state := range states {
		lately := state.VanishedAt.IsZero() || now.Sub(state.VanishedAt) < renameWindow
		if state.Fingerprint != "" && lately && snapshot.Job(id) == nil && !snapshot.Broken(id) {
			gone[id] = strings.Split(state.Fingerprint, "\n")
		}
	}
	if len(gone) == 0 {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(job *workspace.Job) bool {
		state := states[job.ID]
		said, _, _ := strings.Cut(state.Fingerprint, "\n")
		// A job that comes back as it went is itself, whatever else has gone meanwhile.
		isNew := said == "" && state.Timing == "" || !state.VanishedAt.IsZero() && said != job.Fingerprint()
		return !isNew
	})
	oldIDs := workspace.MatchRenames(gone, added)
	for _, job := range added {
		if from, renamed := oldIDs[job.ID]; renamed {
			renames = append(renames, rename{from: from, to: job.ID, after: job.Spec.After})
		}
	}
	return renames
}

// awaitsEventsFrom is zero for a job that is off. It can have had no event, so a dead
// man's switch must not go off for the days before it was switched on.
func awaitsEventsFrom(job *workspace.Job, loaded time.Time) time.Time {
	if !job.Spec.Enabled {
		return time.Time{}
	}
	return loaded
}
