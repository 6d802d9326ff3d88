package run

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// eventTokens caps `event` in a prompt.
const eventTokens = 2000

// prompt is what a job's model is told, part by part.
type prompt struct {
	// background is what it should know, sources and event what it has seen, and task what it is to do.
	background, sources, event, task string
	// review asks a heartbeat which lines it cannot check. It is empty at most beats.
	review string
	holes  []message.Message
}

func (p prompt) text(now time.Time) string {
	return agent.Join(p.background, p.sources, p.event, agent.Now(now), p.task, p.review)
}

// prompt gathers the parts, with no call of a model. A source that must be condensed is still whole.
func (r *Run) prompt(ctx context.Context, work assignment) (p prompt, end ending) {
	var err error
	if p.task, p.holes, err = r.task(ctx, work); err != nil {
		return p, r.badExpression(ctx, "payload", err)
	}
	p.sources, p.event = showSources(work.shown()), r.showEvent()
	if p.background, err = r.background(ctx, work, p.task); err != nil {
		return p, r.failure(ctx, record.Model, err)
	}
	if r.owesReview(work) {
		p.review = prompts.Phrase("review")
	}
	return p, ending{}
}

func (r *Run) task(ctx context.Context, work assignment) (task string, holes []message.Message, err error) {
	switch {
	case r.isReleasedEvent():
		return prompts.Phrase("task", r.Record.Text), nil, nil
	case r.Job.Text == nil:
		return r.beatTask(work), nil, nil
	}
	text, holes, err := r.instructions(ctx, work.seen)
	return prompts.Phrase("task", text), holes, err
}

// instructions fills in the payload's template. If its values are too long, it leaves new items for the next run before it cuts any.
func (r *Run) instructions(ctx context.Context, seen Observation) (text string, holes []message.Message, err error) {
	var room int
	var cut bool
	mark := func(whole string) string {
		value := agent.Clip(whole, max(room, 0))
		room -= llm.Estimate(value)
		cut = cut || value != whole
		return agent.Value(value)
	}
	fill := func() {
		room = valueTokens(r.Job)
		text, holes, err = r.Job.Text.Fill(ctx, r.env(seen), mark)
	}
	fill()
	if cut {
		for _, reading := range seen {
			reading.Fit(r.Job.Text.Uses)
		}
		fill()
	}
	return text, holes, err
}

// valueTokens is the cap on all of a template's values together.
func valueTokens(job *workspace.Job) int {
	tokens := eventTokens
	for _, s := range job.Sources {
		if job.Text.Uses(s.Name) {
			tokens += s.Spec.MaxTokens
		}
	}
	return tokens
}

func (r *Run) showEvent() string {
	if r.Record.Event == "" || r.isReleasedEvent() {
		return ""
	}
	text, isText := r.Vars.Event.(string)
	if !isText {
		text = r.Record.Event
	}
	return agent.Data("event", agent.Clip(text, eventTokens))
}

func showSources(seen Observation) string {
	var blocks []string
	for _, reading := range seen {
		if reading.Spec.Show != manifest.ShowNone {
			blocks = append(blocks, agent.Data(reading.Name, reading.Prompt()))
		}
	}
	return agent.Join(blocks...)
}

// showSourcesWithin is showSources where all share so many tokens. News that does not fit waits for a later run.
func showSourcesWithin(seen Observation, tokens int) string {
	const notesTokens = 50 // for a block's tags, and its word on what was left out
	var blocks []string
	for i, reading := range seen {
		if reading.Spec.Show == manifest.ShowNone {
			continue
		}
		block := agent.Data(reading.Name, reading.PromptWithin(max(tokens/(len(seen)-i)-notesTokens, notesTokens)))
		tokens -= llm.Estimate(block)
		blocks = append(blocks, block)
	}
	return agent.Join(blocks...)
}

// needsCondensing reports whether the model must see all of a source that is too long for its cap.
func needsCondensing(reading *source.Assessed) bool {
	return reading.Whole() && reading.Spec.Show != manifest.ShowNone && llm.Estimate(reading.Prompt()) > reading.Spec.MaxTokens
}

// condenseSources is showSources with the model's own notes in place of each source that needs that.
func (r *Run) condenseSources(ctx context.Context, seen Observation) (string, error) {
	var blocks []string
	for _, reading := range seen {
		if !needsCondensing(reading) {
			blocks = append(blocks, showSources(Observation{reading}))
			continue
		}
		notes, err := agent.Condense(ctx, r.Snapshot, r.Model, reading.Prompt(), reading.Spec.MaxTokens)
		if err != nil {
			return "", err
		}
		blocks = append(blocks, agent.Data(reading.Name, notes))
	}
	return agent.Join(blocks...), nil
}
