package run

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// Session returns the session that a job reads and writes, and how much of it a turn sees. An isolated job has none.
func Session(job *workspace.Job, settings *workspace.Settings) (session store.Session, tokens int) {
	tokens = cmp.Or(job.Spec.ContextTokens, settings.Chat.ContextTokens)
	if name, named := job.Spec.SessionTarget.Name(); named {
		return store.NamedSession(job.Owner, name), tokens
	}
	if job.Spec.SessionTarget == manifest.Main {
		return store.MainSession(job.Owner), tokens
	}
	return "", 0
}

// Recalled is what a turn is told of its session and of its owner's memory.
type Recalled struct {
	Conversation string          `json:"conversation,omitempty"`
	Briefing     memory.Briefing `json:"briefing,omitzero"`
}

// RecallFrom returns Deps.Recall for a run, on its owner's memory.
func RecallFrom(m memory.Memory, r *Run) func(context.Context, memory.Topic) (Recalled, error) {
	return func(ctx context.Context, topic memory.Topic) (recalled Recalled, err error) {
		var history agent.History
		if session, tokens := Session(r.Job, r.Snapshot.Settings); session != "" {
			recollect := agent.Recollect
			if r.Job.Spec.Payload.Kind == manifest.Heartbeat {
				recollect = agent.RecollectWords
			}
			err = m.DB.Read(ctx, func(db *store.Reader) { history = recollect(db, session, tokens, r.Job.Zone, topic.Shown) })
			recalled.Conversation = history.Quoted()
		}
		if err != nil || !r.Job.ReadsMemory() {
			return recalled, err
		}
		inSource := topic.Shown
		topic.Shown = func(id int64) bool { return history.Has(id) || inSource(id) }
		recalled.Briefing, err = m.Briefing(ctx, r.Owner.Watches, topic)
		return recalled, err
	}
}

// addBackground adds what the turn knows beyond this run: its session, the shared memory, its own state, and its owner's preferences.
func (p *prompt) addBackground(ctx context.Context, r *Run, deps Deps, work assignment, trace *Trace) error {
	session, _ := Session(r.Job, r.Snapshot.Settings)
	trace.Recalled = cmp.Or(trace.Recalled, r.Trace.Recalled)
	if trace.Recalled == nil && (session != "" || r.Job.ReadsMemory()) {
		recalled, err := deps.Recall(ctx, topicOf(work, p.task))
		if err != nil {
			return err
		}
		trace.Recalled = &recalled
	}
	recalled := cmp.Or(trace.Recalled, &Recalled{})

	var conversation, briefing, state string
	switch {
	case session == "" || recalled.Conversation == "":
	case r.Job.Spec.SessionTarget == manifest.Main:
		conversation = prompts.Phrase("conversation", recalled.Conversation)
	default:
		conversation = prompts.Phrase("earlierRuns", recalled.Conversation)
	}
	if r.Job.ReadsMemory() {
		briefing, p.tainted = recalled.Briefing.Text, p.tainted || recalled.Briefing.Quotes
	}
	if saved := r.Past.Progress.State; len(saved) > 0 && r.Job.Spec.Payload.Tools.Has(manifest.State) {
		encoded, _ := json.Marshal(saved) // It was read from JSON.
		state = prompts.Phrase("state", agent.Defang(string(encoded)))
	}
	p.tainted = p.tainted || slices.ContainsFunc(r.Owner.Preferences, func(n store.Note) bool { return n.Kind == store.Unwanted })
	p.background = agent.Join(conversation, briefing, state, memory.ShowPreferences(r.Owner.Preferences))
	return nil
}

func topicOf(work assignment, task string) memory.Topic {
	var inSources []func(int64) bool
	for _, look := range work.shown() {
		if look.Condensed() {
			inSources = append(inSources, look.Messages())
		}
	}
	shown := func(id int64) bool {
		return slices.ContainsFunc(inSources, func(has func(int64) bool) bool { return has(id) })
	}
	return memory.Topic{News: news(work), Task: agent.Join(task, eventList(work.events)), Shown: shown}
}

// news returns the words of what the run has newly seen, an item at a time, for finding related talk.
func news(work assignment) (texts []string) {
	const most, tokensEach = 20, 300
	add := func(text string) {
		if head, _ := llm.Cut(text, tokensEach); strings.TrimSpace(head) != "" && len(texts) < most {
			texts = append(texts, head)
		}
	}
	add(wordsIn(work.builtIn.Event))
	for _, look := range work.shown() {
		if look.Private {
			continue
		}
		var prose []string
		for line := range strings.Lines(look.Prompt()) {
			if len(texts) == most {
				break
			}
			var item map[string]any
			if json.Unmarshal([]byte(line), &item) == nil {
				add(wordsIn(item))
			} else {
				prose = append(prose, line)
			}
		}
		for rest := strings.Join(prose, ""); rest != "" && len(texts) < most; {
			head, _ := llm.Cut(rest, tokensEach)
			add(head)
			rest = rest[len(head):]
		}
	}
	return texts
}

// wordsIn joins the texts in a JSON value, less the ids, links and times, which would match by chance.
func wordsIn(value any) string {
	var parts []string
	switch v := value.(type) {
	case string:
		return v
	case []any:
		for _, each := range v {
			parts = append(parts, wordsIn(each))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			if !slices.Contains([]string{"id", "link", "time", "start", "end"}, key) {
				parts = append(parts, wordsIn(v[key]))
			}
		}
	}
	return strings.Join(parts, " ")
}
