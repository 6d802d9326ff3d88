package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/vigil/vigil/jobs/internal/language/cond"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const timeLayout = "2006-01-02 15:04"

// webhookBody is what mode = "webhook" sends.
type webhookBody struct {
	Job         string         `json:"job"`
	ScheduledAt time.Time      `json:"scheduledAt"`
	Text        string         `json:"text"`
	Result      map[string]any `json:"result"`
}

func (r *Run) checkDuplicate(ctx context.Context) {
	if r.Job.DedupeKey == nil || len(r.events) > 0 {
		return
	}
	key, err := r.Job.DedupeKey.Eval(r.envWithResult())
	if err == nil && key == nil {
		err = fmt.Errorf("%s has no value: check its spelling, or give a default with ??", r.Job.DedupeKey)
	}
	if err != nil {
		r.failCondition("delivery.dedupeKey", err)
		return
	}
	exact, _ := json.Marshal(key) // Format, beside it, covers what JSON cannot hold
	r.dedupeMark = fmt.Sprintf("dedupe:%s:%.16x", r.Job.ID, sha256.Sum256(append(exact, cond.Format(key)...)))
	var posted, held bool
	err = r.DB.Read(ctx, func(db *store.Reader) {
		posted, held = db.Marked(r.dedupeMark, r.Vars.Now), db.Marked(r.heldMark(), r.Vars.Now)
	})
	if held && r.Job.UrgentWhen != nil {
		urgent, err := r.Job.UrgentWhen.Bool(r.envWithResult())
		posted = posted && !urgent && err == nil // address reports the error
	}
	if err != nil {
		r.fail(ctx, record.Delivery, err)
	} else if posted {
		shown := agent.Clip(r.Snapshot.Env.Hide(cond.Format(key)), 50)
		r.silent(record.Duplicate, fmt.Sprintf("it has already posted with this dedupeKey: %s = %s", r.Job.DedupeKey, shown))
	}
}

// heldMark says that the post with this dedupeKey is still held, so that an urgent one is no repeat.
func (r *Run) heldMark() string { return r.dedupeMark + ":held" }

// address makes the post, to be sent at once or when the quiet hours end.
func (r *Run) address(context.Context) {
	d, now := r.Job.Spec.Delivery, r.Vars.Now
	if d.Mode == manifest.DeliverNone {
		r.silent(record.NoDelivery, `delivery.mode is "none"`)
		return
	}
	p := &store.Post{
		Kind: store.JobPost, Job: r.Job.ID, Owner: r.Job.Owner, Target: r.Job.Target(), Thread: d.Thread, Text: r.Text,
		Extras: store.Extras{Mention: d.Mention}, CreatedAt: now,
	}
	if d.Mode == manifest.DeliverWebhook {
		body, _ := json.Marshal(webhookBody{r.Job.ID, r.Record.ScheduledAt.In(r.Job.Zone), r.Text, r.Fields()}) // values from JSON
		p.Kind, p.Text = store.WebhookPost, string(body)
	}
	if p.Held = r.Job.QuietHours != nil && r.Job.QuietHours.Contains(now); p.Held && r.Job.UrgentWhen != nil {
		urgent, _ := r.test("urgentWhen", r.Job.UrgentWhen, r.envWithResult())
		if p.Held = !urgent; r.Err != nil {
			return
		}
	}
	// A held post is no part of the conversation yet. Chat is shown it once it has arrived.
	p.Known = r.Job.Spec.SessionTarget == manifest.Main && !p.Held
	r.Post, r.Verdict = p, record.Pending.Because(record.Delivery, r.reasons())
	if p.Held {
		p.Due = r.Job.QuietHours.NextClosing(now)
		r.Verdict = record.Pending.Because(record.QuietHours, "quiet hours hold it until "+p.Due.In(r.Job.Zone).Format(timeLayout)+"; "+r.reasons())
	}
}
