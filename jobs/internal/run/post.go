package run

import (
	"encoding/json"
	"time"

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

// postOf makes the outbox's row for a product, to be sent at once or when the quiet hours end.
func postOf(r *Run, made Product, decision delivery.Decision) store.Post {
	d := r.Job.Spec.Delivery
	p := store.Post{
		Token: store.NewToken(), Kind: store.JobPost, Job: r.Job.ID, Owner: r.Job.Owner, Target: r.Job.Target(), Thread: d.Thread,
		Text: made.Text, CreatedAt: r.Now, Held: decision.Reason == record.QuietHours,
	}
	p.Due = decision.Until
	// A held post is no part of the conversation yet. Chat is shown it once it has arrived.
	p.Known = r.Job.Spec.SessionTarget == manifest.Main && !p.Held
	if d.Mode == manifest.DeliverWebhook {
		body, _ := json.Marshal(webhookBody{r.Job.ID, r.Record.ScheduledAt.In(r.Job.Zone), made.Text, made.fields(r.Job)}) // Its values came from JSON.
		p.Kind, p.Text = store.WebhookPost, string(body)
		return p
	}
	if d.Reply && r.Record.Trigger == record.ByMessage {
		var about struct{ Channel, Thread string }
		_ = json.Unmarshal([]byte(r.Record.Event), &about) // The engine wrote it.
		p.Target, p.Thread = about.Channel, about.Thread
	}
	p.Extras = store.Extras{Mention: d.Mention, Footer: r.Job.ID, Menu: menu(r), Buttons: buttonsOf(r, p.Token), Alert: decision.Alert == delivery.AlertOpens}
	return p
}

func menu(r *Run) []post.Button {
	snooze := func(length string, label message.Message) post.Button {
		return post.Button{Action: post.Snooze, Label: r.Snapshot.Say(label), Value: length + " " + r.Job.ID}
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
		buttons = append(buttons, post.Button{Action: post.Ack, Label: r.Snapshot.Say(message.New("post.ack")), Value: token})
	}
	if r.Job.Spec.Payload.Kind.UsesModel() {
		buttons = append(buttons, post.Button{Action: post.Fewer, Label: r.Snapshot.Say(message.New("post.fewer")), Value: token})
	}
	return buttons
}
