package delivery

import (
	"cmp"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// MaxAlerts is how many keys of one job may be pending or open at once.
const MaxAlerts = 100

// AlertChange is what a look does to an alert.
type AlertChange int

// The changes.
const (
	// AlertUnchanged is also that of a job without alerts, and of a failed look.
	AlertUnchanged AlertChange = iota
	// AlertHolds makes a new alert pending, and keeps an open one from clearing.
	AlertHolds
	// AlertOpens goes with a post.
	AlertOpens
	// AlertClears starts, or goes on with, the wait for clearAfter.
	AlertClears
	// AlertEnds drops a pending alert, and closes an open one.
	AlertEnds
)

func isOpen(a store.Alert) bool {
	return a.State == store.AlertFiring || a.State == store.AlertAcknowledged
}

// clearing judges a look at which `when` is false.
func clearing(rules Rules, a store.Alert, now time.Time) AlertChange {
	switch {
	case rules.Alert == nil || a.State == "":
		return AlertUnchanged
	case isOpen(a) && now.Sub(cmp.Or(a.ClearSince, now)) < rules.Alert.ClearAfter.Std():
		return AlertClears
	}
	return AlertEnds
}

// holding judges a look at which `when` holds, and reports whether the alert's state stops the run.
func holding(rules Rules, past Past, result Finding, now time.Time) (decision Decision, stops bool) {
	if rules.Alert == nil {
		return Decision{}, false
	}
	opensAt := cmp.Or(past.Alert.Since, now).Add(rules.Alert.For.Std())
	switch {
	case isOpen(past.Alert):
		return Decision{Outcome: record.Silent, Reason: record.AlertOpen, Alert: AlertHolds}, true
	case past.Alert.State == "" && past.OtherAlerts >= MaxAlerts:
		return Decision{Outcome: record.Skipped, Reason: record.AlertLimit}, true
	case now.Before(opensAt) && !result.Forced:
		return Decision{Outcome: record.Silent, Reason: record.AlertPending, Until: opensAt, Alert: AlertHolds}, true
	}
	return Decision{}, false
}

// Reminders is what an open alert is owed.
type Reminders struct {
	Remind, Escalate bool
	// Next is when to ask again, or zero if nothing more can be owed.
	Next time.Time
}

// RemindersFor says what an alert that nobody has taken is owed now. Both waits count
// from the delivery of its post. After a pause, quiet hours or sleep, one reminder
// stands for all that were missed.
func RemindersFor(rules Rules, a store.Alert, pausedUntil, now time.Time) Reminders {
	if rules.Alert == nil || a.State != store.AlertFiring || a.ToldAt.IsZero() {
		return Reminders{}
	}
	if pausedUntil.After(now) {
		return Reminders{Next: pausedUntil}
	}
	if rules.Quiet(now) {
		return Reminders{Next: rules.QuietHours.NextClosing(now)}
	}
	var owed Reminders
	askAgainAt := func(t time.Time) {
		if owed.Next.IsZero() || t.Before(owed.Next) {
			owed.Next = t
		}
	}
	if every := rules.Alert.Repeat.Std(); every > 0 {
		due := cmp.Or(a.RemindedAt, a.ToldAt).Add(every)
		owed.Remind = !due.After(now)
		if owed.Remind {
			due = now.Add(every)
		}
		askAgainAt(due)
	}
	if rules.Alert.Escalate != nil && a.Escalation == 0 {
		due := a.ToldAt.Add(rules.Alert.Escalate.After.Std())
		owed.Escalate = !due.After(now)
		if !owed.Escalate {
			askAgainAt(due)
		}
	}
	return owed
}
