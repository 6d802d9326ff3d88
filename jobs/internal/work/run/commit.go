package run

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/language/source"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// MaxWaiting is how many events may wait for one job.
	MaxWaiting = 1000
	// taskTokens is how much of what a run was asked stays in its named session.
	taskTokens = 500
)

// Commit stores the finished run: its record, what its sources saw, what it leaves
// in its session and in memory, its post, and the runs that follow from it.
// It changes nothing in r, so a transaction that fails can be tried again.
func (r *Run) Commit(w *store.Tx, now time.Time) {
	rec, progress := r.Record, r.Progress
	rec.Verdict, rec.Text, rec.Waiting = r.Verdict, r.Text, false
	if r.Post != nil {
		rec.Post, progress.LastPost, progress.HeldUntil = r.commitPost(w), r.moment(), r.Post.Due
	}
	w.SaveRun(rec)
	r.commitSources(w, now)
	if r.Outcome != record.Failed && r.Outcome != record.Skipped && progress.FirstRun.IsZero() {
		progress.FirstRun = r.Vars.Now
	}
	if r.Succeeded && r.Outcome != record.Failed {
		r.commitTurn(w, &progress, now)
		follow(w, r.Snapshot, r.Job.ID, r.Fields(), now)
	}
	r.commitEvents(w, rec, now)
	r.commitHealth(w, &progress, now)
	if !reflect.DeepEqual(progress, r.Progress) {
		w.SaveProgress(r.Job.ID, progress)
	}
	if r.Job.Spec.Payload.Kind.UsesModel() && r.Outcome != record.Skipped {
		tally := record.Tally{Job: r.Job.ID, Kind: r.Job.Kind(), Runs: 1}
		if r.Outcome == record.Silent && !r.Succeeded {
			tally.Saved = 1
		}
		w.AddTally(r.day(), tally)
	}
}

// CommitRetry stores a run that is to be tried again at due. What its sources saw stays news.
func (r *Run) CommitRetry(w *store.Tx, due time.Time) {
	rec := r.Record
	rec.Verdict = record.Pending.Because(record.Retry, r.Detail)
	rec.Retries, rec.Due = rec.Retries+1, due
	w.SaveRun(rec)
	for _, reading := range r.Readings {
		r.saveState(w, reading.Name, reading.Unhandled())
	}
}

// moment is when the run counts as having posted: at its slot, if it started on time. A cooldown of
// a day then ends by the next day's slot, however the two runs' starts vary.
func (r *Run) moment() time.Time {
	if late := r.Vars.Now.Sub(r.Record.ScheduledAt); r.Record.Trigger == record.BySchedule && late < 10*time.Second {
		return r.Record.ScheduledAt
	}
	return r.Vars.Now
}

func (r *Run) commitPost(w *store.Tx) int64 {
	if r.dedupeMark != "" {
		until := store.Forever()
		if cooldown := r.Job.Spec.Delivery.Cooldown; cooldown > 0 {
			until = r.moment().Add(cooldown.Std())
		}
		w.Mark(r.dedupeMark, r.Vars.Now, until)
		if w.Unmark(r.heldMark()); r.Post.Held {
			w.Mark(r.heldMark(), r.Vars.Now, r.Post.Due)
		}
	}
	for _, id := range r.staged.Resolved {
		w.DeleteNote(r.Job.Owner, id)
	}
	said := store.Message{Session: store.ToldSession(r.Job.Owner), Owner: r.Job.Owner, Role: store.Told, Job: r.Job.ID, At: r.Vars.Now, Text: r.Text}
	if r.Post.Known {
		said.Session, said.Role = store.MainSession(r.Job.Owner), store.Assistant
	}
	w.AddMessage(said)
	return w.AddPost(*r.Post)
}

// commitTurn keeps the job's state and, in a named session, the exchange. A turn with nothing to say leaves none.
func (r *Run) commitTurn(w *store.Tx, progress *store.Progress, now time.Time) {
	if r.Job.Spec.Payload.Kind.UsesModel() {
		progress.State = r.staged.State
	}
	if name, named := r.Job.Spec.SessionTarget.Name(); named && r.Reason != record.Model {
		session, task := store.NamedSession(r.Job.Owner, name), agent.Clip(r.Snapshot.Env.Hide(r.task), taskTokens)
		w.AddMessage(store.Message{Session: session, Role: store.User, At: r.Vars.Now, Text: task})
		w.AddMessage(store.Message{Session: session, Role: store.Assistant, At: now, Text: r.Text})
	}
}

func (r *Run) commitSources(w *store.Tx, now time.Time) {
	for _, reading := range r.Readings {
		state := reading.Unhandled()
		var aside []source.Item
		if r.handled {
			state = reading.Handled()
		} else if r.stumbled && !r.eventsOnly {
			state, aside = reading.Stumbled()
		}
		r.saveState(w, reading.Name, state)
		if len(aside) > 0 {
			var lines []string
			for _, item := range aside {
				lines = append(lines, "- "+item.Sample())
			}
			r.notify(w, now, "The model failed %d times on these items of source %s in **%s**, so they are set aside:\n%s",
				source.MaxStumbles, reading.Name, r.Job.ID, strings.Join(lines, "\n"))
		}
		if warned := "warned:" + r.Job.ID + ":" + reading.Name; reading.Spec.OnError == manifest.Warn {
			if reading.Err == nil {
				w.Unmark(warned)
			} else if w.Mark(warned, now, store.Forever()) {
				r.notify(w, now, "**%s** runs on without its source %s: %s", r.Job.ID, reading.Name, reading.Look.Error)
			}
		}
	}
}

func (r *Run) saveState(w *store.Tx, name string, state source.State) {
	if !reflect.DeepEqual(state, r.states[name]) {
		stored, _ := json.Marshal(state) // made of texts, times and valid JSON
		w.SaveSourceState(r.Job.ID, name, stored)
	}
}

// commitEvents gives the events that a beat took up the beat's own fate. After a failed beat they
// wait for the next, unless the model has failed on them too often for that to help.
func (r *Run) commitEvents(w *store.Tx, beat store.Run, now time.Time) {
	for _, event := range r.events {
		if current, _ := w.Run(event.ID); current.Reason != record.Heartbeat {
			continue
		}
		if !r.Succeeded || r.Outcome == record.Failed {
			if r.stumbled {
				event.Retries++
			}
			if event.Retries >= source.MaxStumbles {
				event.Verdict = beat.Verdict
				r.notify(w, now, "**%s** failed %d times on an event from **%s**, so it is set aside:\n%s", r.Job.ID, event.Retries, event.Job, event.Text)
			}
			w.SaveRun(event)
			continue
		}
		event.Verdict, event.Text, event.Post, event.Model = beat.Verdict, beat.Text, beat.Post, beat.Model
		event.Detail = "taken up by " + r.Job.ID + ": " + beat.Detail
		w.SaveRun(event)
		follow(w, r.Snapshot, event.Job, r.Fields(), now)
	}
}

// follow starts the jobs that run after this one, with its result as their event.
func follow(w *store.Tx, snapshot *workspace.Snapshot, job string, result map[string]any, now time.Time) {
	for _, next := range snapshot.Followers(job) {
		event, _ := json.Marshal(result) // values from JSON
		rec := Waiting(next.ID, record.ByJob, now)
		if rec.Event = string(event); w.CountWaitingRuns(next.ID) >= MaxWaiting {
			rec.Verdict, rec.Waiting, rec.Event = record.Skipped.Because(record.Overlap, fmt.Sprintf("%d runs were waiting already", MaxWaiting)), false, ""
		}
		w.AddRun(rec)
	}
}

// Waiting returns the record of a run that has yet to start.
func Waiting(job string, trigger record.Trigger, scheduledAt time.Time) store.Run {
	return store.Run{Waiting: true, Run: record.Run{
		Job: job, Trigger: trigger, ScheduledAt: scheduledAt, Verdict: record.Pending.Because(record.Running, "it waits its turn"),
	}}
}

func (r *Run) notify(w *store.Tx, now time.Time, format string, args ...any) {
	outbox.Notify(w, r.Job.Owner, r.Snapshot.Env.Hide(fmt.Sprintf(format, args...)), now)
}
