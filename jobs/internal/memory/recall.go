// Package memory is what turns share: an owner's watches, handled notes and
// facts, what they were told, and the search of all that was said.
package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	// recallCosine and passageCosine are how near in meaning a message must be: for
	// the recall tool, whose caller judges the results, and to be shown unasked.
	recallCosine, passageCosine = 0.3, 0.4
	// nearBest is the share of the best match's score in words that a passage must reach.
	nearBest = 0.4

	recallHits, hitTokens = 10, 250
	embedTimeout          = 10 * time.Second
)

// Embed returns a vector for each text.
type Embed func(ctx context.Context, texts []string) ([][]float32, error)

// Memory is one owner's.
type Memory struct {
	DB    *store.DB
	Owner string
	// Now is in the zone in which times are shown.
	Now time.Time
	// Embed, unless nil, gives vectors of EmbeddingModel. When it fails, words still work.
	Embed          Embed
	EmbeddingModel string
}

// Recall returns the messages and notes that best match a query, one a line, or "".
func (m Memory) Recall(ctx context.Context, query string) (string, error) {
	vectors := m.vectors(ctx, []string{query})
	var found []store.ChatMessage
	err := m.DB.Read(ctx, func(r *store.Reader) {
		byWords, byMeaning := r.SearchWords(m.Owner, query, recallHits), m.near(r, vectors, recallCosine, recallHits)
		if found = alternate(byWords, byMeaning); len(found) == 0 {
			// What is no word of the index, such as one Chinese character, takes a scan.
			found = r.SearchText(m.Owner, strings.TrimSpace(query), recallHits)
		}
	})
	var lines []string
	for _, message := range distinct(found, recallHits) {
		message.Text = around(message.Text, query, hitTokens)
		lines = append(lines, agent.Line(message, m.Now.Location()))
	}
	return strings.Join(lines, "\n"), err
}

// matching returns the messages that match any of the queries well, best first, less those that omit reports.
func (m Memory) matching(r *store.Reader, queries []string, vectors [][]float32, omit func(store.ChatMessage) bool) []store.ChatMessage {
	const each = 12
	var byWords []store.Hit
	for _, query := range queries {
		byWords = append(byWords, r.SearchWords(m.Owner, query, each)...)
	}
	slices.SortStableFunc(byWords, better)
	if len(byWords) > 0 {
		least := byWords[0].Score * nearBest
		byWords = slices.DeleteFunc(byWords, func(h store.Hit) bool { return h.Score < least })
	}
	return slices.DeleteFunc(alternate(byWords, m.near(r, vectors, passageCosine, each)), omit)
}

func (m Memory) vectors(ctx context.Context, queries []string) [][]float32 {
	if m.Embed == nil || len(queries) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, embedTimeout)
	defer cancel()
	vectors, _ := m.Embed(ctx, queries)
	return vectors
}

func (m Memory) near(r *store.Reader, vectors [][]float32, least float64, each int) (hits []store.Hit) {
	for _, vector := range vectors {
		hits = append(hits, r.SearchMeaning(m.Owner, m.EmbeddingModel, vector, each)...)
	}
	slices.SortStableFunc(hits, better)
	return slices.DeleteFunc(hits, func(h store.Hit) bool { return h.Score < least })
}

func better(a, b store.Hit) int { return cmp.Compare(b.Score, a.Score) }

// alternate merges two rankings whose scores do not compare.
func alternate(a, b []store.Hit) (merged []store.ChatMessage) {
	for i := range max(len(a), len(b)) {
		for _, ranking := range [][]store.Hit{a, b} {
			if i < len(ranking) {
				merged = append(merged, ranking[i].ChatMessage)
			}
		}
	}
	return merged
}

func distinct(messages []store.ChatMessage, limit int) []store.ChatMessage {
	seen := map[string]bool{}
	messages = slices.DeleteFunc(messages, func(m store.ChatMessage) bool {
		again := seen[m.Text]
		seen[m.Text] = true
		return again
	})
	return messages[:min(limit, len(messages))]
}

// around returns about so many tokens of a text on one line, from just before the query's longest part that it holds.
func around(text, query string, tokens int) string {
	const lead = 40
	text = plain.Line(text)
	if head, cut := llm.Cut(text, tokens); cut {
		parts := strings.Fields(strings.ToLower(query))
		slices.SortStableFunc(parts, func(a, b string) int { return len(b) - len(a) })
		lower := strings.ToLower(text)
		if i := slices.IndexFunc(parts, func(part string) bool { return strings.Contains(lower, part) }); i >= 0 {
			before, _, _ := strings.Cut(lower, parts[i])
			if len(before)+len(parts[i]) > len(head) {
				text = "…" + string([]rune(text)[max(len([]rune(before))-lead, 0):])
			}
		}
	}
	return oneLine(text, tokens)
}

func oneLine(text string, tokens int) string { return llm.Shorten(plain.Line(text), tokens) }
