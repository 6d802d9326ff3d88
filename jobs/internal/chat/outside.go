package chat

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/prompts"
)

const (
	// These cap what a turn is shown at first of its text files together, of what was forwarded, and of someone else's thread. readFile gives the rest.
	fileTokens, quotedTokens, threadTokens = 12_000, 4000, 3000
	// sentListTokens caps the list of the files that were sent earlier.
	sentListTokens = 100
	threadTimeout  = time.Minute
)

// outside is what a turn is shown that others may have written. It lasts for that turn alone.
type outside struct {
	text  string
	files []llm.File
}

// showReceived gives what came with the message, and lets readFile read all of kept, which starts with this turn's files.
func (t *turn) showReceived(toolset *tool.Toolset, kept []store.SentFile) (o outside) {
	if t.quoted != "" {
		o.text = agent.Data("forwarded", t.quoted)
	}
	texts := 0
	for _, file := range t.files {
		if file.MediaType == plainText {
			texts++
		}
	}
	for i, file := range kept {
		file = toolset.AddSent(file)
		if i < len(t.files) {
			file.Data = t.files[i].Data
			shown, _ := tool.ShowSent(file, 1, fileTokens/max(texts, 1)) // Every text has a first line.
			o.text, o.files = agent.Join(o.text, shown.Text), append(o.files, shown.Files...)
		}
	}
	for _, name := range t.unread {
		o.text = agent.Join(o.text, prompts.Phrase("fileUnread", agent.Value(name)))
	}
	return o
}

// excerpt marks the shown part of a text as data. If that is not all, readFile has the whole for this turn.
func (t *turn) excerpt(toolset *tool.Toolset, name, shown, whole string) string {
	if shown == whole {
		return agent.Data(name, whole)
	}
	file := toolset.AddSent(t.textFile(name+".txt", whole))
	return agent.Data(name, shown) + "\n" + prompts.Phrase("wholeIn", file.Name)
}

// readThread shows a thread's first message, and as many of the latest before this one as fit. Without it, the turn goes on.
func (t *turn) readThread(ctx context.Context, toolset *tool.Toolset) string {
	channels := t.Channels()
	if channels == nil {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, threadTimeout)
	defer cancel()
	said, err := channels.Thread(ctx, t.Channel, t.Thread)
	if err != nil {
		t.Log.Warn("a thread could not be read", "error", err)
		return prompts.Phrase("threadUnread")
	}
	var whole, lines []string
	for _, each := range said {
		if each.TS != t.TS {
			line := t.snapshot.Env.Redact(each.Name + ": " + each.Text)
			whole, lines = append(whole, line), append(lines, agent.Clip(line, threadTokens/3))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	for llm.Fit(lines, threadTokens) < len(lines) {
		lines = slices.Delete(lines, 1, 2)
	}
	return prompts.Phrase("othersThread", t.excerpt(toolset, "thread", strings.Join(lines, "\n"), strings.Join(whole, "\n")))
}
