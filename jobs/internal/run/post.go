package run

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// webhookBody is what mode = "webhook" sends.
type webhookBody struct {
	Job         string         `json:"job"`
	ScheduledAt time.Time      `json:"scheduledAt"`
	Text        string         `json:"text"`
	Result      map[string]any `json:"result"`
}

// postOf makes the outbox's row for a product, to be sent at once or when its hold ends.
func postOf(r *Run, made Product, decision delivery.Decision, urgent bool) store.Post {
	d := r.Job.Spec.Delivery
	p := store.Post{
		Token: store.NewToken(), Kind: store.JobPost, Job: r.Job.ID, Owner: r.Job.Owner, Target: r.Job.Target(), Thread: d.Thread,
		Text: made.Text, CreatedAt: r.Now, Held: !decision.Until.IsZero(),
	}
	p.Due = decision.Until
	// A held post is no part of the conversation yet. Chat is shown it once it has arrived.
	p.Known = r.Job.Spec.SessionTarget == manifest.Main && !p.Held
	if p.Urgent = urgent; d.Mode == manifest.DeliverWebhook {
		body, _ := json.Marshal(webhookBody{r.Job.ID, r.Record.ScheduledAt.In(r.Job.Zone), made.Text, made.fields(r.Job)}) // Its values came from JSON.
		p.Kind, p.Text = store.WebhookPost, string(body)
		return p
	}
	if d.Reply && r.Record.Trigger == record.ByMessage || r.Record.Trigger == record.ByAction {
		p.Target, p.Thread = threadOf(r)
	}
	p.Mention = slices.Concat(d.Mention, made.mentions)
	p.Footer, p.Menu, p.Buttons = r.Job.ID, menu(r, p.Token), buttonsOf(r, p.Token)
	p.Alert, p.Gathered = decision.Alert == delivery.AlertOpens, p.Held && r.Owner.QuietUntil.After(r.Now)
	return p
}

// threadOf returns where the message or the post is that has started the run.
func threadOf(r *Run) (channel, thread string) {
	var about struct{ Channel, Thread string }
	_ = json.Unmarshal([]byte(r.Record.Event), &about) // The engine wrote it.
	return about.Channel, about.Thread
}

// menu pauses the job, or mutes no more than the alerts of this post.
func menu(r *Run, token string) []post.Button {
	action, subject := post.Snooze, r.Job.ID
	if r.Job.Spec.Alert != nil {
		action, subject = post.Mute, token
	}
	snooze := func(length string, label message.Message) post.Button {
		return post.Button{Action: action, Label: r.Snapshot.Say(label), Value: length + " " + subject}
	}
	return []post.Button{
		snooze("1h", message.New("post.snoozeHour")),
		snooze("1d", message.New("post.snoozeDay")),
		snooze("7d", message.New("post.snoozeWeek")),
		{Action: post.Why, Label: r.Snapshot.Say(message.New("post.why")), Value: r.Job.ID},
	}
}

func buttonsOf(r *Run, token string) (buttons []post.Button) {
	if r.Job.Spec.Alert != nil {
		buttons = append(buttons, alert.AckButton(r.Snapshot, token))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Job.Spec.Actions)) {
		action := r.Job.Spec.Actions[name]
		buttons = append(buttons, post.Button{
			Action: post.JobAction(name), Label: action.Label, Value: token,
			Confirm: r.Snapshot.Say(message.New("post.confirmAction", "job", action.Job)),
		})
	}
	if r.Job.Spec.Payload.Kind.UsesModel() {
		buttons = append(buttons, post.Button{Action: post.Fewer, Label: r.Snapshot.Say(message.New("post.fewer")), Value: token})
	}
	return buttons
}
