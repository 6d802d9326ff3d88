// Package alert carries out what package delivery decides about alerts: it stores
// their states, and keeps their posts up to date. All of it happens in its caller's transaction.
package alert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Step is what one run does to one of its job's alerts.
type Step struct {
	Key    string
	Change delivery.AlertChange
	// Resolved is what to say if this ends an open alert.
	Resolved string
}

// Apply stores a step, at the time at. opening is the post of an alert that opens.
// It reads the alert afresh, since someone may have taken it while the run went on.
func Apply(w *store.Tx, snapshot *workspace.Snapshot, job string, step Step, opening int64, at time.Time) {
	if step.Change == delivery.AlertUnchanged {
		return
	}
	a, found := Find(w.AlertsOf(job), step.Key)
	if !found {
		a = store.Alert{Job: job, Key: step.Key, State: store.AlertPending, Since: at}
	}
	switch step.Change {
	case delivery.AlertHolds:
		a.ClearSince = time.Time{}
	case delivery.AlertOpens:
		a.State, a.Post = store.AlertFiring, opening
	case delivery.AlertClears:
		a.ClearSince = cmp.Or(a.ClearSince, at)
	default:
		end(w, snapshot, a, step.Resolved, at)
		return
	}
	w.SaveAlert(a)
}

// Find returns the alert with this key.
func Find(alerts []store.Alert, key string) (store.Alert, bool) {
	for _, a := range alerts {
		if a.Key == key {
			return a, true
		}
	}
	return store.Alert{}, false
}

// Lasted is for how long the condition of an alert that ends now has held.
func Lasted(a store.Alert, now time.Time) time.Duration {
	return max(cmp.Or(a.ClearSince, now).Sub(a.Since), 0).Round(time.Second)
}

// end forgets an alert. Its posts then say that it is over, and have resolved, unless that is empty, in their threads.
func end(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, resolved string, now time.Time) {
	w.DeleteAlert(a)
	over := message.New("alert.over", "lasted", message.Length(Lasted(a, now)))
	for _, p := range postsOf(w, a) {
		if p.Held { // It arrives as one post, already over, and need ping nobody.
			p.Text, p.Mention = strings.TrimSpace(p.Text+"\n\n"+resolved), nil
		}
		show(w, snapshot, p, a, over, now)
		if !p.Held && p.Parent == 0 && resolved != "" {
			outbox.Reply(w, p, resolved, store.Extras{}, now)
		}
	}
}

// Acknowledge notes who has taken a firing alert, which ends its reminders.
func Acknowledge(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, by string, now time.Time) {
	a.State, a.TakenBy, a.Due = store.AlertAcknowledged, by, time.Time{}
	w.SaveAlert(a)
	for _, p := range postsOf(w, a) {
		show(w, snapshot, p, a, message.Message{}, now)
	}
}

// postsOf returns an alert's opening post and its escalation, as far as it has them.
func postsOf(w *store.Tx, a store.Alert) (posts []store.Post) {
	for _, id := range []int64{a.Post, a.Escalation} {
		if p, found := w.Post(id); found {
			posts = append(posts, p)
		}
	}
	return posts
}

// show takes the ack button off a post, and has its footer say who took the alert and whether it is over.
func show(w *store.Tx, snapshot *workspace.Snapshot, p store.Post, a store.Alert, over message.Message, now time.Time) {
	footer := []string{a.Job}
	if a.TakenBy != "" {
		footer = append(footer, snapshot.Say(message.New("alert.taken", "name", a.TakenBy)))
	}
	if !over.IsZero() {
		footer = append(footer, snapshot.Say(over))
	}
	p.Footer = strings.Join(footer, " · ")
	p.Buttons = slices.DeleteFunc(p.Buttons, func(b post.Button) bool { return b.Action == post.Ack })
	outbox.Update(w, p, now)
}
