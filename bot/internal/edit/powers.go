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
	// leadsTo, unless zero, is the harm that a job can do once this has started it.
	leadsTo message.Message
}

// powers holds each of a snapshot's once.
type powers struct {
	snapshot *workspace.Snapshot
	all      []power
}

func (p *powers) add(harmful bool, words message.Message) {
	p.put(power{words: words, harmful: harmful})
}

func (p *powers) put(each power) {
	if !slices.Contains(p.all, each) {
		p.all = append(p.all, each)
	}
}

// starts adds a way to start a job, which is a warning only if that job can do harm.
func (p *powers) starts(words, harm message.Message) { p.put(power{words, !harm.IsZero(), harm}) }

func (p *powers) note(words message.Message) { p.add(false, words) }
func (p *powers) warn(words message.Message) { p.add(true, words) }

// addPowers adds a line for each power that is new or gone. Those that can do harm are warnings, and are never cut short.
func (s *section) addPowers(others rank, had, has powers) {
	var warnings, added, removed []message.Message
	for _, each := range has.all {
		switch {
		case slices.ContainsFunc(had.all, func(old power) bool { return old.words == each.words && old.harmful == each.harmful }):
		case !each.leadsTo.IsZero():
			warnings = append(warnings, message.New("proposal.newHarmful", "power", message.New("power.leadsTo", "start", each.words, "harm", each.leadsTo)))
		case each.harmful:
			warnings = append(warnings, message.New("proposal.newHarmful", "power", each.words))
		case !had.has(each.words):
			added = append(added, message.New("proposal.new", "power", each.words))
		}
	}
	for _, each := range had.all {
		if !has.has(each.words) {
			removed = append(removed, message.New("proposal.noLonger", "power", each.words))
		}
	}
	s.add(warning, warnings...)
	s.add(others, added...)
	s.add(others, removed...)
}

func (p *powers) has(words message.Message) bool {
	return slices.ContainsFunc(p.all, func(each power) bool { return each.words == words })
}

// plain fills in the variables whose values come from [env], and leaves each secret's ${NAME}.
func (p *powers) plain(text string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string {
		name := secret.References(written)[0]
		if value := p.snapshot.Settings.Env[name]; value != "" && value == p.snapshot.Env.Get(name) {
			return value
		}
		return written
	})
}

// address quotes an address.
func (p *powers) address(written string) string { return post.Inline(shownAddress(p.plain(written))) }

func (p *powers) command(run manifest.Argv, cwd string, env map[string]string) {
	if run == nil {
		return
	}
	line := run.String()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		line = name + "=" + p.plain(env[name]) + " " + line
	}
	if cwd != "" {
		line = "cd " + cwd + "; " + line
	}
	p.warn(message.New("power.command", "command", post.Inline(line)))
}

// request notes the secrets that go to an address, in it or in the other texts, and a token that is written out in it.
func (p *powers) request(address string, texts ...string) {
	address = p.plain(address)
	if !isSecret(address) { // A secret address goes nowhere but to itself.
		texts = append([]string{address}, texts...)
	}
	for _, name := range secret.References(p.plain(strings.Join(texts, " "))) {
		p.warn(message.New("power.sendsSecret", "name", post.Inline(name), "host", post.Inline(hostOf(address))))
	}
	if holdsToken(address) {
		p.warn(message.New("power.tokenInAddress", "host", post.Inline(hostOf(address))))
	}
}

func (p *powers) provider(provider manifest.Provider) {
	address := p.address(provider.BaseURL)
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
		p.note(message.New("power.header", "name", post.Inline(name), "host", post.Inline(hostOf(p.plain(address)))))
		p.request(address, headers[name])
	}
}

// jobPowers returns what any of the jobs may do. allowHosts are the private hosts that the owner has accepted already.
func jobPowers(snapshot *workspace.Snapshot, family []*workspace.Job, allowHosts []string) powers {
	p, settings := powers{snapshot: snapshot}, snapshot.Settings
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
		p.actions(job)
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
	s.URL = p.plain(s.URL)
	address := p.address(s.URL)
	switch {
	case isSecret(s.URL):
		p.note(message.New("power.secretAddress", "name", post.Inline(secret.References(s.URL)[0])))
	case isPrivate(s.URL, allowHosts):
		p.warn(message.New("power.privateAddress", "address", address))
	default:
		p.note(message.New("power.address", "address", address))
	}
	p.sentData(s)
	p.request(s.URL, s.Body)
	p.headers(s.URL, s.Headers)
}

func (p *powers) sentData(s source.Request) {
	if s.Body != "" || s.Method != "" && !strings.EqualFold(s.Method, http.MethodGet) {
		p.warn(message.New("power.sendsData", "data", post.Inline(strings.TrimSpace(s.Method+" "+p.plain(s.Body))), "address", p.address(s.URL)))
	}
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

// harm lists the commands, the tools and the requests with which jobs can change things. It is zero if there are none.
func (p *powers) harm(all ...*workspace.Job) message.Message {
	acts := powers{snapshot: p.snapshot}
	for _, job := range all {
		for _, s := range job.Sources {
			if s.Command != nil {
				acts.command(s.Command.Run, s.Command.Cwd, s.Command.Env)
			}
			if s.Request != nil {
				acts.sentData(*s.Request)
			}
		}
		acts.payload(job.Spec.Payload)
	}
	var harmful []message.Message
	for _, each := range acts.all {
		if each.harmful {
			harmful = append(harmful, each.words)
		}
	}
	return message.List(harmful...)
}

// triggers are the ways in which others can start a job, and where it runs.
func (p *powers) triggers(job *workspace.Job) {
	spec, harm := job.Spec, p.harm(job)
	if spec.Webhook != nil {
		p.starts(message.New("power.webhook", "name", post.Inline(spec.Webhook.TokenEnv)), harm)
	}
	if spec.OnMessage != "" {
		p.starts(message.New("power.onMessage", "channel", post.Inline(spec.OnMessage)), harm)
	}
	if spec.RunsOn != "" {
		p.starts(message.New("power.workers", "name", post.Inline(spec.RunsOn)), harm)
	}
}

// actions counts, as a button's harm, that of its job and of those that run after it, and the servers that they call.
func (p *powers) actions(job *workspace.Job) {
	for _, name := range slices.Sorted(maps.Keys(job.Spec.Actions)) {
		action := job.Spec.Actions[name]
		var started []*workspace.Job
		if target := p.snapshot.Job(action.Job); target != nil {
			started = append(started, target)
		}
		var calls []message.Message
		for i := 0; i < len(started); i++ {
			for _, follower := range p.snapshot.Followers(started[i].ID) {
				if !slices.Contains(started, follower) {
					started = append(started, follower)
				}
			}
			if d := started[i].Spec.Delivery; d.Mode == manifest.DeliverWebhook {
				calls = append(calls, message.New("power.postsToServer", "address", p.address(d.To)))
			}
		}
		label, target := post.Inline(action.Label), post.Inline(action.Job)
		words := message.New("power.ownersButton", "label", label, "job", target)
		if action.By == manifest.Members {
			words = message.New("power.membersButton", "label", label, "job", target)
		}
		p.starts(words, message.List(p.harm(started...), message.List(calls...)))
	}
}

func (p *powers) delivery(job *workspace.Job) {
	d := job.Spec.Delivery
	if d.FailuresTo != "" {
		p.note(message.New("power.failuresTo", "channel", post.Inline(d.FailuresTo)))
	}
	if d.Mode == manifest.DeliverNone {
		return
	}
	places := []message.Message{job.DestinationWords()}
	if d.Mode == manifest.DeliverWebhook {
		p.warn(message.New("power.postsToServer", "address", p.address(d.To)))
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
