package manifest

import (
	"regexp"
	"strings"
)

var (
	destinationForm = regexp.MustCompile(`^(#[^\s#<>]+|[CGDUW][A-Z0-9]+|channel:[CGD][A-Z0-9]+|user:[UW][A-Z0-9]+)$`)
	mentionForm     = regexp.MustCompile(`^(@here|@channel|@everyone|[UWS][A-Z0-9]+)$`)
	timestampForm   = regexp.MustCompile(`^\d+\.\d+$`)
)

func (r *report) delivery(d Delivery) {
	switch {
	case d.Mode == DeliverWebhook:
		r.url("delivery.to", withoutVariables(d.To))
		for key, set := range map[string]bool{"delivery.thread": d.Thread != "", "delivery.mention": len(d.Mention) > 0} {
			if set {
				r.addf(key, `%s is for Slack, and mode is "webhook": remove it`, key)
			}
		}
	case d.Mode == DeliverNone, d.To == "", destinationForm.MatchString(d.To):
	case strings.Contains(d.To, "/") || strings.Contains(d.To, "${"):
		r.addf("delivery.to", `delivery.to looks like a URL: add mode = "webhook", or name a channel, like "#markets"`)
	default:
		r.addf("delivery.to", `delivery.to: %q is not a place in Slack: write "#name", an id like "C012AB3CD" or "U012AB3CD", "channel:<id>" or "user:<id>"`, d.To)
	}
	for i, who := range d.Mention {
		if !mentionForm.MatchString(who) {
			r.addf(entry("delivery.mention", i), `delivery.mention: %q cannot be pinged: write "@here", "@channel", "@everyone", or the id of a user or group, like "U012AB3CD"`, who)
		}
	}
	if d.Thread != "" && !timestampForm.MatchString(d.Thread) {
		r.addf("delivery.thread", `delivery.thread: %q is not a message's timestamp: for a link that ends in p1767225600123456, write "1767225600.123456"`, d.Thread)
	}
	if d.UrgentWhen != "" && d.QuietHours == nil {
		r.addf("delivery.urgentWhen", `delivery.urgentWhen only breaks through quiet hours: add quietHours = { start = "23:00", end = "08:00" }, or remove it`)
	}
	r.hours("delivery.quietHours", d.QuietHours)
}
