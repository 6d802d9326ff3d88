package manifest

import (
	"regexp"
	"strings"
)

var (
	destinationForm = regexp.MustCompile(`^(#[^\s#<>]+|[CGDUW][A-Z0-9]+|channel:[CGD][A-Z0-9]+|user:[UW][A-Z0-9]+)$`)
	channelForm     = regexp.MustCompile(`^(#[^\s#<>]+|(channel:)?[CG][A-Z0-9]+)$`)
	mentionForm     = regexp.MustCompile(`^(@here|@channel|@everyone|[UWS][A-Z0-9]+)$`)
	timestampForm   = regexp.MustCompile(`^\d+\.\d+$`)
)

func (r *report) delivery(d Delivery) {
	switch {
	case d.Mode == DeliverWebhook:
		r.url("delivery.to", withoutVariables(d.To))
		for key, set := range map[string]bool{"delivery.thread": d.Thread != "", "delivery.mention": len(d.Mention) > 0, "delivery.chart": d.Chart != "", "delivery.reply": d.Reply} {
			if set {
				r.addf(key, `%s is for Slack, and mode is "webhook": remove it`, key)
			}
		}
	case d.Mode == DeliverNone:
	case !destinationForm.MatchString(d.To) && (strings.Contains(d.To, "/") || strings.Contains(d.To, "${")):
		r.addf("delivery.to", `delivery.to looks like a URL: add mode = "webhook", or name a channel, like "#markets"`)
	default:
		r.place("delivery.to", d.To)
	}
	r.mentions("delivery.mention", d.Mention)
	if d.Thread != "" && !timestampForm.MatchString(d.Thread) {
		r.addf("delivery.thread", `delivery.thread: %q is not a message's timestamp: for a link that ends in p1767225600123456, write "1767225600.123456"`, d.Thread)
	}
	r.place("delivery.failuresTo", d.FailuresTo)
	r.hours("delivery.quietHours", d.QuietHours)
}

// place checks where in Slack something goes. Empty is the default.
func (r *report) place(key, to string) {
	if to != "" && !destinationForm.MatchString(to) {
		r.addf(key, `%s: %q is not a place in Slack: write "#name", an id like "C012AB3CD" or "U012AB3CD", "channel:<id>" or "user:<id>"`, key, to)
	}
}

func (r *report) channel(key, name string) {
	if !channelForm.MatchString(name) {
		r.addf(key, `%s: %q is not a channel: write "#name", or an id like "C012AB3CD"`, key, name)
	}
}

func (r *report) mentions(key string, whom []string) {
	for i, who := range whom {
		if !mentionForm.MatchString(who) {
			r.addf(entry(key, i), `%s: %q cannot be pinged: write "@here", "@channel", "@everyone", or the id of a user or group, like "U012AB3CD"`, key, who)
		}
	}
}

func (r *report) onMessage(j *Job) {
	if j.OnMessage != "" {
		r.channel("onMessage", j.OnMessage)
	}
	switch {
	case !j.Delivery.Reply:
	case j.OnMessage == "":
		r.addf("delivery.reply", `delivery.reply answers the message that started the run: add onMessage = "#name" at the top, or remove it`)
	case j.Delivery.Thread != "":
		r.addf("delivery.thread", "delivery has both reply and thread: keep one")
	}
}
