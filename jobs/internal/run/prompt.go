package run

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// inlineTokens is the longest value of a template that stays in the task. A longer one is shown as material.
const inlineTokens = 2000

// prompt is what a job's model is told, part by part.
type prompt struct {
	// background is what it should know, and material what it has seen.
	background string
	material   []section
	// task is what it is to do. note, which is mostly empty, comes after it.
	task, note string
	// tainted says that others than the owner may have written some of the background or the task.
	tainted bool
}

// section is one block of material: a source, an event, a template's value, or a tool's result.
type section struct {
	name, text string
	// digest, unless empty, stands for it in place of its text when a silence is reused.
	digest string
	// maxTokens, unless zero, is the size past which the model is shown its own notes in place of the text.
	maxTokens int
	// queued says that it is the events that a heartbeat takes up, which are tasks and not data.
	queued bool
}

func (p prompt) text(now time.Time) string {
	return agent.Join(p.background, show(p.material), agent.Now(now), p.task, p.note)
}

func show(material []section) string {
	blocks := make([]string, len(material))
	for i, s := range material {
		if s.queued {
			blocks[i] = prompts.Phrase("events", s.text)
		} else {
			blocks[i] = agent.Data(s.name, s.text)
		}
	}
	return agent.Join(blocks...)
}

// buildPrompt gathers the parts, all of them whole, with no call of a model.
func buildPrompt(ctx context.Context, r *Run, deps Deps, work assignment, trace *Trace) (p prompt, holes []message.Message, end ending) {
	p.material = material(r, work)
	switch {
	case r.isReleasedEvent():
		p.material, p.tainted = []section{{name: "events", text: r.Record.Text, queued: true}}, true
	case r.Job.Text != nil:
		text, values, found, err := instructions(ctx, r, work)
		if err != nil {
			return p, nil, badExpression(ctx, r, "payload", err)
		}
		p.task, p.material, holes = prompts.Phrase("task", text), append(p.material, values...), found
		p.tainted = text != r.Job.Text.Literal()
	case work.own && r.Job.Checklist != "":
		p.task = prompts.Phrase("checklist", agent.Clip(r.Job.Checklist, workspace.ChecklistTokens))
	}
	if len(work.events) > 0 {
		p.material = append(p.material, section{name: "events", text: eventList(work.events), queued: true})
	}
	if owesReview(r, work) {
		p.note = prompts.Phrase("review")
	}
	if err := p.addBackground(ctx, r, deps, work, trace); err != nil {
		return p, holes, failure(ctx, r, record.Model, err)
	}
	return p, holes, ending{}
}

// material returns the sources that the model is shown, and the event.
func material(r *Run, work assignment) (sections []section) {
	for _, look := range work.shown() {
		s := section{name: look.Name, text: look.Prompt(), digest: look.Digest()}
		if look.Condensed() {
			s.maxTokens = look.Spec.MaxTokens
		}
		sections = append(sections, s)
	}
	if work.isItem {
		item, _ := json.Marshal(work.values["item"]) // It came from JSON, or from a source's own type.
		sections = append(sections, section{name: "item", text: agent.Join(prompts.Phrase("oneItem"), string(item))})
	}
	if r.Record.Event == "" || r.isReleasedEvent() {
		return sections
	}
	text, isText := work.builtIn.Event.(string)
	if !isText {
		text = r.Record.Event
	}
	return append(sections, section{name: "event", text: text})
}

// instructions fills in the payload's template. The values that are too long to stand in it are returned as sections.
func instructions(ctx context.Context, r *Run, work assignment) (text string, values []section, holes []message.Message, err error) {
	capped := scope.Values{}
	for _, look := range work.seen {
		capped[look.Name] = look.Capped()
	}
	room := 2 * inlineTokens
	text, holes, err = r.Job.Text.Noting(work.gaps).Fill(ctx, work.before(capped), func(value string) string {
		if size := llm.Estimate(value); size <= min(room, inlineTokens) {
			room -= size
			return agent.Value(value)
		}
		name := "value" + strconv.Itoa(len(values)+1)
		values = append(values, section{name: name, text: value})
		return prompts.Phrase("movedValue", name)
	})
	return text, values, holes, err
}
