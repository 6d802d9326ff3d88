// Package delivery decides whether, and when, a run posts. It holds every rule
// about that, as pure functions: the run gathers the facts, and carries the
// decision out.
package delivery

import (
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// FarAhead is how far in the future a stored time must lie to be put down to a clock
// that was wrong. Up to that, Vigil waits for the clock to catch up, and repeats nothing.
const FarAhead = 48 * time.Hour

// Rules are what a manifest says about delivery.
type Rules struct {
	// Cooldown is the rest after a post. With Keyed it is a rest for each dedupeKey, and none means for ever.
	Cooldown time.Duration
	Keyed    bool
	// QuietHours is nil if there are none.
	QuietHours *schedule.Window
	// Nowhere is mode = "none".
	Nowhere bool
	// Alert is nil for a job without [alert].
	Alert *manifest.Alert
}

// RulesOf returns a job's rules.
func RulesOf(job *workspace.Job) Rules {
	return Rules{
		Cooldown:   job.Spec.Delivery.Cooldown.Std(),
		Keyed:      job.DedupeKey != nil,
		QuietHours: job.QuietHours,
		Nowhere:    job.Spec.Delivery.Mode == manifest.DeliverNone,
		Alert:      job.Spec.Alert,
	}
}

// Quiet reports whether the quiet hours are on.
func (r Rules) Quiet(now time.Time) bool { return r.QuietHours != nil && r.QuietHours.Contains(now) }

// Hold is what people have asked for beside the manifest. A time that has passed holds nothing.
type Hold struct {
	// Quiet is the end of the quiet of the owner to whose DM the post goes, and Muted that of the job's or the alert's mute.
	Quiet, Muted time.Time
}

// HeldUntil returns when a post that is made now may leave, or zero for at once. It is the one rule for quiet hours, quiets and mutes.
func (r Rules) HeldUntil(hold Hold, urgent bool, now time.Time) time.Time {
	until := now
	if hold.Muted.After(until) {
		until = hold.Muted
	}
	if !urgent && hold.Quiet.After(until) {
		until = hold.Quiet
	}
	if !urgent && r.Quiet(until) {
		until = r.QuietHours.NextClosing(until)
	}
	if !until.After(now) {
		return time.Time{}
	}
	return until
}

// KeyRestsUntil is when a dedupeKey that is posted at this time may be posted again.
func (r Rules) KeyRestsUntil(posted time.Time) time.Time {
	if r.Cooldown == 0 {
		return store.Forever()
	}
	return posted.Add(r.Cooldown)
}

// Past is what the job has done before.
type Past struct {
	// LastPost is zero if there was none. It is the slot of a run that started on time.
	// HeldUntil is when quiet hours let that post go.
	LastPost, HeldUntil time.Time
	// KeyRestsUntil and KeyHeldUntil are the same for the post that had this run's dedupeKey, if one had.
	KeyRestsUntil, KeyHeldUntil time.Time
	// Alert is the one with this run's key, and OtherAlerts how many more the job has.
	Alert       store.Alert
	OtherAlerts int
	Hold
}

// Finding is what the run has found so far.
type Finding struct {
	// Holds is `when`. Forced says that it was passed by hand.
	Holds, Forced bool
	// Made says that the payload has been carried out, and has something to post.
	Made bool
	// Urgent is `urgentWhen`. Before the payload it is true if the result could make it so.
	Urgent bool
	// CarriesEvents says that the run carries other jobs' events, which its own cooldown must not swallow.
	CarriesEvents bool
	// Refreshes says that the payload is carried out though the alert is open, and Adds that news or an event has added a line to it.
	Refreshes, Adds bool
}

// Decision is what becomes of the run. The zero Outcome says to carry out the payload, and to ask again.
type Decision struct {
	Outcome record.Outcome
	Reason  record.Reason
	// Until is when a cooldown, a hold, or an alert's `for` or `clearAfter` ends, where there is one.
	Until time.Time
	Alert AlertChange
}

// Decide is asked twice in a run: before the payload, so that what could not be
// posted is not paid for, and again with the payload's result.
func Decide(rules Rules, past Past, result Finding, now time.Time) Decision {
	if !result.Holds {
		return clearing(rules, past.Alert, now)
	}
	if decision, stops := holding(rules, past, result, now); stops {
		return decision
	}
	decision := forPost(rules, past, result, now)
	switch {
	case rules.Alert == nil:
	case decision.Outcome == record.Pending:
		decision.Alert = AlertOpens
	case rules.Alert.For > 0:
		decision.Alert = AlertHolds
	}
	return decision
}

// forPost applies the rules that every job has.
func forPost(rules Rules, past Past, result Finding, now time.Time) Decision {
	restsUntil := past.LastPost.Add(rules.Cooldown)
	hasPosted := !past.LastPost.IsZero() && !past.LastPost.After(now.Add(FarAhead))
	resting := !rules.Keyed && rules.Cooldown > 0 && hasPosted && now.Before(restsUntil)
	// An urgent post may overtake one that quiet hours still hold, since nobody has seen that one yet.
	overtakes := func(heldUntil time.Time) bool { return result.Urgent && heldUntil.After(now) }

	switch {
	case resting && !result.CarriesEvents && !overtakes(past.HeldUntil):
		return Decision{Outcome: record.Silent, Reason: record.Cooldown, Until: restsUntil}
	case !result.Made:
		return Decision{}
	case past.KeyRestsUntil.After(now) && !overtakes(past.KeyHeldUntil):
		return Decision{Outcome: record.Silent, Reason: record.Duplicate}
	case rules.Nowhere:
		return Decision{Outcome: record.Silent, Reason: record.NoDelivery}
	}
	return send(rules, past.Hold, result.Urgent, now)
}

// send lets a post go, at once or when nothing holds it any longer.
func send(rules Rules, hold Hold, urgent bool, now time.Time) Decision {
	switch until := rules.HeldUntil(hold, urgent, now); {
	case until.IsZero():
		return Decision{Outcome: record.Pending, Reason: record.Delivery}
	case hold.Muted.After(now):
		return Decision{Outcome: record.Pending, Reason: record.Muted, Until: until}
	default:
		return Decision{Outcome: record.Pending, Reason: record.QuietHours, Until: until}
	}
}
