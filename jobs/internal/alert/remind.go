package alert

import (
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// RemindOfAll adds the reminders and escalations that are due.
func RemindOfAll(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	for _, a := range w.DueAlerts(now) {
		// Another alert of its post may just have done it for both.
		if a, _ = w.Alert(a.Job, a.Key); !a.Due.IsZero() && !a.Due.After(now) {
			RemindOf(w, snapshot, snapshot.Job(a.Job), a, now)
		}
	}
}

// RemindOf adds what one alert is owed. Its job is nil if that has gone.
func RemindOf(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, a store.Alert, now time.Time) {
	a.Due = time.Time{}
	opening, found := w.Post(a.Post)
	if found && job != nil && job.Spec.Enabled {
		suppressed := delivery.Suppressions{PausedUntil: w.Job(a.Job).PausedUntil, QuietUntil: w.QuietUntil(opening.Target), Mutes: w.Mutes(a.Job).Of(a.Key)}
		owed := delivery.RemindersFor(delivery.RulesOf(job), a, suppressed, now)
		if owed.Remind {
			a.Reminder, a.RemindedAt = remind(w, snapshot, a, opening, now), now
		}
		if owed.Escalate {
			a.Escalation = escalate(w, snapshot, *job.Spec.Alert.Escalate, opening, now)
		}
		a.Due = owed.Next
		if owed.Remind || owed.Escalate {
			w.ShareReminders(a)
		}
	}
	w.SaveAlert(a)
}

// remind returns the alert's latest reminder. While one waits in the outbox, no more pile up behind it.
func remind(w *store.Tx, snapshot *workspace.Snapshot, a store.Alert, opening store.Post, now time.Time) int64 {
	if earlier, _ := w.Post(a.Reminder); earlier.Waiting {
		return earlier.ID
	}
	text := snapshot.Say(message.New("alert.reminder", "lasted", message.Length(Lasted(a, now))))
	return outbox.Reply(w, opening, text, store.Extras{Mention: opening.Mention}, now)
}

// escalate posts the alert again elsewhere or, with no place named, pings people in its thread.
func escalate(w *store.Tx, snapshot *workspace.Snapshot, how manifest.Escalation, opening store.Post, now time.Time) int64 {
	text := snapshot.Say(message.New("alert.escalation", "after", message.Length(how.After.Std()), "text", opening.Text))
	extras := store.Extras{Mention: how.Mention, Footer: opening.Footer, Menu: opening.Menu}
	for _, button := range opening.Buttons {
		if button.Action != post.Fewer {
			extras.Buttons = append(extras.Buttons, button)
		}
	}
	if how.To == "" {
		return outbox.Reply(w, opening, text, extras, now)
	}
	return w.AddPost(store.Post{Kind: store.JobPost, Job: opening.Job, Owner: opening.Owner, Target: how.To, Text: text, Extras: extras, CreatedAt: now})
}
