package manifest

import (
	"strings"
	"time"
)

// Alert makes `when` a state: the payload runs once as it starts to hold.
type Alert struct {
	For        Duration    `toml:"for" doc:"How long when must have held at every look before the alert opens."`
	ClearAfter Duration    `toml:"clearAfter" doc:"How long when must be false before the alert ends."`
	Resolved   string      `toml:"resolved" doc:"What to say in the thread when it ends, a template that also sees alert.duration, alert.since and alert.key."`
	Repeat     Duration    `toml:"repeat" doc:"How often to remind, in the thread, until someone acknowledges."`
	Escalate   *Escalation `toml:"escalate" doc:"Whom to tell, once, if nobody has acknowledged."`
	Key        string      `toml:"key" doc:"An expr: each value has an alert of its own."`
	Each       string      `toml:"each" doc:"An expr that gives a list. when, key and the text then see item, and each item has an alert of its own."`
	Group      Duration    `toml:"group" doc:"The manifest's alerts that open within so long of the first share its post."`
}

// Escalation is a second post of an alert that nobody has taken.
type Escalation struct {
	After   Duration `toml:"after" rule:"required,positive" example:"\"15m\"" doc:"How long after the alert's post."`
	To      string   `toml:"to" doc:"Where to post: #name, or a channel's or user's id. Default: the alert's thread."`
	Mention []string `toml:"mention" doc:"Whom to ping: @here, @channel, @everyone, or ids of users and groups."`
}

func (r *report) alert(j *Job) {
	a := j.Alert
	switch {
	case a == nil:
		return
	case strings.TrimSpace(j.When) == "":
		r.addf("alert", `an alert needs to know when it holds: add a condition at the top, like when = "!site.ok"`)
	case j.Delivery.Mode != Announce:
		r.addf("delivery.mode", "an alert is a post in Slack that is kept up to date: remove delivery.mode, or [alert]")
	case j.Payload.Kind == Heartbeat, j.Payload.Kind == SystemEvent && j.WakeMode == WakeNextHeartbeat:
		r.addf("alert", `an alert needs a post of its own, and a heartbeat's is shared: use a payload of kind "message" or "agentTurn"`)
	case a.Repeat > 0 && a.Repeat.Std() < time.Second:
		r.addf("alert.repeat", `alert.repeat is too short: the least is "1s"`)
	}
	if a.Escalate != nil {
		r.place("alert.escalate.to", a.Escalate.To)
		r.mentions("alert.escalate.mention", a.Escalate.Mention)
	}
}

func (r *report) track(j *Job) {
	const most = 20
	for name := range j.Track {
		r.identifier("track", name)
	}
	if len(j.Track) > most {
		r.addf("track", "a job tracks at most %d numbers, and this one has %d: split it", most, len(j.Track))
	}
	chart := j.Delivery.Chart
	if _, tracked := j.Track[chart]; chart != "" && !tracked {
		r.addf("delivery.chart", `delivery.chart: %q is not tracked: name one of [track], or add %s = "…" there`, chart, chart)
	}
}
