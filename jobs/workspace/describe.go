package workspace

import (
	"cmp"
	"net/url"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

// DestinationWords says where the job's posts go. Of an address it gives the host alone, since the rest may be a secret.
func (j *Job) DestinationWords() message.Message {
	if !j.Spec.Delivery.Reply {
		return j.targetWords()
	}
	thread := message.New("jobWords.inThread", "channel", j.Spec.OnMessage)
	if j.Spec.Schedule == nil && j.Spec.Webhook == nil && j.Spec.After == "" {
		return thread
	}
	return message.New("jobWords.orElse", "thread", thread, "place", j.targetWords())
}

// targetWords says where a post goes that answers no message.
func (j *Job) targetWords() message.Message {
	d := j.Spec.Delivery
	switch {
	case d.Mode == manifest.DeliverNone:
		return message.New("jobWords.nowhere")
	case d.Mode == manifest.DeliverWebhook:
		if address, err := url.Parse(d.To); err == nil && address.Host != "" {
			return message.New("jobWords.webhookAt", "host", address.Host)
		}
		return message.New("jobWords.webhook")
	case d.To == "":
		return message.New("jobWords.ownersDM")
	default:
		return message.Quote(d.To)
	}
}

// TimingWords says what starts the job.
func (j *Job) TimingWords() message.Message {
	var triggers []message.Message
	if j.Schedule != nil {
		triggers = append(triggers, j.Schedule.Words())
	}
	if j.Spec.After != "" {
		triggers = append(triggers, message.New("jobWords.after", "job", j.Spec.After))
	}
	if j.Spec.OnMessage != "" {
		triggers = append(triggers, message.New("teams.onMessage", "channel", j.Spec.OnMessage))
	}
	if j.Spec.Webhook != nil {
		triggers = append(triggers, message.New("jobWords.onWebhook"))
	}
	return cmp.Or(message.Clauses(triggers...), message.New("jobWords.byHand"))
}

// WorkWords says what a run does.
func (j *Job) WorkWords() message.Message {
	work := message.New("jobWords.postsText")
	kind := j.Spec.Payload.Kind
	switch {
	case kind == manifest.Command:
		work = message.New("jobWords.runsCommand")
	case j.Spec.WakeMode == manifest.WakeNextHeartbeat:
		work = message.New("jobWords.queuesEvent")
	case j.Spec.SessionTarget == manifest.Main:
		work = message.New("jobWords.asksInMain", "model", j.Models[0].ID)
	case j.Spec.SessionTarget == manifest.Isolated:
		work = message.New("jobWords.asksIsolated", "model", j.Models[0].ID)
	case kind.UsesModel():
		work = message.New("jobWords.asksInSession", "model", j.Models[0].ID, "session", j.Spec.SessionTarget)
	}
	if j.When != nil {
		work = message.New("jobWords.gated", "work", work, "condition", plain.Line(j.When.String()))
	}
	return work
}
