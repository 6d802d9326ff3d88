package openclaw

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

const slack = "slack"

var (
	// slackID matches an id as Slack writes it, after a prefix, or in the lower case of a session key.
	slackID     = regexp.MustCompile(`^(?:([CGDUW][A-Z0-9]{5,})|(?i:(?:channel:|user:|group:|direct:|dm:|<[@#])([CGDUW][A-Z0-9]*\d[A-Z0-9]*)(?:(?:\|[^>]*)?>)?)|[@#]?([cgduwCGDUW]0[a-zA-Z0-9]{7,})|(?:channel|user):([CGDUW][A-Z0-9]+))$`)
	channelName = regexp.MustCompile(`^(?:channel:)?#?([\pL\pN_][\pL\pM\pN_.-]*)$`)
	// service matches "telegram:123", and sessionRoute "agent:main:slack:channel:c012ab3cd".
	service      = regexp.MustCompile(`^([A-Za-z][\w-]*):(.+)$`)
	sessionRoute = regexp.MustCompile(`^(?:session:)?agent:[^:]+:([a-z]+):(?:[^:]+:)??((?:channel|group|direct|dm):[^:]+)(?::thread:([\d.]+))?`)
	notService   = regexp.MustCompile(`(?i)^(channel|user|group|direct|dm|https?)$`)
	threadForm   = regexp.MustCompile(`^\d+\.\d+$`)
	notVariable  = regexp.MustCompile(`[^A-Z0-9]+`)
)

// route is where OpenClaw sent a job's result. An empty channel is the chat last used.
type route struct{ channel, to, thread string }

// convertDelivery reads `delivery`, or the payload's keys that older versions have in its place.
func (d *draft) convertDelivery(payload object) {
	delivery := d.source.child("delivery")
	delivery.ignore("bestEffort") // a failed post is tried again here, and never fails the work
	payload.ignore("bestEffortDeliver")
	r := route{
		channel: cmp.Or(delivery.word("channel", "provider"), payload.word("channel", "provider")),
		to:      cmp.Or(delivery.word("to", "chatId", "target", "url"), payload.word("to")),
		thread:  delivery.word("threadId"),
	}
	mode := delivery.term("mode")
	if !payload.flag("deliver", true) && mode == "" {
		mode = "none"
	}
	origin := cmp.Or(d.source.lenient("sessionKey").word("sessionKey"), peek(d.source.values).word("sessionTarget"))
	switch mode {
	case "none", "silent":
		d.deliverNothing()
	case "webhook":
		d.deliverByWebhook(r.to)
	case "", "announce", "deliver":
		d.announce(r.resolved(origin))
	default:
		d.lack("a recipient", "Its delivery mode, %s, is unknown. As written, it posts to your DM.", d.show(mode))
	}
}

// resolved takes the service out of "service:<id>", and falls back on the session in which the job was made.
func (r route) resolved(sessionKey string) route {
	if match := service.FindStringSubmatch(r.channel); match != nil && !slackID.MatchString(r.channel) {
		r.channel, r.to = match[1], cmp.Or(r.to, match[2])
	} else if strings.HasPrefix(r.channel, "#") || slackID.MatchString(r.channel) && strings.ContainsAny(r.channel, "0123456789") {
		r.channel, r.to = slack, cmp.Or(r.to, r.channel)
	}
	r.channel = strings.ToLower(r.channel)
	if r.channel == "last" {
		r.channel = ""
	}
	if match := service.FindStringSubmatch(r.to); match != nil && !notService.MatchString(match[1]) {
		r.channel, r.to = cmp.Or(r.channel, strings.ToLower(match[1])), match[2]
	}
	if match := sessionRoute.FindStringSubmatch(sessionKey); match != nil && r.to == "" && cmp.Or(r.channel, match[1]) == match[1] {
		return route{channel: match[1], to: match[2], thread: cmp.Or(r.thread, match[3])}
	}
	return r
}

// deliverNothing is for a job whose reply OpenClaw did not post. Its model may have sent messages by itself, which it cannot here.
func (d *draft) deliverNothing() {
	sends := sendSigns().MatchString(asked(d.text))
	switch {
	case d.kind == manifest.SystemEvent && peek(d.source.values["payload"]).has("text"):
		d.note(`Its delivery was "none", which did not silence the main session in OpenClaw, so the reply goes to your DM. Write delivery.mode = "none" for silence.`)
	case sends && d.ToMe:
		d.note("It sent its messages by itself. Here its reply goes to your DM.")
	case sends:
		d.lack("a recipient", "It sent its messages by itself, which it cannot here. As written, its reply goes to your DM, as with --to-me.")
	default:
		d.delivery.text("mode", string(manifest.DeliverNone))
	}
}

func (d *draft) announce(r route) {
	to := slackTarget(r)
	switch {
	case r.channel != "" && r.channel != slack, r.to != "" && to == "":
		where := d.show(strings.TrimSpace(r.channel + " " + r.to))
		if d.ToMe {
			d.note("It posted to %s. Here it posts to your DM.", where)
		} else {
			d.lack("a recipient in Slack", "It posted to %s, which is no Slack id or channel. Set delivery.to, or leave it out for your DM, as --to-me does.", where)
		}
		return
	case strings.HasPrefix(to, "channel:D"):
		d.note("It posted to a DM with OpenClaw's bot (%s), which another app cannot enter, so it posts to your DM.", d.show(r.to))
		return
	}
	user, isUser := strings.CutPrefix(to, "user:")
	switch settings := d.settings; {
	case to == "":
		d.note("It named no recipient, so it posts to your DM.")
	case isUser && user == settings.FirstOwner():
	case isUser && settings.IsOwner(user):
		d.owner = user
	case d.keepsToOwner(to):
		return
	default:
		d.public = true
		d.delivery.text("to", to)
		if !isUser {
			d.note("Invite this bot to the channel that it posts to.")
		}
	}
	if d.public && threadForm.MatchString(r.thread) {
		d.delivery.text("thread", r.thread)
	} else if r.thread != "" {
		d.note("It posted under the message %s. Here it posts at the top level.", d.show(r.thread))
	}
}

// keepsToOwner switches off a job of the main session that posted to others, and reports whether it did.
func (d *draft) keepsToOwner(target string) bool {
	if d.session == manifest.Main {
		d.lack("sharePrivate", "It posted to %s from the main session, which would show others your conversation. As written, it posts to your DM. For the old way, add that target and sharePrivate = true under [delivery].", target)
	}
	return d.session == manifest.Main
}

// slackTarget returns "channel:<id>", "user:<id>" or "#name", or "" if the recipient is none of these.
func slackTarget(r route) string {
	if match := slackID.FindStringSubmatch(r.to); match != nil {
		id := strings.ToUpper(strings.Join(match[1:], ""))
		if id[0] == 'U' || id[0] == 'W' {
			return "user:" + id
		}
		return "channel:" + id
	}
	if match := channelName.FindStringSubmatch(r.to); match != nil && (r.channel == slack || r.to[0] == '#') && strings.Trim(match[1], "0123456789") != "" {
		return "#" + match[1]
	}
	return ""
}

func (d *draft) deliverByWebhook(to string) {
	address, err := url.Parse(to)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		d.lack("a recipient", `It posted to a webhook whose address is missing or no URL. As written, it posts to your DM. Set delivery.mode = "webhook" and delivery.to.`)
		return
	}
	if d.keepsToOwner("a webhook") {
		return
	}
	if !isPlainAddress(address) || d.secrets.within(to) {
		name := variableFor("webhook " + d.id)
		d.lack(name, "Its webhook's address may hold a token, and was not copied. Run `vigil secret set %s` and give the whole address.", name)
		to = "${" + name + "}"
	}
	d.public = true
	d.delivery.text("mode", string(manifest.DeliverWebhook))
	d.delivery.text("to", to)
	d.note("Its webhook gets Vigil's JSON, not OpenClaw's, and no bearer token. Check the receiver.")
}
