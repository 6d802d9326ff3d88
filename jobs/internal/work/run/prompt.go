package run

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/internal/work/tool"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const (
	// eventTokens caps `event`; queueTokens, the queued events of one beat, of which the rest wait for the next.
	eventTokens = 2000
	queueTokens = 4000
)

// turn builds the model's turn: what it should know, then what it has seen, then what it is to do.
func (r *Run) turn(ctx context.Context) (agent.Turn, *tool.Kit, error) {
	task, err := r.assignment()
	if err != nil {
		r.failCondition("the payload's text", err)
		return agent.Turn{}, nil, err
	}
	seen, err := r.sightings(ctx, true)
	if err != nil {
		return agent.Turn{}, nil, err
	}
	seen = agent.Join(seen, r.event())
	background, err := r.background(ctx, task)
	if err != nil {
		return agent.Turn{}, nil, err
	}
	r.task = agent.Join(task, seen)
	return r.assemble(ctx, agent.Join(background, seen, agent.Now(r.Vars.Now), task))
}

func (r *Run) assemble(ctx context.Context, prompt string) (agent.Turn, *tool.Kit, error) {
	spec, system := r.Job.Spec, workspace.JobPrompt
	turn := agent.Turn{Thinking: string(spec.Thinking), MaxSteps: spec.MaxSteps, MaxOutputTokens: spec.MaxOutputTokens, Hide: r.Snapshot.Env.Hide}
	if spec.Payload.Kind == manifest.Heartbeat {
		system = workspace.HeartbeatPrompt
	}
	for _, name := range r.Job.Output {
		system, turn.Output = workspace.ReportPrompt, append(turn.Output, agent.Field{Name: name, Field: spec.Output[name]})
	}
	turn.Messages = []llm.Message{agent.System(r.Snapshot, system), {Role: llm.User, Text: r.Snapshot.Env.Hide(prompt)}}

	kit := &tool.Kit{Snapshot: r.Snapshot, MCP: r.MCP, Memory: r.memory(), NotesOwner: r.notesOwner, Watches: r.watches, BeforeEffect: r.BeforeEffect}
	kit.State, kit.Trail.Tainted = r.Progress.State, strings.Contains(prompt, "<data")
	names := slices.Clone(spec.Payload.Tools)
	if slices.Contains(names, "fetch") {
		kit.Trail.Show(turn.Messages[0].Text + "\n" + prompt)
	}
	if r.Job.ReadsMemory() && len(r.watches) > 0 {
		names = append(names, "resolve")
	}
	var err error
	turn.Tools, err = kit.Tools(ctx, names)
	return turn, kit, err
}

// assignment is what the model is to do.
func (r *Run) assignment() (string, error) {
	if r.resumed() {
		return prompts.Phrase("task", r.Record.Text), nil
	}
	if r.Job.Text != nil {
		text, err := r.instructions()
		return prompts.Phrase("task", text), err
	}
	var checklist, events string
	if r.Job.Checklist != "" && !r.eventsOnly {
		checklist = r.checklist()
	}
	var lines []string
	for _, event := range r.queued {
		next := lines
		if line := "- " + agent.Clip(event.Text, queueTokens-100); !slices.Contains(lines, line) {
			next = append(next, line)
		}
		if agent.Fit(next, queueTokens) < len(next) {
			break
		}
		lines, r.events = next, append(r.events, event)
		events = prompts.Phrase("events", strings.Join(lines, "\n"))
	}
	return agent.Join(checklist, events), nil
}

func (r *Run) checklist() string {
	return prompts.Phrase("checklist", agent.Clip(r.Job.Checklist, workspace.ChecklistTokens))
}

// instructions fills in the payload's template. If its values are too long, it leaves new items for the next run before it cuts any.
func (r *Run) instructions() (string, error) {
	text, cut, err := r.fillIn()
	if !cut {
		return text, err
	}
	for _, reading := range r.Readings {
		if r.Job.Text.Uses(reading.Name + ".new") {
			reading.FitNew()
		}
	}
	text, _, err = r.fillIn()
	return text, err
}

// fillIn marks each value, and keeps all of them within one cap.
func (r *Run) fillIn() (text string, cut bool, err error) {
	room := valueTokens(r.Job)
	text, err = r.Job.Text.Render(r.env(), func(value string) string {
		whole := r.Snapshot.Env.Hide(value)
		value = agent.Clip(whole, max(room, 0))
		room, cut = room-llm.Estimate(value), cut || value != whole
		return agent.Value(value)
	})
	return text, cut, err
}

func valueTokens(job *workspace.Job) int {
	tokens := eventTokens
	for _, s := range job.Sources {
		if job.Text.Uses(s.Name) {
			tokens += s.Spec.MaxTokens
		}
	}
	return tokens
}

func (r *Run) event() string {
	if r.Record.Event == "" || r.resumed() {
		return ""
	}
	text, isText := r.Vars.Event.(string)
	if !isText {
		text = r.Record.Event
	}
	return agent.Data("event", agent.Clip(r.Snapshot.Env.Hide(text), eventTokens))
}

// sightings shows what the sources gave. One that the model must see whole is condensed to fit, if that is allowed.
func (r *Run) sightings(ctx context.Context, condense bool) (string, error) {
	var blocks []string
	for _, reading := range r.Readings {
		if r.eventsOnly || reading.Spec.Show == manifest.ShowNone {
			continue
		}
		excerpt := reading.Excerpt()
		text := excerpt.Text
		switch {
		case reading.Whole() && condense && llm.Estimate(text) > reading.Spec.MaxTokens:
			var err error
			if text, err = agent.Condense(ctx, r.Snapshot, r.Model, text, reading.Spec.MaxTokens); err != nil {
				return "", err
			}
		case excerpt.Left > 0:
			text += "\n" + prompts.Phrase("left", excerpt.Left)
		case excerpt.Cut:
			text += "…" + prompts.Phrase("cut")
		case text == "" && reading.Err == nil && len(reading.Look.Items) > 0:
			text = prompts.Phrase("nothingNew")
		case text == "" && reading.Err == nil:
			text = prompts.Phrase("nothing")
		}
		if reading.Err != nil {
			text = agent.Join(prompts.Phrase("unreadable", reading.Look.Error), text)
		}
		blocks = append(blocks, agent.Data(reading.Name, text))
	}
	return agent.Join(blocks...), nil
}
