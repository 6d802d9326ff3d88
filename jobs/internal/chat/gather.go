package chat

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
)

// maxGathered and gatheredTokens bound the messages that one turn takes up beside its own. The rest get the next turn.
const maxGathered, gatheredTokens = 20, 8000

// gather makes the messages that wait behind a turn a part of it, and ends their own turns. Both are
// stored in one transaction, so that after a crash each message is still in exactly one turn.
func (t *turn) gather(w *store.Tx) {
	for _, next := range w.TurnsBehind(t.Turn, maxGathered) {
		merged, fits := merge(t.Turn, next)
		if !fits || next.Starts > 0 || next.Due.After(t.Now()) {
			return
		}
		t.Turn, next.Waiting = merged, false
		w.SaveTurn(next)
	}
}

// merge returns a turn with the next one's words and files, and reports whether one turn can answer both.
func merge(t, next store.Turn) (store.Turn, bool) {
	t.Text = strings.Trim(t.Text+"\n"+next.Text, "\n")
	fits := next.Speaker == t.Speaker && next.Channel == t.Channel && !t.Unprompted() && llm.Estimate(t.Text) <= gatheredTokens
	if next.Attached == nil {
		return t, fits
	}
	before := cmp.Or(t.Attached, &store.Attached{})
	t.Attached = &store.Attached{Quoted: agent.Join(before.Quoted, next.Attached.Quoted), Files: slices.Concat(before.Files, next.Attached.Files)}
	var size int64
	for _, file := range t.Attached.Files {
		size += file.Size
		if file.Clip && t.Attached.Quoted != "" { // The person's own clip would pass for a forwarded one.
			fits = false
		}
	}
	return t, fits && len(t.Attached.Files) <= maxFiles && size <= maxFileBytes
}
