package delivery

import (
	"cmp"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// MaxAlerts is how many keys of one job may be pending or open at once.
	MaxAlerts = 100
	// MaxItems takes its place with alert.each, and is also the longest list.
	MaxItems = 1000
)

// MaxAlerts returns the limit that holds for a job.
func (r Rules) MaxAlerts() int {
	if r.Alert.Each != "" {
		return MaxItems
	}
	return MaxAlerts
}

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
	// AlertGrows goes with a reply that says what is new, and asks for a new acknowledgement.
	AlertGrows
	// AlertClears starts, or goes on with, the wait for clearAfter.
	AlertClears
	// AlertEnds drops a pending alert, and closes an open one.
	AlertEnds
)

// clearing judges a look at which `when` is false.
func clearing(rules Rules, a store.Alert, now time.Time) Decision {
	decision := Decision{Outcome: record.Silent, Reason: record.When}
	if rules.Alert == nil || a.State == "" {
		return decision
	}
	decision.Alert = AlertEnds
	if endsAt := cmp.Or(a.ClearSince, now).Add(rules.Alert.ClearAfter.Std()); a.IsOpen() && now.Before(endsAt) {
		decision.Alert, decision.Until = AlertClears, endsAt
	}
	return decision
}

// holding judges a look at which `when` holds, and reports whether the alert's state stops the run.
func holding(rules Rules, past Past, result Finding, now time.Time) (decision Decision, stops bool) {
	if rules.Alert == nil {
		return Decision{}, false
	}
	opensAt := cmp.Or(past.Alert.Since, now).Add(rules.Alert.For.Std())
	switch {
	case past.Alert.IsOpen():
		return whileOpen(rules, past, result, now), true
	case past.Alert.State == "" && past.OtherAlerts >= rules.MaxAlerts():
		return Decision{Outcome: record.Skipped, Reason: record.AlertLimit}, true
	case now.Before(opensAt) && !result.Forced:
		return Decision{Outcome: record.Silent, Reason: record.AlertPending, Until: opensAt, Alert: AlertHolds}, true
	case past.Muted.After(now):
		return Decision{Outcome: record.Silent, Reason: record.Muted, Until: past.Muted, Alert: AlertHolds}, true
	}
	return Decision{}, false
}

func whileOpen(rules Rules, past Past, result Finding, now time.Time) Decision {
	switch {
	case result.Refreshes && !result.Made:
		return Decision{Alert: AlertHolds}
	case result.Adds:
		decision := send(rules, past.Hold, result.Urgent || past.Alert.Urgent, now)
		decision.Alert = AlertGrows
		return decision
	}
	return Decision{Outcome: record.Silent, Reason: record.AlertOpen, Alert: AlertHolds}
}

// Owed is what an open alert is owed.
type Owed struct {
	Remind, Escalate bool
	// Next is when to ask again, or zero if nothing more can be owed.
	Next time.Time
}

// Suppressions are what keeps an alert's reminders back, beside its manifest.
type Suppressions struct {
	PausedUntil, QuietUntil time.Time
	// Mutes are those that cover the alert.
	Mutes store.Mutes
}

// RemindersFor says what an alert that nobody has taken is owed now. Both waits count
// from the delivery of its post. After a pause, quiet hours or sleep, one reminder
// stands for all that were missed. The end of a mute brings one too.
func RemindersFor(rules Rules, a store.Alert, suppressed Suppressions, now time.Time) Owed {
	if rules.Alert == nil || a.State != store.AlertFiring || a.ToldAt.IsZero() {
		return Owed{}
	}
	if suppressed.PausedUntil.After(now) {
		return Owed{Next: suppressed.PausedUntil}
	}
	if until := rules.HeldUntil(Hold{Quiet: suppressed.QuietUntil, Muted: suppressed.Mutes.Until(now)}, a.Urgent, now); !until.IsZero() {
		return Owed{Next: until}
	}
	var owed Owed
	askAgainAt := func(t time.Time) {
		if t.After(now) && (owed.Next.IsZero() || t.Before(owed.Next)) {
			owed.Next = t
		}
	}
	last := cmp.Or(a.RemindedAt, a.ToldAt)
	for _, mute := range suppressed.Mutes {
		askAgainAt(mute.Until)
		owed.Remind = owed.Remind || mute.Until.After(last) && !mute.Until.After(now)
	}
	if every := rules.Alert.Repeat.Std(); every > 0 {
		due := last.Add(every)
		owed.Remind = owed.Remind || !due.After(now)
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
