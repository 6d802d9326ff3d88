package scheduler

import (
	"context"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

func cursor(r store.ScheduleState) schedule.Cursor {
	return schedule.Cursor{Since: r.Since, Last: r.LastSlot}
}

// scheduleStateOf returns a job's stored schedule state, brought up to date with its manifest.
func scheduleStateOf(job *workspace.Job, stored store.ScheduleState, now time.Time) store.ScheduleState {
	r := stored
	r.VanishedAt = time.Time{}
	if !job.Scheduled() {
		r.Timing = ""
		return r
	}
	if limit := now.Add(delivery.FarAhead); !job.Schedule.IsOnce() && (r.LastSlot.After(limit) || r.Since.After(limit)) {
		r = store.ScheduleState{}
	}
	if timing := timingOf(job.Schedule); r.Timing != timing {
		if !goesOn(r.Timing, job.Schedule, now) {
			r.Since = now.UTC().Truncate(time.Millisecond)
		}
		r.Timing = timing
	}
	if days := job.Schedule.DaysKey(); r.Days != days {
		c := job.Schedule.AfterDaysEdit(cursor(r), now)
		r.Since, r.LastSlot, r.Days = c.Since.UTC().Truncate(time.Millisecond), c.Last.UTC(), days
	}
	return r
}

// endsAt stands between a schedule's key and its end, in a stored timing.
const endsAt = " until "

func timingOf(s *schedule.Schedule) string {
	if s.Until().IsZero() {
		return s.Key()
	}
	return s.Key() + endsAt + s.Until().UTC().Format(time.RFC3339)
}

// goesOn reports whether a schedule continues the stored one: only its end differs, and the
// old end has not passed. A job that had ended starts afresh, and has missed nothing meanwhile.
func goesOn(stored string, s *schedule.Schedule, now time.Time) bool {
	key, until, ends := strings.Cut(stored, endsAt)
	end, _ := time.Parse(time.RFC3339, until) // timingOf wrote it.
	return key == s.Key() && (!ends || end.After(now))
}

// NextSlots returns up to n of a job's coming slots, in its zone. The first is in the past if it is overdue.
func NextSlots(job *workspace.Job, state store.JobState, now time.Time, n int) (slots []time.Time) {
	if !job.Scheduled() {
		return nil
	}
	c := cursor(scheduleStateOf(job, state.ScheduleState, now))
	if due := job.Schedule.Due(c, now); !due.Run.IsZero() {
		slots = append(slots, due.Run)
		c.Last = due.Run
	} else if due.Missed > 0 {
		c.Last = due.LastMissed
	}
	for len(slots) < n {
		slot, found := job.Schedule.Next(c)
		if !found {
			break
		}
		slots = append(slots, slot)
		c.Last = slot
	}
	return slots
}

// Fire records, in one transaction, every slot up to now, and returns when the next one comes.
func (t *Timetable) Fire(ctx context.Context, now time.Time) (next time.Time, err error) {
	if t.next.After(now) {
		return t.next, nil
	}
	var due []*entry
	for i := range t.entries {
		if !t.entries[i].next.After(now) {
			due = append(due, &t.entries[i])
		}
	}
	if len(due) > 0 {
		var scheduleStates []store.ScheduleState
		if err := t.Writer.Try(ctx, func(w *store.Tx) { scheduleStates = t.record(w, due, now) }); err != nil {
			return now, err
		}
		for i, e := range due {
			*e = entryOf(e.job, scheduleStates[i])
		}
	}
	t.next = store.Forever()
	for _, e := range t.entries {
		if e.next.Before(t.next) {
			t.next = e.next
		}
	}
	return t.next, nil
}

// record stores the slots of these entries, tells their owners of those that were missed, and returns the entries' new states.
func (t *Timetable) record(w *store.Tx, due []*entry, now time.Time) []store.ScheduleState {
	scheduleStates := make([]store.ScheduleState, len(due))
	missed := map[string][]message.Message{}
	for i, e := range due {
		job, slots := e.job, e.job.Schedule.Due(cursor(e.scheduleState), now)
		scheduleStates[i] = e.scheduleState
		if slots.Missed > 0 {
			rec := missedRecord(job, slots)
			if w.AddRun(rec) != 0 && isWorthTelling(job, slots, now) && !w.Job(job.ID).PausedUntil.After(now) {
				missed[job.Owner] = append(missed[job.Owner], message.New("notice.missedJob", "job", job.ID, "explanation", rec.Detail.Message))
			}
			scheduleStates[i].LastSlot = slots.LastMissed
		}
		if !slots.Run.IsZero() {
			t.addSlot(w, job, slots.Run)
			scheduleStates[i].LastSlot = slots.Run
		}
		w.SaveScheduleState(job.ID, scheduleStates[i])
	}
	for owner, lines := range missed {
		outbox.Tell(w, t.adopted, owner, message.New("notice.missed", "jobs", outbox.Listed(lines)), now)
	}
	return scheduleStates
}

// isWorthTelling is false for an interval, whose next slot makes up for those missed, and for a single time long past.
func isWorthTelling(job *workspace.Job, slots schedule.Due, now time.Time) bool {
	const week = 7 * 24 * time.Hour
	return job.Schedule.IsCron() || job.Schedule.IsOnce() && now.Sub(slots.LastMissed) <= week
}

func missedRecord(job *workspace.Job, due schedule.Due) store.Run {
	first, last := due.FirstMissed.Format(time.DateTime), due.LastMissed.Format(time.DateTime)
	explanation := message.New("run.missedSlot", "slot", last)
	if due.Missed > 1 {
		explanation = message.New("run.missedSlots", "count", due.Missed, "first", first, "last", last)
	}
	return store.Run{Run: record.Run{Job: job.ID, Trigger: record.BySchedule, ScheduledAt: due.LastMissed, Verdict: record.Skipped.For(record.Missed, explanation)}}
}

// addSlot queues a slot's run, unless the slot before is still in hand. It takes the place of one that only waits.
func (t *Timetable) addSlot(w *store.Tx, job *workspace.Job, slot time.Time) {
	rec := store.WaitingRun(job.ID, record.BySchedule, slot)
	for _, earlier := range w.WaitingRuns(job.ID) {
		switch {
		case earlier.Trigger != record.BySchedule || earlier.Text != "":
		case earlier.ID == t.Lanes.Running(job.ID):
			rec.Waiting = false
			rec.Verdict = record.Skipped.For(record.Overlap, message.New("run.overlap", "slot", earlier.ScheduledAt.In(job.Zone).Format(time.TimeOnly)))
		case !earlier.Effects:
			earlier.Waiting = false
			earlier.Verdict = record.Skipped.For(record.Missed, message.New("run.overtaken", "explanation", earlier.Detail.Message))
			w.SaveRun(earlier)
		}
	}
	w.AddRun(rec)
}
