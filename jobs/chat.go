package jobs

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/memory"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/tool"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	chatSteps = 8
	// The caps on the post that a thread is under, on its job's instructions, and on the list of jobs that read memory.
	rootTokens, rootTaskTokens, watcherTokens = 2000, 500, 150
)

// chat is one person's turn in progress.
type chat struct {
	*Server
	snapshot *workspace.Snapshot
	turn     store.Turn
	kit      *tool.Kit
	// seenPosts is the last of the jobs' posts that the turn was shown, or 0.
	seenPosts int64
}

// owner is whose memory, notes and tools the turn has: nobody's, outside an owner's DM.
func (c *chat) owner() string {
	if c.turn.Direct && c.snapshot.Settings.IsOwner(c.turn.Speaker) {
		return c.turn.Speaker
	}
	return ""
}

// spoken is the message as the transcript keeps it. In a channel, several people may speak.
func (c *chat) spoken() string {
	if c.turn.Direct {
		return c.turn.Text
	}
	return c.turn.Speaker + ": " + c.turn.Text
}

// prepare builds the turn. All that changes from turn to turn is in its last message, so that prompt caches hit.
func (c *chat) prepare(ctx context.Context, account *meter.Account) (agent.Turn, error) {
	settings := c.snapshot.Settings
	m := memory.Memory{DB: c.db, Owner: c.owner(), Now: c.Now().In(settings.Zone)}
	if settings.EmbeddingModel != nil {
		embedder := &meter.Account{Meter: c.meter, Snapshot: c.snapshot, Kind: account.Kind, Exempt: account.Exempt}
		m.Embed, m.EmbeddingModel = embedder.Embed, settings.EmbeddingModel.ID
	}
	c.kit = &tool.Kit{Snapshot: c.snapshot, MCP: c.mcp, Memory: m, BeforeEffect: c.markEffects, Ask: c.ask}

	system := workspace.GuestPrompt
	var history agent.History
	var root, known, posts string
	err := c.db.Read(ctx, func(r *store.Reader) {
		history, root = agent.Recollect(r, c.turn.Session, settings.Chat.ContextTokens, settings.Zone, nil), c.root(r)
		if m.Owner != "" {
			system, c.kit.Watches, c.kit.NotesOwner = workspace.ChatPrompt, m.Watches(r), tool.NotesOwner.Get(r)
			known = agent.Join(c.watchers(), m.ForChat(r, c.kit.Watches))
		}
		if c.turn.Direct && c.turn.Thread == "" {
			posts, c.seenPosts = m.UnseenPosts(r, c.turn.Channel)
		}
	})
	latest := agent.Join(prompts.Phrase("context", agent.Join(agent.Now(m.Now), known, posts)), c.spoken())
	turn := agent.Turn{
		Messages: append([]llm.Message{agent.System(c.snapshot, system)}, history.Then(root, latest)...),
		Tools:    c.tools(ctx), MaxSteps: chatSteps, MaxOutputTokens: agent.DefaultOutputTokens, Hide: c.snapshot.Env.Hide,
	}
	c.kit.Trail.Tainted = root != "" || posts != ""
	for _, message := range turn.Messages {
		c.kit.Trail.Show(message.Text)
	}
	return turn, err
}

// root gives the bot's post that a thread is under, and the instructions of the job that wrote it.
func (c *chat) root(r *store.Reader) string {
	if c.turn.Thread == "" {
		return ""
	}
	p, found := r.PostAt(c.turn.Channel, c.turn.Thread)
	if !found {
		return ""
	}
	text := prompts.Phrase("thread", agent.Data("post", agent.Clip(p.Text, rootTokens)))
	if job := c.snapshot.Job(p.Job); job != nil && job.Spec.Payload.Kind.UsesModel() {
		instructions := job.Checklist
		if job.Text != nil {
			instructions = job.Text.Literal()
		} else if c.owner() != job.Owner {
			return text // a checklist is its owner's own business
		}
		text = agent.Join(text, prompts.Phrase("threadTask", job.ID, agent.Clip(instructions, rootTaskTokens)))
	}
	return text
}

func (c *chat) watchers() string {
	var lines []string
	for _, job := range c.snapshot.Watchers(c.owner()) {
		lines = append(lines, fmt.Sprintf("- %s: %s", job.ID, strings.Join(job.Looks(), ", ")))
	}
	if len(lines) == 0 {
		return prompts.Phrase("noWatchers")
	}
	return prompts.Phrase("watchers", agent.Clip(strings.Join(lines, "\n"), watcherTokens))
}

func (c *chat) tools(ctx context.Context) []agent.Tool {
	names := []string{"fetch"}
	if c.owner() != "" {
		names = slices.Concat([]string{"remember", "resolve", "recall", "remind", "fetch", "readFile", "writeFile"}, c.snapshot.Settings.Chat.Tools)
	}
	tools, err := c.kit.Tools(ctx, names)
	if err != nil { // the owner must be able to chat, not least to mend this
		c.log.Warn("chat goes on without an MCP server's tools", "error", err)
	}
	if c.owner() == "" || c.host.OwnerTools == nil {
		return tools
	}
	for _, added := range c.host.OwnerTools(OwnerTurn{Owner: c.owner(), Channel: c.turn.Channel, Thread: c.turn.Thread, BeforeEffect: c.markEffects}) {
		t := agent.NewTool(added.Name, func(ctx context.Context, arguments json.RawMessage) (string, error) {
			if arguments == nil {
				arguments = json.RawMessage("{}")
			}
			result, err := added.Call(ctx, arguments)
			if err == nil && added.Trusted {
				c.kit.Trail.Show(result)
			}
			return result, err
		})
		if t.MaxTokens = added.MaxTokens; added.Outside {
			t = c.kit.Outside(t)
		}
		tools = append(tools, t)
	}
	return tools
}

func (c *chat) markEffects(ctx context.Context) error {
	if c.turn.Effects {
		return nil
	}
	marked := c.turn
	marked.Effects = true
	err := c.persist(ctx, func(w *store.Tx) { w.SaveTurn(marked) })
	c.turn.Effects = err == nil
	return err
}

// reply adds a post to where the person wrote.
func (c *chat) reply(w *store.Tx, text string, buttons ...post.Button) {
	w.AddPost(store.Post{
		Kind: store.ReplyPost, Owner: c.turn.Speaker, Target: c.turn.Channel, Thread: c.turn.Thread,
		Text: text, Extras: store.Extras{Buttons: buttons}, Known: true, CreatedAt: c.Now(),
	})
}
