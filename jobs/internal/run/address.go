package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// address is where and when a product goes out. Its ending is always the run's verdict.
type address struct {
	ending     ending
	conditions []message.Message
	// post is nil if nothing is to be posted.
	post *store.Post
	// dedupeMark is the mark that the post leaves, if the job has a dedupeKey.
	dedupeMark string
}

func (r *Run) address(ctx context.Context, work assignment, g gate, made Product) address {
	var a address
	env, rules, past := r.envWithResult(work.seen, made), delivery.RulesOf(r.Job), g.past
	found := delivery.Finding{Holds: true, Forced: r.Record.Forced, Made: true, CarriesEvents: len(work.events) > 0}
	// A heartbeat's own rules swallow no other job's event.
	ownRules := len(work.events) == 0

	if r.Job.PostWhen != nil && ownRules {
		postWhen := r.test(ctx, "postWhen", r.Job.PostWhen, env)
		a.conditions, a.ending = postWhen.addTo(a.conditions), postWhen.ending
		if !a.ending.ends() && !postWhen.holds {
			a.ending = silent(record.PostWhen, postWhen.explanation)
		}
		if a.ending.ends() {
			return a
		}
	}
	var key dedupeKey
	if r.Job.DedupeKey != nil && ownRules {
		key, a.ending = r.dedupeKey(ctx, env)
		if a.ending.ends() {
			return a
		}
		a.dedupeMark = key.mark
		past.KeyRestsUntil, past.KeyHeldUntil = key.restsUntil, key.heldUntil
	}
	if r.Job.UrgentWhen != nil && rules.Quiet(r.Vars.Now) {
		urgentWhen := r.test(ctx, "urgentWhen", r.Job.UrgentWhen, env)
		a.conditions, a.ending, found.Urgent = urgentWhen.addTo(a.conditions), urgentWhen.ending, urgentWhen.holds
		if a.ending.ends() {
			return a
		}
	}

	decision := delivery.Decide(rules, past, found, r.Vars.Now)
	a.ending.verdict = decision.Outcome.For(decision.Reason, r.explain(decision, past, key.shown))
	if decision.Outcome == record.Pending {
		a.post = new(r.post(made, decision))
	}
	return a
}

// dedupeKey is the value of `delivery.dedupeKey`, and what its last post has left.
type dedupeKey struct {
	mark                  string
	shown                 message.Message
	restsUntil, heldUntil time.Time
}

func (r *Run) dedupeKey(ctx context.Context, env any) (key dedupeKey, end ending) {
	value, err := evalKey(ctx, r.Job.DedupeKey, env)
	if err != nil {
		return key, r.badExpression(ctx, "delivery.dedupeKey", err)
	}
	exact, _ := json.Marshal(value) // Format, beside it, covers what JSON cannot hold.
	key.mark = fmt.Sprintf("%.16x", sha256.Sum256(append(exact, cond.Format(value)...)))
	key.shown = message.Quote(agent.Clip(cond.Format(value), 50))
	err = r.DB.Read(ctx, func(db *store.Reader) {
		key.restsUntil = db.MarkedUntil(store.Mark{Kind: store.DedupeMark, Job: r.Job.ID, Key: key.mark})
		key.heldUntil = db.MarkedUntil(store.Mark{Kind: store.HeldMark, Job: r.Job.ID, Key: key.mark})
	})
	if err != nil {
		return key, r.failure(ctx, record.Delivery, err)
	}
	return key, ending{}
}
