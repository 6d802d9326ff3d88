package workspace

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// Destination says in words where the job's posts go. Of an address it gives the host alone, since the rest may be a secret.
func (j *Job) Destination() string {
	switch d := j.Spec.Delivery; {
	case d.Mode == manifest.DeliverNone:
		return "nowhere"
	case d.Mode == manifest.DeliverWebhook:
		if address, err := url.Parse(d.To); err == nil && address.Host != "" {
			return "a webhook at " + address.Host
		}
		return "a webhook"
	case d.To == "":
		return "the owner's DM"
	default:
		return d.To
	}
}

// Timing says in words what starts the job.
func (j *Job) Timing() string {
	var triggers []string
	if j.Schedule != nil {
		triggers = append(triggers, j.Schedule.String())
	}
	if j.Spec.After != "" {
		triggers = append(triggers, "after "+j.Spec.After)
	}
	if j.Spec.Webhook != nil {
		triggers = append(triggers, "on a webhook")
	}
	return cmp.Or(strings.Join(triggers, "; "), "only by hand")
}

// Work says in words what a run does.
func (j *Job) Work() string {
	work := "posts a text, with no model"
	switch kind := j.Spec.Payload.Kind; {
	case kind == manifest.Command:
		work = "runs a command, with no model"
	case j.Spec.WakeMode == manifest.WakeNextHeartbeat:
		work = "queues an event for the next heartbeat"
	case j.Spec.SessionTarget == manifest.Main:
		work = "asks " + j.Models[0].ID + ", in the main session"
	case j.Spec.SessionTarget == manifest.Isolated:
		work = "asks " + j.Models[0].ID + ", isolated"
	case kind.UsesModel():
		work = "asks " + j.Models[0].ID + ", in " + string(j.Spec.SessionTarget)
	}
	if j.When != nil {
		work += ", when " + strings.Join(strings.Fields(j.When.String()), " ")
	}
	return work
}
