package jobs

import (
	"context"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/internal/language/schedule"
	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/internal/work/tool"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// farAhead is how far in the future a job's last slot must lie to be put down to a
// clock that was wrong. Up to that, the job waits for the clock, and repeats nothing.
const farAhead = 48 * time.Hour

// scheduler is the loop's memory of the snapshot that it follows.
type scheduler struct {
	adopted   *workspace.Snapshot
	timetable []timed
	// lastPass is the time of the latest pass; prunedAt and embeddedAt, of the latest such chores.
	lastPass, prunedAt, embeddedAt time.Time
}

// timed is a job with a slot to come.
type timed struct {
	job    *workspace.Job
	rhythm store.Rhythm
	next   time.Time
}

func timedBy(job *workspace.Job, rhythm store.Rhythm) timed {
	next, ok := job.Schedule.Next(cursor(rhythm))
	if !ok {
		next = store.Forever()
	}
	return timed{job, rhythm, next}
}

func cursor(r store.Rhythm) schedule.Cursor { return schedule.Cursor{Since: r.Since, Last: r.LastSlot} }

// rhythmOf returns a job's stored rhythm, brought up to date with its manifest.
func rhythmOf(job *workspace.Job, stored store.Rhythm, now time.Time) store.Rhythm {
	r := stored
	r.VanishedAt = time.Time{}
	if !job.Scheduled() {
		r.Timing = ""
		return r
	}
	if limit := now.Add(farAhead); !job.Schedule.IsOnce() && (r.LastSlot.After(limit) || r.Since.After(limit)) {
		r = store.Rhythm{}
	}
	if key := job.Schedule.Key(); r.Timing != key {
		r.Timing, r.Since = key, now.UTC().Truncate(time.Millisecond)
	}
	return r
}

// NextSlots returns up to n of a job's coming slots, in its zone. The first is in the past if it is overdue.
func NextSlots(job *workspace.Job, state store.JobState, now time.Time, n int) (slots []time.Time) {
	if !job.Scheduled() {
		return nil
	}
	c := cursor(rhythmOf(job, state.Rhythm, now))
	if due := job.Schedule.Due(c, now); !due.Run.IsZero() {
		slots, c.Last = append(slots, due.Run), due.Run
	} else if due.Missed > 0 {
		c.Last = due.LastMissed
	}
	for len(slots) < n {
		slot, ok := job.Schedule.Next(c)
		if !ok {
			break
		}
		slots, c.Last = append(slots, slot), slot
	}
	return slots
}

// schedule follows the snapshot and the clock, and records the slots that have come.
func (s *Server) schedule(ctx context.Context, now time.Time, next *time.Time) error {
	const drift = 5 * time.Second
	setBack := now.Before(s.lastPass.Add(-drift))
	if snapshot := s.Snapshot(); snapshot != s.adopted || setBack {
		if err := s.adopt(ctx, snapshot, now, setBack); err != nil {
			return err
		}
	}
	if s.lastPass = now; s.lanes.drained() {
		return nil
	}
	var due []*timed
	for i := range s.timetable {
		if t := &s.timetable[i]; !later(t.next, now, next) {
			due = append(due, t)
		}
	}
	if len(due) > 0 {
		if err := s.fire(ctx, due, now); err != nil {
			return err
		}
	}
	for _, t := range due {
		later(t.next, now, next)
	}
	s.wantHousekeeping(now)
	return nil
}

// adopt brings the stored state of the jobs in line with a snapshot.
func (s *Server) adopt(ctx context.Context, snapshot *workspace.Snapshot, now time.Time, setBack bool) error {
	var timetable []timed
	err := s.write(ctx, func(w *store.Tx) {
		states := w.Jobs()
		for _, job := range snapshot.Jobs {
			state, known := states[job.ID]
			rhythm := rhythmOf(job, state.Rhythm, now)
			if delete(states, job.ID); rhythm != state.Rhythm || !known {
				w.SaveRhythm(job.ID, rhythm)
			}
			if job.Scheduled() {
				timetable = append(timetable, timedBy(job, rhythm))
			}
		}
		for id, state := range states {
			if state.VanishedAt.IsZero() {
				state.VanishedAt = now
				w.SaveRhythm(id, state.Rhythm)
			}
		}
		releaseEvents(w, snapshot)
		releasePosts(w, snapshot, now)
		tool.ClaimNotes(w, snapshot.Settings)
		// A wait that was reckoned by a later clock would be far too long; a changed file may be the cure for one.
		if setBack || s.adopted != nil && (s.adopted.Dotenv != snapshot.Dotenv || s.adopted.Settings.FirstOwner() != snapshot.Settings.FirstOwner()) {
			w.EndWaits()
		}
	})
	if err == nil {
		s.adopted, s.timetable = snapshot, timetable
		s.lanes.want(archiveChore, s.archive)
		s.log.Info("loaded", "jobs", len(snapshot.Jobs), "errors", len(snapshot.Problems))
	}
	return err
}

// releaseEvents lets no event wait for a heartbeat that has gone.
func releaseEvents(w *store.Tx, snapshot *workspace.Snapshot) {
	for _, event := range w.QueuedEvents() {
		if job := snapshot.Job(event.Job); job == nil || job.Spec.WakeMode != manifest.WakeNextHeartbeat || snapshot.Heartbeat(job.Owner) == nil {
			event.Verdict, event.Waiting = record.Pending.Because(record.Running, "it no longer waits for a heartbeat"), true
			w.SaveRun(event)
		}
	}
}

// releasePosts holds no post for quiet hours that have been shortened or removed.
func releasePosts(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	for _, id := range w.HoldingJobs() {
		if job := snapshot.Job(id); job != nil && job.QuietHours == nil {
			w.HoldNoLonger(id, now)
		} else if job != nil {
			w.HoldNoLonger(id, job.QuietHours.NextClosing(now))
		}
	}
}

// fire records, in one transaction, every slot of these jobs up to now.
func (s *Server) fire(ctx context.Context, due []*timed, now time.Time) error {
	rhythms := make([]store.Rhythm, len(due))
	err := s.write(ctx, func(w *store.Tx) {
		missed := map[string][]string{}
		for i, t := range due {
			slots := t.job.Schedule.Due(cursor(t.rhythm), now)
			rhythms[i] = t.rhythm
			if slots.Missed > 0 {
				rec := missedRecord(t.job, slots)
				if w.AddRun(rec) != 0 && t.job.Schedule.IsCron() && !w.Job(t.job.ID).PausedUntil.After(now) {
					missed[t.job.Owner] = append(missed[t.job.Owner], fmt.Sprintf("- **%s**: %s", t.job.ID, rec.Detail))
				}
				rhythms[i].LastSlot = slots.LastMissed
			}
			if !slots.Run.IsZero() {
				s.addSlot(w, t.job, slots.Run)
				rhythms[i].LastSlot = slots.Run
			}
			w.SaveRhythm(t.job.ID, rhythms[i])
		}
		for owner, lines := range missed {
			outbox.Notify(w, owner, "Some runs were missed. `/vigil run JOB` makes one up; a longer `catchUp` does that by itself.\n"+listOf(lines), now)
		}
	})
	for i, t := range due {
		if err == nil {
			*t = timedBy(t.job, rhythms[i])
		}
	}
	return err
}

func missedRecord(job *workspace.Job, due schedule.Due) store.Run {
	const layout = "2006-01-02 15:04:05"
	detail := fmt.Sprintf("the slot at %s passed while the machine slept, Vigil was not running or the job was not loaded", due.LastMissed.Format(layout))
	if due.Missed > 1 {
		detail = fmt.Sprintf("%d slots from %s to %s passed while the machine slept, Vigil was not running or the job was not loaded",
			due.Missed, due.FirstMissed.Format(layout), due.LastMissed.Format(layout))
	}
	return store.Run{Run: record.Run{Job: job.ID, Trigger: record.BySchedule, ScheduledAt: due.LastMissed, Verdict: record.Skipped.Because(record.Missed, detail)}}
}

// addSlot queues a slot's run, unless the slot before is still in hand. It takes the place of one that only waits.
func (s *Server) addSlot(w *store.Tx, job *workspace.Job, slot time.Time) {
	rec, inHand := run.Waiting(job.ID, record.BySchedule, slot), s.lanes.inHand(job.ID)
	for _, earlier := range w.WaitingRuns(job.ID) {
		switch {
		case earlier.Trigger != record.BySchedule || earlier.Text != "":
		case earlier.ID == inHand:
			rec.Waiting = false
			rec.Verdict = record.Skipped.Because(record.Overlap, "the run of "+earlier.ScheduledAt.In(job.Zone).Format(time.TimeOnly)+" was still going")
		case !earlier.Effects:
			earlier.Waiting = false
			earlier.Verdict = record.Skipped.Because(record.Missed, "the next slot came before it could finish: "+earlier.Detail)
			w.SaveRun(earlier)
		}
	}
	w.AddRun(rec)
}
