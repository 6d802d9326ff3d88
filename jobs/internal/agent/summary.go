package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// backlog is how many messages behind a summary may fall and still catch up. Older ones stay in recall.
	backlog = 2000
	// longestSummary keeps a summary small enough for a heartbeat's context.
	longestSummary = 450
	// answerInSummary is how much of an answer a summary is made from. It has no room for the rest, which recall still finds.
	answerInSummary = 120
	// DefaultOutputTokens is the cap on a reply where no manifest sets one.
	DefaultOutputTokens = 4000
)

// Step is the next piece of work on a session's rolling summary.
type Step struct {
	Session store.Session
	// From and Through are the last messages that the old and the new summary cover.
	From, Through int64

	old      string
	messages []store.ChatMessage
	tokens   int
}

// NextStep reports whether a session is near its cap, and if so what to fold into
// its summary. A step leaves about a third of the cap in use, so that the prompt's
// start stays the same for many turns.
func NextStep(r *store.Reader, session store.Session, capTokens int) (Step, bool) {
	t := r.Transcript(session, backlog)
	if llm.Estimate(t.Summary)+size(t.Recent...) <= capTokens-capTokens/8 {
		return Step{}, false
	}
	keep := len(t.Recent)
	for room := capTokens / 4; keep > 0 && size(t.Recent[keep-1]) <= room; keep-- {
		room -= size(t.Recent[keep-1])
	}
	// The latest exchange stays as it was said, if it can: the next message is likely about it.
	if last := len(t.Recent) - 2; last > 0 && size(t.Recent[last:]...) <= capTokens*5/8 {
		keep = min(keep, last)
	}
	step := Step{Session: session, From: t.Through, old: t.Summary, tokens: min(capTokens/8, longestSummary)}
	for room := 2 * capTokens; len(step.messages) < keep && room > 0; {
		m := t.Recent[len(step.messages)]
		m.Text = Clip(m.Text, 2*capTokens)
		step.messages = append(step.messages, m)
		step.Through = m.ID
		room -= size(m)
	}
	return step, keep > 0
}

// Summarise returns the new summary.
func (s Step) Summarise(ctx context.Context, snapshot *workspace.Snapshot, model Model, zone *time.Location) (string, error) {
	messages := slices.Clone(s.messages)
	for i, m := range messages {
		if m.Role != store.User {
			messages[i].Text = Abridge(m.Text, answerInSummary)
		}
	}
	material := History{Summary: s.old, Recent: messages, Zone: zone}.Quoted()
	summary, err := shorten(ctx, snapshot, workspace.SummaryPrompt, model, material, s.tokens)
	return Clip(summary, 2*s.tokens), err
}

// Condense returns lines that are too many for a prompt as notes of about so many tokens, made piece by piece.
func Condense(ctx context.Context, snapshot *workspace.Snapshot, model Model, text string, tokens int) (string, error) {
	const leastPiece, leastNotes = 2000, 50
	var pieces []string
	for lines := llm.Lines(text, max(tokens, leastPiece)); len(lines) > 0; {
		n := max(llm.Fit(lines, max(tokens, leastPiece)), 1)
		pieces = append(pieces, strings.Join(lines[:n], "\n"))
		lines = lines[n:]
	}
	each := min(max(tokens/len(pieces), leastNotes), DefaultOutputTokens/2)
	for i, piece := range pieces {
		notes, err := shorten(ctx, snapshot, workspace.CondensePrompt, model, piece, each)
		if err != nil {
			return "", err
		}
		pieces[i] = Clip(notes, 2*each)
	}
	return Join(pieces...), nil
}

// shorten asks a second time if the model answers with a silence token, which is no summary.
func shorten(ctx context.Context, snapshot *workspace.Snapshot, name workspace.Prompt, model Model, material string, tokens int) (string, error) {
	ask := Join(Data("conversation", material), prompts.Phrase("limit", tokens*2/3, tokens))
	for range 2 {
		turn := Turn{
			Messages: []llm.Message{System(snapshot, name, false), {Role: llm.User, Text: ask}},
			MaxSteps: 1, MaxOutputTokens: DefaultOutputTokens,
		}
		answer, err := turn.Run(ctx, model)
		if text, silent := Silence(answer.Text); err != nil || !silent {
			return text, err
		}
		ask = Join(ask, prompts.Phrase("mustSummarise"))
	}
	return "", fault.Error{Retryable: true}.Saying(message.New("modelReply.silentSummary"))
}
