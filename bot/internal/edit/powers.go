package edit

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// power is one thing that a configuration can run, reach or allow. A proposal lists those that it adds and removes.
type power struct {
	words   message.Message
	harmful bool
}

// powers holds each power once.
type powers []power

func (p *powers) add(harmful bool, words message.Message) {
	if each := (power{words, harmful}); !slices.Contains(*p, each) {
		*p = append(*p, each)
	}
}

func (p *powers) note(words message.Message) { p.add(false, words) }
func (p *powers) warn(words message.Message) { p.add(true, words) }

// since returns a line for each power that is new or gone. Those that can do harm come first, and are never cut short.
func (p powers) since(had powers) message.Message {
	var warnings, added, removed []message.Message
	for _, each := range p {
		switch {
		case slices.Contains(had, each):
		case each.harmful:
			warnings = append(warnings, message.New("proposal.newHarmful", "power", each.words))
		case !had.has(each.words):
			added = append(added, message.New("proposal.new", "power", each.words))
		}
	}
	for _, each := range had {
		if !p.has(each.words) {
			removed = append(removed, message.New("proposal.noLonger", "power", each.words))
		}
	}
	return message.Lines(message.Lines(warnings...), listed(added), listed(removed))
}

func (p powers) has(words message.Message) bool {
	return slices.ContainsFunc(p, func(each power) bool { return each.words == words })
}

func (p *powers) command(run manifest.Argv, cwd string, env map[string]string) {
	if run == nil {
		return
	}
	line := run.String()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line = name + "=" + env[name] + " " + line
	}
	if cwd != "" {
		line = "cd " + cwd + "; " + line
	}
	p.warn(message.New("power.command", "command", post.Inline(line)))
}

// request notes the secrets that go to an address, in it or in the other texts, and a token that is written out in it.
func (p *powers) request(address string, texts ...string) {
	if !isSecret(address) { // A secret address goes nowhere but to itself.
		texts = append([]string{address}, texts...)
	}
	for _, name := range secret.References(texts...) {
		p.warn(message.New("power.sendsSecret", "name", post.Inline(name), "host", post.Inline(hostOf(address))))
	}
	if holdsToken(address) {
		p.warn(message.New("power.tokenInAddress", "host", post.Inline(hostOf(address))))
	}
}

func (p *powers) provider(provider manifest.Provider) {
	address := post.Inline(shownAddress(provider.BaseURL))
	if provider.APIKeyEnv == "" {
		p.warn(message.New("power.provider", "address", address))
	} else {
		p.warn(message.New("power.providerWithKey", "address", address, "name", post.Inline(provider.APIKeyEnv)))
	}
	p.request(provider.BaseURL)
	if provider.Headers != nil {
		p.headers(provider.BaseURL, *provider.Headers)
	}
}

// headers names each header without its value, which may be a key that is written out.
func (p *powers) headers(address string, headers map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		p.note(message.New("power.header", "name", post.Inline(name), "host", post.Inline(hostOf(address))))
		p.request(address, headers[name])
	}
}

// jobPowers returns what any of the jobs may do. allowHosts are the private hosts that the owner has accepted already.
func jobPowers(family []*workspace.Job, settings *workspace.Settings, allowHosts []string) powers {
	var p powers
	for _, job := range family {
		for _, s := range job.Sources {
			p.source(s.Access, allowHosts)
		}
		p.payload(job.Spec.Payload)
		for _, model := range job.Models {
			name, _, _ := strings.Cut(model.ID, "/")
			if _, defined := settings.Providers[name]; !defined {
				p.provider(model.Provider)
			}
		}
		p.triggers(job)
		p.delivery(job)
		if owner := job.Spec.Owner; owner != "" {
			p.add(owner != settings.FirstOwner(), message.New("power.worksFor", "user", post.Inline(owner)))
		}
	}
	return p
}

func (p *powers) source(s source.Access, allowHosts []string) {
	if s.Request != nil {
		p.webSource(*s.Request, allowHosts)
	}
	if s.Command != nil {
		p.command(s.Command.Run, s.Command.Cwd, s.Command.Env)
	}
	if !s.Reads.IsZero() {
		p.add(s.Harmful, s.Reads)
	}
	if s.CAFile != "" {
		p.note(message.New("power.certificate", "path", post.Inline(s.CAFile)))
	}
}

func (p *powers) webSource(s source.Request, allowHosts []string) {
	address := post.Inline(shownAddress(s.URL))
	switch {
	case isSecret(s.URL):
		p.note(message.New("power.secretAddress", "name", post.Inline(secret.References(s.URL)[0])))
	case isPrivate(s.URL, allowHosts):
		p.warn(message.New("power.privateAddress", "address", address))
	default:
		p.note(message.New("power.address", "address", address))
	}
	if s.Body != "" || s.Method != "" && !strings.EqualFold(s.Method, http.MethodGet) {
		p.warn(message.New("power.sendsData", "data", post.Inline(strings.TrimSpace(s.Method+" "+s.Body)), "address", address))
	}
	p.request(s.URL, s.Body)
	p.headers(s.URL, s.Headers)
}

func (p *powers) payload(payload manifest.Payload) {
	p.command(payload.Run, payload.Cwd, payload.Env)
	for _, tool := range payload.Tools.Describe() {
		p.add(tool.Harmful, message.New("power.jobTool", "use", tool.Use))
	}
	if payload.Cwd != "" && payload.Kind.UsesModel() {
		p.add(canHarm(payload), message.New("power.folder", "path", post.Inline(payload.Cwd)))
	}
	for _, skill := range payload.Skills {
		p.note(message.New("power.skill", "path", post.Inline(skill)))
	}
}

// triggers warns only if the job that others can start, or that runs elsewhere, could itself do harm.
func (p *powers) triggers(job *workspace.Job) {
	spec := job.Spec
	acts := canHarm(spec.Payload) || slices.ContainsFunc(job.Sources, func(s *source.Source) bool { return s.Command != nil })
	if spec.Webhook != nil {
		p.add(acts, message.New("power.webhook", "name", post.Inline(spec.Webhook.TokenEnv)))
	}
	if spec.OnMessage != "" {
		p.add(acts, message.New("power.onMessage", "channel", post.Inline(spec.OnMessage)))
	}
	if spec.RunsOn != "" {
		p.add(acts, message.New("power.workers", "name", post.Inline(spec.RunsOn)))
	}
}

func (p *powers) delivery(job *workspace.Job) {
	d := job.Spec.Delivery
	if d.Mode == manifest.DeliverNone {
		return
	}
	places := []message.Message{job.DestinationWords()}
	if d.Mode == manifest.DeliverWebhook {
		p.warn(message.New("power.postsToServer", "address", post.Inline(shownAddress(d.To))))
		p.request(d.To)
	}
	if d.Reply {
		p.note(message.New("power.replies", "channel", post.Inline(job.Spec.OnMessage)))
		places = append(places, message.Quote(job.Spec.OnMessage))
	}
	if len(d.Mention) > 0 {
		p.note(message.New("power.pings", "names", post.InlineList(d.Mention)))
	}
	if alert := job.Spec.Alert; alert != nil && alert.Escalate != nil {
		e := alert.Escalate
		told := append([]string{cmp.Or(e.To, job.Target())}, e.Mention...)
		p.note(message.New("power.escalates", "after", length(e.After), "names", post.InlineList(told)))
		places = append(places, message.Quote(e.To))
	}
	if !job.PostsToOwnerAlone() && (d.SharePrivate || readsOwnThings(job)) {
		p.warn(message.New("power.sharesPrivate", "places", message.List(places...)))
	}
}

// readsOwnThings reports whether a job reads mail, or files on the bot's machine.
func readsOwnThings(job *workspace.Job) bool {
	return slices.ContainsFunc(job.Sources, func(s *source.Source) bool { return s.Personal }) ||
		job.Spec.Payload.Tools.Any(func(tool manifest.Tool) bool { return tool.Files && tool.Reads })
}

func canHarm(payload manifest.Payload) bool {
	return payload.Run != nil || payload.Tools.Any(func(tool manifest.Tool) bool { return tool.Harmful })
}
