package memory

import (
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

// HeldPosts returns the posts that wait to reach the owner's DM, newest first, or "" if none does.
func (m Memory) HeldPosts(r *store.Reader) string {
	const tokens, leastShare = 800, 80
	held := slices.DeleteFunc(r.HeldPosts(), func(p store.Post) bool {
		return p.Kind == store.UpdatePost || post.UserOf(p.Target) != m.Owner
	})
	if len(held) == 0 {
		return ""
	}
	zone, share := m.Now.Location(), max(tokens/len(held)-30, leastShare)
	var lines []string
	for _, p := range slices.Backward(held) {
		line := agent.Line(store.ChatMessage{Role: store.Told, Job: p.Job, At: p.CreatedAt, Text: agent.Abridge(p.Text, share)}, zone)
		lines = append(lines, prompts.Phrase("heldPost", line, agent.Stamp(p.Due, zone)))
	}
	shown := max(llm.Fit(lines, tokens), 1)
	return prompts.Phrase("heldPosts", shown, len(held), agent.Data("held", strings.Join(lines[:shown], "\n")))
}
