package chat

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// These cap the post that a thread is under, its job's instructions, and the list of jobs that read memory.
	rootTokens, rootTaskTokens, watcherTokens = 2000, 500, 150
	// jobIDTokens caps the list of jobs that are on.
	jobIDTokens = 80
)

// prepared is a turn that is ready for the model.
type prepared struct {
	agent.Turn
	toolset *tool.Toolset
	shown   shown
}

// shown is what a turn's prompt has that must not be shown again.
type shown struct {
	// lastPost is the last of the jobs' posts, or 0.
	lastPost      int64
	languageOffer bool
}

// words are the person's own: what they said in clips, and what they typed.
func (t *turn) words() string {
	var parts []string
	for _, said := range t.heard {
		parts = append(parts, prompts.Phrase("voiceClip", said))
	}
	return agent.Join(append(parts, t.Text)...)
}

// spoken is the message as the transcript keeps it. In a channel, several people may speak.
// A file's name is outside text, so only the list of sent files has it, under the same time.
func (t *turn) spoken() string {
	text := t.words()
	if files := len(t.files) + len(t.unread); files > 0 {
		text = agent.Join(text, prompts.Phrase("sentCount", files))
	}
	text = cmp.Or(text, prompts.Phrase("forwarded"))
	if t.Direct {
		return text
	}
	return t.Speaker + ": " + text
}

// prepare builds the turn. All that changes from turn to turn is in its last message, so that prompt caches hit.
func (t *turn) prepare(ctx context.Context, account *meter.Account) (prepared, error) {
	settings, m := t.snapshot.Settings, t.memory(account)
	p := prepared{toolset: &tool.Toolset{Snapshot: t.snapshot, MCP: t.MCP, Browser: t.Browser, Search: account.Search, Memory: m, BeforeEffect: t.markEffects, Ask: t.ask}}
	system := workspace.GuestPrompt
	var history agent.History
	var root store.Post
	var kept []store.SentFile
	var known, posts string
	err := t.Writer.DB.Read(ctx, func(r *store.Reader) {
		history = agent.Recollect(r, t.Session, settings.Chat.ContextTokens, settings.Zone, nil)
		kept = r.SentFiles(t.Turn, m.Now)
		if t.Thread != "" {
			root, _ = r.PostAt(t.Channel, t.Thread)
		} else if t.Direct {
			posts, p.shown.lastPost = m.UnseenPosts(r, t.Channel)
		}
		if m.Owner != "" {
			system = workspace.ChatPrompt
			p.toolset.Sightings = func(ctx context.Context, words string) (string, error) {
				return t.Sightings(ctx, t.snapshot, m.Owner, words)
			}
			p.toolset.Watches, p.toolset.NotesOwner = m.Watches(r), tool.NotesOwner.Get(r)
			p.toolset.QuietUntil = r.QuietUntil(m.Owner)
			known = agent.Join(t.jobsOn(), t.watchers(), m.ForChat(r, p.toolset.Watches))
			if until := p.toolset.QuietUntil; until.After(m.Now) {
				known = agent.Join(known, prompts.Phrase("quietOn", agent.Stamp(until, settings.Zone)))
			}
			posts = agent.Join(posts, m.HeldPosts(r))
			p.shown.languageOffer = t.offersLanguage(r)
		}
	})
	if err != nil {
		return p, err
	}
	if p.shown.languageOffer {
		known = agent.Join(known, prompts.Phrase("offerLanguage"))
	}
	if t.steers(root) {
		known = prompts.Phrase("steer", root.Job, root.Job, root.Job)
	}
	others := t.showReceived(p.toolset, kept)
	if len(kept) > len(t.files) {
		known = agent.Join(known, p.toolset.ListSent(sentListTokens))
	}
	if !t.Direct && t.Thread != t.TS && root.ID == 0 {
		others.text = agent.Join(t.readThread(ctx, p.toolset), others.text)
	}
	opening := t.showRoot(p.toolset, root)
	latest := agent.Join(prompts.Phrase("context", agent.Join(agent.Now(m.Now), known, posts)), others.text, t.spoken())
	p.Turn = agent.Turn{
		Messages: append([]llm.Message{agent.System(t.snapshot, system, m.Owner != "")}, history.Then(opening, latest)...),
		Tools:    t.tools(ctx, p.toolset, root), MaxSteps: settings.Chat.MaxSteps, MaxOutputTokens: settings.Chat.MaxOutputTokens, Redact: t.snapshot.Env.Redact,
		MayBeSilent: !t.Direct,
	}
	p.Messages[len(p.Messages)-1].Files = others.files
	p.toolset.Trail.Tainted = opening != "" || posts != "" || others.text != ""
	for _, each := range p.Messages {
		p.toolset.Trail.Show(each.Text)
	}
	return p, nil
}

func (t *turn) memory(account *meter.Account) memory.Memory {
	settings := t.snapshot.Settings
	m := memory.Memory{DB: t.Writer.DB, Owner: t.owner(), Now: t.Now().In(settings.Zone)}
	if settings.EmbeddingModel != nil {
		embedder := &meter.Account{Meter: t.Meter, Snapshot: t.snapshot, Kind: account.Kind, Exempt: account.Exempt}
		m.Embed, m.EmbeddingModel = embedder.Embed, settings.EmbeddingModel.ID
	}
	return m
}

// showRoot gives the bot's post that a thread is under, and the instructions of the job that wrote it.
func (t *turn) showRoot(toolset *tool.Toolset, root store.Post) string {
	if root.ID == 0 {
		return ""
	}
	text := prompts.Phrase("thread", t.excerpt(toolset, "post", agent.Clip(root.Text, rootTokens), root.Text))
	job := t.snapshot.Job(root.Job)
	if job == nil {
		return text
	}
	var instructions string
	if job.Text != nil && job.Spec.Payload.Kind.UsesModel() {
		instructions = job.Text.Literal()
	} else if t.owner() == job.Owner { // A checklist is its owner's own business.
		instructions = job.Checklist
	}
	if instructions == "" {
		return agent.Join(text, prompts.Phrase("threadJob", job.ID))
	}
	return agent.Join(text, prompts.Phrase("threadTask", job.ID, agent.Clip(instructions, rootTaskTokens)))
}

// jobsOn names the jobs, which saves the model a call to list them.
func (t *turn) jobsOn() string {
	var ids []string
	for _, job := range t.snapshot.Jobs {
		if job.Spec.Enabled {
			ids = append(ids, job.ID)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return prompts.Phrase("jobsOn", agent.Clip(strings.Join(ids, ", "), jobIDTokens))
}

func (t *turn) watchers() string {
	var lines []string
	for _, job := range t.snapshot.Watchers(t.owner()) {
		lines = append(lines, fmt.Sprintf("- %s: %s", job.ID, strings.Join(job.Looks(), ", ")))
	}
	if len(lines) == 0 {
		return prompts.Phrase("noWatchers")
	}
	return prompts.Phrase("watchers", agent.Clip(strings.Join(lines, "\n"), watcherTokens))
}

// tools gives an owner's DM all of them. Elsewhere nothing private is reached, but an owner may steer the job whose post the thread is under.
func (t *turn) tools(ctx context.Context, toolset *tool.Toolset, root store.Post) []agent.Tool {
	names := []string{manifest.Fetch}
	if t.owner() != "" {
		names = append(manifest.ToolNames(func(each manifest.Tool) bool { return each.InChat }), t.snapshot.Settings.Chat.Tools...)
	} else if toolset.HasSent() {
		names = append(names, manifest.ReadFile)
	}
	tools, err := toolset.Tools(ctx, names)
	if err != nil { // The owner must be able to chat, not least to mend this.
		t.Log.Warn("chat goes on without an MCP server's tools", "error", err)
	}
	if t.owner() != "" {
		tools = append(tools, t.look(toolset))
	}
	switch {
	case t.Host.Tools == nil:
	case t.owner() != "":
		tools = append(tools, t.Host.Tools(t.Turn, toolset, "")...)
	case t.steers(root):
		tools = append(tools, t.Host.Tools(t.Turn, toolset, root.Job)...)
	}
	return tools
}

// steers reports whether an owner speaks in a channel, under the post of a job.
func (t *turn) steers(root store.Post) bool {
	return !t.Direct && t.snapshot.Settings.IsOwner(t.Speaker) && t.snapshot.Job(root.Job) != nil
}
