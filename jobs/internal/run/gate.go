package run

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// gate is what is known before the payload. Its ending, if it has one, keeps the job's own work from being done.
type gate struct {
	ending     ending
	conditions []message.Message
	// numbers are the tracked ones that this look gave, by name.
	numbers map[string]float64
	// alerts are what this look does to the job's alerts, short of opening one.
	alerts []alert.Step
	// past is for the decision about delivery. Its alert's Key is this run's.
	past delivery.Past
}

func (r *Run) gate(ctx context.Context, seen Observation) gate {
	if r.isReleasedEvent() { // It passed the gate when it was queued.
		return gate{}
	}
	if end := r.checkSources(ctx, seen); end.ends() {
		return gate{ending: end}
	}
	numbers, end := r.track(ctx, seen)
	if end.ends() {
		return gate{ending: end}
	}
	when := r.testWhen(ctx, seen)
	if when.ending.ends() {
		return gate{ending: when.ending, numbers: numbers}
	}
	var g gate
	unread := r.unreadSource(seen)
	switch {
	case when.holds && r.past.paused:
		g.ending.verdict = record.Skipped.For(record.Paused, message.New("run.paused", "job", r.Job.ID))
	case !when.holds && unread != nil:
		g.ending = silent(record.When, message.Clauses(when.explanation, message.New("run.alertsKept", "source", unread.Name, "error", unread.Err)))
	default:
		g = r.decideBeforePayload(ctx, seen, when)
	}
	g.numbers, g.conditions = numbers, when.addTo(nil)
	return g
}

func (r *Run) testWhen(ctx context.Context, seen Observation) condition {
	if r.Job.When == nil || r.Record.Forced {
		return condition{holds: true}
	}
	return r.test(ctx, "when", r.Job.When, r.env(seen))
}

// decideBeforePayload asks whether a post could go out, and what `when` does to the job's alerts.
func (r *Run) decideBeforePayload(ctx context.Context, seen Observation, when condition) gate {
	keys, end := r.alertKeys(ctx, seen, when.holds)
	if end.ends() {
		return gate{ending: end}
	}
	rules := delivery.RulesOf(r.Job)
	found := delivery.Finding{Holds: when.holds, Forced: r.Record.Forced, Urgent: r.mayBeUrgent(ctx, seen, rules)}
	g := gate{past: delivery.Past{LastPost: r.past.progress.LastPost, HeldUntil: r.past.progress.HeldUntil}}
	for _, key := range keys {
		// There are several keys only where `when` is false, and then the verdict is the same for each.
		g.past = r.withAlert(g.past, key)
		change := delivery.Decide(rules, g.past, found, r.Vars.Now).Alert
		g.alerts = append(g.alerts, r.alertStep(ctx, seen, g.past.Alert, change))
	}
	decision := delivery.Decide(rules, g.past, found, r.Vars.Now)
	if decision.Outcome != "" {
		g.ending = ending{verdict: decision.Outcome.For(decision.Reason, r.explain(decision, g.past, when.explanation))}
	}
	return g
}

func (r *Run) checkSources(ctx context.Context, seen Observation) ending {
	for _, reading := range seen {
		if reading.Err != nil && reading.Spec.OnError == manifest.Fail {
			return r.failure(ctx, record.Source, message.Error("run.sourceFailed", "source", reading.Name, "error", reading.Err))
		}
	}
	return ending{}
}

// mayBeUrgent reports whether `urgentWhen` holds, or could once there is a result. Its errors are reported then.
func (r *Run) mayBeUrgent(ctx context.Context, seen Observation, rules delivery.Rules) bool {
	if r.Job.UrgentWhen == nil || !rules.Quiet(r.Vars.Now) {
		return false
	}
	if r.Job.UrgentWhen.Uses("result") {
		return true
	}
	holds, err := r.Job.UrgentWhen.BoolContext(ctx, r.envWithResult(seen, Product{}))
	return holds || err != nil
}

// explain says why a decision is as it is. found is what the condition or the key that it rests on gave.
func (r *Run) explain(decision delivery.Decision, past delivery.Past, found message.Message) message.Message {
	switch decision.Reason {
	case record.Cooldown:
		return message.New("run.cooldown", "cooldown", r.Job.Spec.Delivery.Cooldown, "until", r.stamp(decision.Until))
	case record.QuietHours:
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
		return message.New("run.alertLimit", "most", delivery.MaxAlerts, "key", past.Alert.Key)
	case record.When:
		return message.Clauses(found, r.explainClearing(decision.Alert, past.Alert))
	default:
		return message.Message{}
	}
}
