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
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Step is what one run does to one of its job's alerts.
type Step struct {
	Key    string
	Change delivery.AlertChange
	// Details replace those that the alert has, as far as they are set.
	store.AlertDetails
	// Wake, unless zero, is when the job is to look at the alert again.
	Wake time.Time
	// Resolved is what to say if this ends an open alert.
	Resolved string
}

// Apply stores a step, at the time at. p is the run's post, for an alert that opens or grows, and the row that carries
// it is returned. It reads the alert afresh, since someone may have taken it while the run went on.
func Apply(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, step Step, p *store.Post, at time.Time) (carrier int64) {
	if step.Change == delivery.AlertUnchanged {
		return 0
	}
	before, found := w.Alert(job.ID, step.Key)
	a := before
	if !found {
		a = store.Alert{Job: job.ID, Key: step.Key, State: store.AlertPending, Since: at}
	}
	if step.Change == delivery.AlertEnds {
		end(w, snapshot, a, step.Resolved, at)
		return 0
	}
	a = withStep(a, step, at)
	if before.IsOpen() && (step.Change == delivery.AlertGrows || step.Seen != "") {
		// What an earlier event said is kept until somebody can have read it.
		if opening, _ := w.Post(a.Post); opening.Waiting && opening.TS == "" {
			a.Text = strings.TrimSpace(before.Text + "\n" + AddedLines(before.Text, a.Text))
		}
	}
	switch {
	case step.Change == delivery.AlertOpens:
		return open(w, snapshot, job, a, *p, at)
	case step.Change == delivery.AlertGrows:
		return grow(w, snapshot, a, *p, at)
	case a != before:
		w.SaveAlert(a)
		if a.IsOpen() && a.Text != before.Text {
			redraw(w, snapshot, a, at)
		}
	}
	return 0
}

func withStep(a store.Alert, step Step, at time.Time) store.Alert {
	a.Rule, a.Seen, a.Urgent = step.Rule, cmp.Or(step.Seen, a.Seen), a.Urgent || step.Urgent
	waits := step.Change == delivery.AlertClears || step.Change == delivery.AlertHolds && !a.IsOpen()
	switch {
	case !waits:
		a.Text, a.Wake, a.Event = cmp.Or(step.Text, a.Text), time.Time{}, ""
	case !step.Wake.IsZero():
		a.Wake, a.Event = step.Wake, cmp.Or(step.Event, a.Event)
	case step.Event != "":
		a.Wake, a.Event = time.Time{}, ""
	}
	if step.Change == delivery.AlertClears {
		a.ClearSince = cmp.Or(a.ClearSince, at)
	} else {
		a.ClearSince = time.Time{}
	}
	return a
}

// open posts an alert, or adds it to the post of its group.
func open(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, a store.Alert, p store.Post, now time.Time) int64 {
	a.State = store.AlertFiring
	var shared store.Post
	if job.Spec.Alert.Group > 0 {
		manifest, _ := workspace.JobID(job.Path)
		shared, _ = w.LatestAlertPost(manifest, p.Target)
	}
	if !mayJoin(shared, p, job.Spec.Alert.Group.Std()) {
		a.Post = w.AddPost(p)
		w.SaveAlert(a)
		return a.Post
	}
	a.Post = shared.ID
	for _, member := range w.AlertsOn(shared.ID) {
		if a.Reminders = member.Reminders; member.State == store.AlertFiring {
			break
		}
	}
	if a.Due.IsZero() && !a.ToldAt.IsZero() { // Nobody has taken this one, whoever took the others.
		a.RemindedAt, a.Due = now, now
	}
	w.SaveAlert(a)
	return redraw(w, snapshot, a, now)
}

// mayJoin reports whether an alert whose own post would be p is shown in its group's. That one
// must not have been given up, and an alert that may be told at once does not wait with one that is held.
func mayJoin(shared, p store.Post, window time.Duration) bool {
	givenUp := !shared.Waiting && !shared.Failure.IsZero()
	return shared.ID != 0 && !givenUp && p.CreatedAt.Sub(shared.CreatedAt) <= window && (p.Held || !shared.Held) && shared.Thread == p.Thread
}

// grow says in an alert's thread what is new. One that had been taken is anyone's again, and pings as it did at first.
func grow(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, reply store.Post, now time.Time) int64 {
	opening, _ := w.Post(a.Post)
	unpinged := slices.DeleteFunc(slices.Clone(reply.Mention), func(who string) bool { return slices.Contains(opening.Mention, who) })
	reply.Extras = store.Extras{Urgent: reply.Urgent, Mention: unpinged}
	if a.State == store.AlertAcknowledged {
		a.State, a.TakenBy, reply.Mention = store.AlertFiring, "", slices.Concat(opening.Mention, unpinged)
		a.Reminders = store.Reminders{ToldAt: now, Due: now}
	}
	w.SaveAlert(a)
	if opening.Held && reply.Held { // Nobody has seen the earlier text.
		opening.Mention = slices.Concat(opening.Mention, unpinged)
		w.AmendPost(opening)
		return redraw(w, snapshot, a, now)
	}
	redraw(w, snapshot, a, now)
	reply.Parent, reply.Target = opening.ID, cmp.Or(opening.Target, reply.Target)
	return w.AddPost(reply)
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

// end closes an alert. Once all that its post has opened are over, resolved is said in the thread, unless it is empty.
func end(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, resolved string, now time.Time) {
	w.DeleteAlert(a)
	if !a.IsOpen() {
		return
	}
	w.AddEndedAlert(store.EndedAlert{Job: a.Job, Key: a.Key, Since: a.Since, Until: a.Since.Add(Lasted(a, now)), TakenBy: a.TakenBy, Post: a.Post, Text: a.Text})
	redraw(w, snapshot, a, now)
	g := groupOf(w, a)
	if len(g.open) > 0 {
		return
	}
	if len(g.ended) > 1 && resolved != "" {
		resolved = snapshot.Say(message.New("alert.allResolved", "count", len(g.ended), "lasted", message.Length(g.lasted())))
	}
	for _, p := range postsOf(w, a) {
		switch {
		case p.Held: // It arrives as one post, already over, and need ping nobody.
			p.Text, p.Mention = strings.TrimSpace(p.Text+"\n\n"+resolved), nil
			w.AmendPost(p)
		case p.Parent == 0 && resolved != "" && w.Mutes(a.Job).Of(a.Key).Until(now).IsZero():
			outbox.Reply(w, p, resolved, store.Extras{}, now)
		}
	}
}

// Acknowledge notes who has taken firing alerts, which ends their reminders. They must share a post.
func Acknowledge(w *store.Tx, snapshot *workspace.Snapshot, by string, now time.Time, alerts ...store.Alert) {
	for _, a := range alerts {
		a.State, a.TakenBy, a.Due = store.AlertAcknowledged, by, time.Time{}
		w.SaveAlert(a)
	}
	if len(alerts) > 0 {
		redraw(w, snapshot, alerts[0], now)
	}
}

// AddedLines returns the lines of a text that an earlier one lacks.
func AddedLines(earlier, text string) string {
	had := strings.Split(earlier, "\n")
	added := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return slices.Contains(had, line) })
	return strings.TrimSpace(strings.Join(added, "\n"))
}
