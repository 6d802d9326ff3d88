package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/words"
)

// destination is where and when a product goes out. Its ending is always the run's verdict.
type destination struct {
	ending     ending
	conditions []message.Message
	// post is nil if nothing is to be posted.
	post *store.Post
	// dedupeKey is a digest of that key's value, if the job has one.
	dedupeKey string
	// alert is what this does to the run's alert, and urgent says that nothing but a mute holds it.
	alert  delivery.AlertChange
	urgent bool
}

func address(ctx context.Context, r *Run, work assignment, g gate, made Product) destination {
	var d destination
	env, rules, past := work.after(made), delivery.RulesOf(r.Job), g.past
	found := delivery.Finding{Holds: true, Forced: r.Record.Forced, Made: true, CarriesEvents: len(work.events) > 0}
	// A heartbeat's own rules swallow no other job's event, and an alert with no model has no result to test.
	ownRules := len(work.events) == 0 && !made.overBudget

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
	if r.Job.DedupeKey != nil && ownRules && !g.refreshes {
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

	found.Urgent = r.Record.Trigger == record.ByAction || meetsUrgentWatch(r, made)
	if r.Job.UrgentWhen != nil && !found.Urgent {
		urgentWhen := work.test(ctx, r, "urgentWhen", r.Job.UrgentWhen, env)
		found.Urgent = urgentWhen.holds
		if isHeld := !rules.HeldUntil(past.Hold, false, r.Now).IsZero(); isHeld && !made.overBudget {
			d.conditions, d.ending = urgentWhen.addTo(d.conditions), urgentWhen.ending
		}
		if d.ending.ends() {
			return d
		}
	}
	// An alert from before its text was kept has nothing to compare with.
	if found.Refreshes = g.refreshes; g.news && past.Alert.Text != "" {
		made.Text = alert.AddedLines(past.Alert.Text, made.Text)
		found.Adds = made.Text != ""
	}
	decision := delivery.Decide(rules, past, found, r.Now)
	d.ending.verdict, d.alert, d.urgent = decision.Outcome.For(decision.Reason, explain(r, decision, past, shownKey)), decision.Alert, found.Urgent
	if decision.Outcome == record.Pending {
		d.post = new(postOf(r, made, decision, found.Urgent))
	}
	return d
}

// meetsUrgentWatch reports whether a post is about something of which its owner asked to be told at once:
// the model has resolved that watch, or the post has most of its words.
func meetsUrgentWatch(r *Run, made Product) bool {
	const maxTerms = 2000
	return r.Job.ReadsMemory() && slices.ContainsFunc(r.Owner.Watches, func(watch store.Note) bool {
		if !watch.Urgent {
			return false
		}
		wanted, said := words.Terms(watch.Text, maxTerms), words.Terms(made.Text, maxTerms)
		missing := slices.DeleteFunc(slices.Clone(wanted), func(term string) bool { return slices.Contains(said, term) })
		return slices.Contains(made.staged.Resolved, watch.ID) || 2*len(missing) < len(wanted)
	})
}
