package memory

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// The bounds on what memory adds to a prompt, in tokens.
const (
	// NoteTokens is the longest that a note may be.
	NoteTokens = 150
	// WatchTokens holds all of an owner's open watches: a further one is refused, so that none goes unseen.
	WatchTokens   = 1500
	handledTokens = 300
	factTokens    = 300
	toldTokens    = 200
	passageTokens = 400
	// BriefingTokens is the most that a job is shown.
	BriefingTokens = WatchTokens + handledTokens + toldTokens + passageTokens + 100
)

const (
	maxNotes, maxPassages = 500, 4
	lately                = 48 * time.Hour
)

// Watches returns the owner's open watches, newest first.
func (m Memory) Watches(r *store.Reader) []store.Note { return m.notes(r, store.Watch) }

func (m Memory) notes(r *store.Reader, kind store.NoteKind) []store.Note {
	return slices.DeleteFunc(r.Notes(m.Owner, kind, maxNotes), m.expired)
}

func (m Memory) expired(n store.Note) bool { return !n.Expires.IsZero() && !n.Expires.After(m.Now) }

// WatchLines shows watches with the ids that close them.
func WatchLines(watches []store.Note) []string {
	lines := make([]string, len(watches))
	for i, w := range watches {
		lines[i] = fmt.Sprintf("- id %d: %s", w.ID, oneLine(w.Text, NoteTokens))
	}
	return lines
}

// Topic is what a scheduled turn is about.
type Topic struct {
	// News are the texts of what it has newly seen. With none, only notes are searched, for the Task.
	News []string
	Task string
	// Shown reports the messages that its prompt holds already.
	Shown func(id int64) bool
}

// Briefing is what a scheduled turn is told of its owner's memory.
type Briefing struct {
	Text string `json:"text,omitempty"`
	// Quotes says that it holds earlier posts or talk, which may repeat outside text.
	Quotes bool `json:"quotes,omitempty"`
}

// Briefing returns what a scheduled turn is told: the watches, what was handled or lately told, and the passages that match its topic.
func (m Memory) Briefing(ctx context.Context, watches []store.Note, topic Topic) (Briefing, error) {
	queries, vectors := topic.News, m.vectors(ctx, topic.News)
	if len(queries) == 0 {
		queries = []string{topic.Task}
	}
	var handled, told, passages []string
	err := m.DB.Read(ctx, func(r *store.Reader) {
		listed := map[string]bool{}
		for _, n := range watches {
			listed[n.Text] = true
		}
		for _, n := range m.notes(r, store.Handled) {
			if line := m.dated(n.CreatedAt, n.Text, NoteTokens); llm.Fit(append(handled, line), handledTokens) > len(handled) {
				handled, listed[n.Text] = append(handled, line), true
			}
		}
		for _, post := range distinct(r.LatelyTold(m.Owner, m.Now.Add(-lately), 50), 10) {
			if line := m.dated(post.At, post.Text, 50); !topic.Shown(post.ID) && llm.Fit(append(told, line), toldTokens) > len(told) {
				told, listed[post.Text] = append(told, line), true
			}
		}
		found := m.matching(r, queries, vectors, func(message store.ChatMessage) bool {
			return listed[message.Text] || topic.Shown(message.ID) || len(topic.News) == 0 && message.Role != store.Noted
		})
		for _, message := range distinct(found, maxPassages) {
			message.Text = around(message.Text, strings.Join(queries, " "), passageTokens/maxPassages-15)
			passages = append(passages, agent.Line(message, m.Now.Location()))
		}
	})
	var parts []string
	if len(passages) > 0 {
		parts = append(parts, prompts.Phrase("passages", agent.Data("earlier", strings.Join(passages, "\n"))))
	}
	if len(told) > 0 {
		parts = append(parts, prompts.Phrase("told", agent.Data("told", strings.Join(told, "\n"))))
	}
	if len(handled) > 0 {
		parts = append(parts, prompts.Phrase("handled", list(handled, handledTokens)))
	}
	if len(watches) > 0 {
		parts = append(parts, prompts.Phrase("watches", list(WatchLines(watches), WatchTokens)))
	}
	return Briefing{Text: agent.Join(parts...), Quotes: len(passages)+len(told) > 0}, err
}

// ForChat returns what a chat turn is told: the watches and the latest facts.
func (m Memory) ForChat(r *store.Reader, watches []store.Note) string {
	var parts, facts []string
	for _, n := range m.notes(r, store.FactNote) {
		facts = append(facts, "- "+oneLine(n.Text, NoteTokens))
	}
	if len(facts) > 0 {
		parts = append(parts, prompts.Phrase("facts", list(facts, factTokens)))
	}
	if len(watches) > 0 {
		parts = append(parts, prompts.Phrase("chatWatches", list(WatchLines(watches), WatchTokens)))
	}
	return agent.Join(parts...)
}

// UnseenPosts returns the latest posts that reached the DM from outside its session, and the id of the last.
func (m Memory) UnseenPosts(r *store.Reader, channel string) (text string, through int64) {
	const tokens, most = 370, 5
	posts := r.UnknownPosts(channel, most)
	if len(posts) == 0 {
		return "", 0
	}
	var lines []string
	for _, p := range slices.Backward(posts) {
		share := tokens - 30
		if len(posts) > 1 {
			share = tokens / 2
		}
		lines = append(lines, agent.Line(store.ChatMessage{Role: store.Told, Job: p.Job, At: p.CreatedAt, Text: oneLine(p.Text, share)}, m.Now.Location()))
	}
	lines = lines[:max(llm.Fit(lines, tokens), 1)]
	slices.Reverse(lines)
	return prompts.Phrase("posts", agent.Data("posts", strings.Join(lines, "\n"))), posts[len(posts)-1].ID
}

func (m Memory) dated(at time.Time, text string, tokens int) string {
	return "- [" + agent.Stamp(at, m.Now.Location()) + "] " + oneLine(text, tokens)
}

func list(lines []string, tokens int) string {
	return agent.Defang(strings.Join(lines[:llm.Fit(lines, tokens)], "\n"))
}
