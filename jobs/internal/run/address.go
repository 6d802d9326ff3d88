package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// destination is where and when a product goes out. Its ending is always the run's verdict.
type destination struct {
	ending     ending
	conditions []message.Message
	// post is nil if nothing is to be posted.
	post *store.Post
	// dedupeKey is a digest of that key's value, if the job has one.
	dedupeKey string
}

func address(ctx context.Context, r *Run, work assignment, g gate, made Product) destination {
	var d destination
	env, rules, past := work.after(made), delivery.RulesOf(r.Job), g.past
	found := delivery.Finding{Holds: true, Forced: r.Record.Forced, Made: true, CarriesEvents: len(work.events) > 0}
	// A heartbeat's own rules swallow no other job's event.
	ownRules := len(work.events) == 0

	if r.Job.PostWhen != nil && ownRules {
		postWhen := work.test(ctx, r, "postWhen", r.Job.PostWhen, env)
		d.conditions, d.ending = postWhen.addTo(d.conditions), postWhen.ending
		if !d.ending.ends() && !postWhen.holds {
			d.ending = silent(record.PostWhen, postWhen.explanation)
		}
		if d.ending.ends() {
			return d
		}
	}

	var shownKey message.Message
	if r.Job.DedupeKey != nil && ownRules {
		value, err := valueOf(ctx, r.Job.DedupeKey, env)
		if err != nil {
			d.ending = badExpression(ctx, r, "delivery.dedupeKey", err)
			return d
		}
		exact, _ := json.Marshal(value) // Format, beside it, covers what JSON cannot hold.
		d.dedupeKey = fmt.Sprintf("%.16x", sha256.Sum256(append(exact, cond.Format(value)...)))
		shownKey = message.Quote(agent.Clip(cond.Format(value), 50))
		past.KeyRestsUntil, past.KeyHeldUntil = r.Past.Resting[d.dedupeKey], r.Past.Held[d.dedupeKey]
	}

	if r.Job.UrgentWhen != nil && rules.Quiet(r.Now) {
		urgentWhen := work.test(ctx, r, "urgentWhen", r.Job.UrgentWhen, env)
		d.conditions, d.ending, found.Urgent = urgentWhen.addTo(d.conditions), urgentWhen.ending, urgentWhen.holds
		if d.ending.ends() {
			return d
		}
	}

	decision := delivery.Decide(rules, past, found, r.Now)
	d.ending.verdict = decision.Outcome.For(decision.Reason, explain(r, decision, past, shownKey))
	if decision.Outcome == record.Pending {
		d.post = new(postOf(r, made, decision))
	}
	return d
}
