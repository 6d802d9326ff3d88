package run

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// gate is what is known before the payload. Its ending, if it has one, keeps the job's own work from being done.
type gate struct {
	ending     ending
	conditions []message.Message
	// alerts are what this look does to the job's alerts, short of opening one.
	alerts []alert.Step
	// past is for the decision about delivery. Its alert's Key is this run's.
	past delivery.Past
	// refreshes says that the payload is carried out for an alert that is open, and news that news or an event is the reason.
	refreshes, news bool
}

func passGate(ctx context.Context, r *Run, v *variables) gate {
	if r.isReleasedEvent() { // It passed the gate when it was queued.
		return gate{}
	}
	when := condition{holds: true}
	if v.noItems {
		when = condition{explanation: message.New("run.noItems")}
	} else if r.Job.When != nil && !r.Record.Forced {
		when = v.test(ctx, r, "when", r.Job.When, v.before())
	}
	if !when.holds && !v.isItem { // A probe's failure is excused only if it is what the alert is for.
		if end := sourceFailure(ctx, r, v, r.Job.Probes); end.ends() {
			return gate{ending: end}
		}
	}
	if when.ending.ends() {
		return gate{ending: when.ending}
	}

	var g gate
	unread := unreadSource(r, v.seen)
	switch {
	case when.holds && r.Owner.Paused:
		g.ending.verdict = record.Skipped.For(record.Paused, message.New("run.paused", "job", r.Job.ID))
		keys, _ := alertKeys(ctx, r, v, true) // With no key there is no alert to keep from clearing.
		for _, a := range r.Past.Alerts {
			if a.IsOpen() && slices.Contains(keys, a.Key) {
				g.alerts = append(g.alerts, alert.Step{Key: a.Key, Change: delivery.AlertHolds, AlertDetails: store.AlertDetails{Rule: a.Rule}})
			}
		}
	case !when.holds && unread != nil:
		g.ending = silent(record.When, message.Clauses(when.explanation, message.New("run.alertsKept", "source", unread.Name, "error", unread.Err)))
	default:
		g = decideBeforePayload(ctx, r, v, when)
	}
	g.conditions = when.addTo(nil)
	return g
}

// decideBeforePayload asks whether a post could go out, and what `when` does to the job's alerts.
func decideBeforePayload(ctx context.Context, r *Run, v *variables, when condition) gate {
	keys, end := alertKeys(ctx, r, v, when.holds)
	if end.ends() {
		return gate{ending: end}
	}
	rules := delivery.RulesOf(r.Job)
	g := gate{past: delivery.Past{LastPost: r.Past.Progress.LastPost, HeldUntil: r.Past.Progress.HeldUntil}}
	g.past.Hold = delivery.Hold{Quiet: r.Owner.QuietUntil, Muted: r.Owner.Mutes.Of("").Until(r.Now)}
	found := delivery.Finding{Holds: when.holds, Forced: r.Record.Forced, Urgent: when.holds && mayBeUrgent(ctx, r, v)}
	for _, key := range keys {
		// There are several keys only where `when` is false, and then the verdict is the same for each.
		g.past = withAlert(r, g.past, key)
		if when.holds && g.past.Alert.IsOpen() {
			g.news = hasNews(r, v, g.past.Alert)
			g.refreshes = g.news || r.Job.Spec.Payload.Kind == manifest.Message
		}
		found.Refreshes = g.refreshes
		g.alerts = append(g.alerts, alertStep(ctx, r, v, g.past.Alert, delivery.Decide(rules, g.past, found, r.Now)))
	}
	decision := delivery.Decide(rules, g.past, found, r.Now)
	if decision.Outcome != "" {
		g.ending = ending{verdict: decision.Outcome.For(decision.Reason, explain(r, decision, g.past, when.explanation))}
	}
	return g
}

// mayBeUrgent reports whether `urgentWhen` holds, or could once there is a result. Its errors are reported then.
func mayBeUrgent(ctx context.Context, r *Run, v *variables) bool {
	if r.Job.UrgentWhen == nil {
		return false
	}
	if r.Job.UrgentWhen.Uses("result") {
		return true
	}
	holds, err := r.Job.UrgentWhen.BoolContext(ctx, v.after(Product{}))
	return holds || err != nil
}

// explain says why a decision is as it is. found is what the condition or the key that it rests on gave.
func explain(r *Run, decision delivery.Decision, past delivery.Past, found message.Message) message.Message {
	switch decision.Reason {
	case record.Cooldown:
		return message.New("run.cooldown", "cooldown", r.Job.Spec.Delivery.Cooldown, "until", r.stamp(decision.Until))
	case record.Muted:
		return message.New("run.muted", "until", r.stamp(decision.Until))
	case record.QuietHours:
		if past.Quiet.After(r.Now) {
			return message.New("run.quiet", "until", r.stamp(decision.Until))
		}
		return message.New("run.quietHours", "until", r.stamp(decision.Until))
	case record.Duplicate:
		return message.New("run.duplicate", "key", r.Job.DedupeKey, "value", found)
	case record.NoDelivery:
		return message.New("run.noDelivery")
	case record.AlertPending:
		return message.Clauses(message.New("run.alertPending", "until", r.stamp(decision.Until)), found)
	case record.AlertOpen:
		return message.Clauses(message.New("run.alertOpen", "since", r.stamp(past.Alert.Since)), found)
	case record.AlertLimit:
		return message.New("run.alertLimit", "most", delivery.RulesOf(r.Job).MaxAlerts(), "key", past.Alert.Key)
	case record.When:
		return message.Clauses(found, explainClearing(r, decision, past.Alert))
	default:
		return message.Message{}
	}
}
