package jobtest

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// maxSent is how many messages one case may send.
const maxSent = 10_000

// sentKind says why a message was sent.
type sentKind string

const (
	sentPost       sentKind = "post"
	sentReminder   sentKind = "reminder"
	sentEscalation sentKind = "escalation"
	sentResolved   sentKind = "resolved"
	sentNotice     sentKind = "notice"
)

// sent is a message that has left the outbox.
type sent struct {
	kind     sentKind
	at       time.Time
	to, text string
	mention  []string
}

// world is what surrounds one case's job: a database of its own, a clock, and a place where every post arrives at once.
type world struct {
	db       *store.DB
	snapshot *workspace.Snapshot
	job      *workspace.Job
	now      time.Time
	sent     []sent
}

// setPast stores what the case says of the time before it, and leaves the clock at its start.
func (w *world) setPast(tx *store.Tx, c *testCase) {
	job := w.job
	progress := store.Progress{Failures: c.Failures, State: c.State}
	if !c.First {
		progress.FirstRun = c.start
	}
	if c.LastPost != nil {
		progress.LastPost = c.LastPost.In(job.Zone)
	}
	tx.SaveProgress(job.ID, progress)

	loaded := c.start
	if c.LastEvent != nil {
		loaded = c.LastEvent.In(job.Zone)
	}
	tx.SaveFingerprint(job.ID, "", loaded) // Until an event comes, the first load counts as the latest.

	for _, text := range c.Watches {
		tx.AddNote(store.Note{Owner: job.Owner, Kind: store.Watch, Text: text, CreatedAt: c.start})
	}
	for _, text := range c.Preferences {
		tx.AddNote(store.Note{Owner: job.Owner, Kind: store.Preference, Job: job.ID, Text: text, CreatedAt: c.start})
	}
	for name, points := range c.Series {
		for _, point := range points {
			tx.AddPoint(job.ID, name, store.Point{Time: point.Time.In(job.Zone), Value: point.Value})
		}
	}

	// An open alert has had its reminders, which are no part of what the case sends.
	w.now = c.start
	for _, a := range c.Alerts {
		w.addAlert(tx, a, c.start)
	}
	w.advance(tx, c.start)
	if !w.overflowed() {
		w.sent = slices.DeleteFunc(w.sent, func(s sent) bool { return s.at.Before(c.start) })
	}
}

// addAlert stores an alert from before start. An open one was posted as its `for` ended, and the clock goes back to then.
func (w *world) addAlert(tx *store.Tx, past pastAlert, start time.Time) {
	job := w.job
	a := store.Alert{Job: job.ID, Key: past.Key, State: past.State, Since: past.Since.In(job.Zone)}
	if a.State != store.AlertPending {
		a.ToldAt = slices.MinFunc([]time.Time{a.Since.Add(job.Spec.Alert.For.Std()), start}, time.Time.Compare)
		a.Due = a.ToldAt
		extras := store.Extras{Mention: job.Spec.Delivery.Mention, Alert: true}
		a.Post = tx.AddPost(store.Post{Kind: store.JobPost, Job: job.ID, Owner: job.Owner, Target: job.Target(), Extras: extras, CreatedAt: a.ToldAt})
		tx.SaveSending(a.Post, store.Sending{})
		if a.ToldAt.Before(w.now) {
			w.now = a.ToldAt
		}
	}
	tx.SaveAlert(a)
}

func (w *world) overflowed() bool { return len(w.sent) > maxSent }

// advance moves the clock to until. It stops wherever a post, a reminder or an escalation is due, as the server's loop does.
func (w *world) advance(tx *store.Tx, until time.Time) {
	for !w.overflowed() {
		for _, a := range tx.DueAlerts(w.now) {
			alert.RemindOf(tx, w.snapshot, w.job, a, w.now)
		}
		var due []time.Time
		for _, task := range tx.Tasks(until, 0) {
			if task.Kind != store.PostTask {
				continue
			}
			due = append(due, task.Due)
			if !task.Due.After(w.now) {
				w.deliver(tx, task.ID)
			}
		}
		if next := tx.NextAlertDue(); !next.IsZero() {
			due = append(due, next)
		}
		if len(due) == 0 {
			break
		}
		next := slices.MinFunc(due, time.Time.Compare)
		if next.After(until) {
			break
		}
		if next.After(w.now) {
			w.now = next.In(w.job.Zone)
		}
	}
	w.now = until
}

// deliver takes a post out of the outbox as one that has arrived.
func (w *world) deliver(tx *store.Tx, id int64) {
	p, _ := tx.Post(id)
	tx.SaveSending(id, store.Sending{})
	if p.Alert {
		tx.StartAlertClock(p, w.now)
	}
	if p.Kind == store.UpdatePost {
		return
	}
	if p.Kind == store.WebhookPost {
		var body struct{ Text string }
		_ = json.Unmarshal([]byte(p.Text), &body) // The run wrote it.
		p.Text = body.Text
	}
	w.sent = append(w.sent, sent{kind: kindOf(p, tx.AlertsOf(w.job.ID)), at: w.now, to: p.Target, text: p.Text, mention: p.Mention})
}

func kindOf(p store.Post, alerts []store.Alert) sentKind {
	switch {
	case p.Kind == store.NoticePost:
		return sentNotice
	case slices.ContainsFunc(alerts, func(a store.Alert) bool { return a.Reminder == p.ID }):
		return sentReminder
	case slices.ContainsFunc(alerts, func(a store.Alert) bool { return a.Escalation == p.ID }):
		return sentEscalation
	case p.Parent != 0:
		return sentResolved
	}
	return sentPost
}

// acknowledge takes the firing alert with this key or, with no key, every firing one. It reports whether there was any.
func (w *world) acknowledge(tx *store.Tx, key string) (found bool) {
	for _, a := range tx.AlertsOf(w.job.ID) {
		if a.State == store.AlertFiring && (key == "" || key == a.Key) {
			alert.Acknowledge(tx, w.snapshot, w.job.Owner, w.now, a)
			found = true
		}
	}
	return found
}
