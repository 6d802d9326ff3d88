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

// background is what the turn knows beyond this run: its session, the shared memory, its own state, and its owner's preferences.
func (r *Run) background(ctx context.Context, work assignment, task string) (string, error) {
	var inSources []func(int64) bool
	for _, reading := range work.shown() {
		if reading.Whole() {
			inSources = append(inSources, reading.Messages())
		}
	}
	inSource := func(id int64) bool {
		return slices.ContainsFunc(inSources, func(has func(int64) bool) bool { return has(id) })
	}

	var history agent.History
	var conversation, briefing, state string
	if session, tokens := Session(r.Job, r.Snapshot.Settings); session != "" {
		if err := r.DB.Read(ctx, func(db *store.Reader) { history = agent.Recollect(db, session, tokens, r.Job.Zone, inSource) }); err != nil {
			return "", err
		}
	}
	if quoted := history.Quoted(); quoted != "" && r.Job.Spec.SessionTarget == manifest.Main {
		conversation = prompts.Phrase("conversation", quoted)
	} else if quoted != "" {
		conversation = prompts.Phrase("earlierRuns", quoted)
	}
	if r.Job.ReadsMemory() {
		var err error
		topic := memory.Topic{News: r.news(work), Task: task, Shown: func(id int64) bool { return history.Has(id) || inSource(id) }}
		if briefing, err = r.memory().Briefing(ctx, r.past.watches, topic); err != nil {
			return "", err
		}
	}
	if len(r.past.progress.State) > 0 && slices.Contains(r.Job.Spec.Payload.Tools, "state") {
		saved, _ := json.Marshal(r.past.progress.State) // It was read from JSON.
		state = prompts.Phrase("state", agent.Defang(string(saved)))
	}
	return agent.Join(conversation, briefing, state, memory.ShowPreferences(r.past.preferences)), nil
}

// news returns the words of what the run has newly seen, an item at a time, for finding related talk.
func (r *Run) news(work assignment) (texts []string) {
	const most, tokensEach = 20, 300
	add := func(text string) {
		if head, _ := llm.Cut(text, tokensEach); strings.TrimSpace(head) != "" && len(texts) < most {
			texts = append(texts, head)
		}
	}
	add(wordsIn(r.Vars.Event))
	for _, reading := range work.shown() {
		if reading.Private() {
			continue
		}
		var prose []string
		for line := range strings.Lines(reading.Excerpt().Text) {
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
