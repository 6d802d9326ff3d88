package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

// askModel is the payload of a job that uses a model. An earlier silence that still stands takes the model's place.
func (r *Run) askModel(ctx context.Context, work assignment) Product {
	p, end := r.prompt(ctx, work)
	if end.ends() {
		return Product{ending: end}
	}
	made := r.answer(ctx, work, p)
	made.holes = p.holes
	return made
}

func (r *Run) answer(ctx context.Context, work assignment, p prompt) Product {
	turn, toolset, err := r.turn(ctx, p)
	if err != nil {
		return Product{ending: r.failure(ctx, record.Model, err)}
	}
	fingerprint := r.fingerprint(work, turn, p)
	triesReuse := !r.Record.Forced && !r.owesReview(work) && r.past.silence.Covers(fingerprint, r.Vars.Now)
	if triesReuse && r.past.silence.Stands(ctx, turn.Tools) {
		return r.reused(*r.past.silence)
	}

	// The model gets a turn whose tools nothing has used yet, and whose sources fit.
	if triesReuse || slices.ContainsFunc(work.shown(), needsCondensing) {
		if p.sources, err = r.condenseSources(ctx, work.shown()); err == nil {
			turn, toolset, err = r.turn(ctx, p)
		}
		if err != nil {
			return Product{ending: r.failure(ctx, record.Model, err)}
		}
	}
	var recording reuse.Recording
	turn.Tools = recording.Record(turn.Tools)
	answer, err := turn.Run(ctx, r.Model)
	if err != nil {
		return Product{ending: r.failure(ctx, record.Model, err), rejected: fault.Of(err).Rejected}
	}

	made := r.answered(answer)
	made.asked, made.staged = agent.Join(p.task, p.sources, p.event), toolset.Staged
	if made.ending.ends() {
		made.silence = r.reusable(fingerprint, &recording, answer, made)
	}
	return made
}

// answered reads the model's final word, which may be silence.
func (r *Run) answered(answer agent.Answer) Product {
	text, isSilence := agent.Silence(answer.Text)
	made := r.finished(text)
	for _, value := range answer.Values {
		if text, isText := value.(string); isText {
			value = r.Snapshot.Env.Redact(text)
		}
		made.values = append(made.values, value)
	}
	switch {
	case !isSilence && (!answer.Reported || answer.Notify):
	case made.Text == "":
		made.ending = silent(record.Model, message.New("run.modelSilent"))
	default:
		made.ending = silent(record.Model, message.New("run.modelSilentWith", "text", agent.Clip(made.Text, 100)))
	}
	return made
}

// turn builds the model's turn, with a toolset of tools of its own.
func (r *Run) turn(ctx context.Context, p prompt) (agent.Turn, *tool.Toolset, error) {
	spec := r.Job.Spec
	toolset := &tool.Toolset{
		Snapshot: r.Snapshot, MCP: r.MCP, Search: r.Search, Memory: r.memory(), NotesOwner: r.past.notesOwner, Watches: r.past.watches,
		BeforeEffect: r.BeforeEffect,
	}
	toolset.State = r.past.progress.State
	skills, toolsetErr := toolset.ForJob(r.Job)

	turn := agent.Turn{Thinking: string(spec.Thinking), MaxSteps: spec.MaxSteps, MaxOutputTokens: spec.MaxOutputTokens, Redact: r.Snapshot.Env.Redact}
	turn.AskUntil = spec.Reuse > 0
	for _, name := range r.Job.Output {
		turn.Output = append(turn.Output, agent.Field{Name: name, Field: spec.Output[name]})
	}
	system := agent.System(r.Snapshot, r.systemPrompt())
	system.Text = agent.Join(system.Text, skills)
	text := p.text(r.Vars.Now)
	turn.Messages = []llm.Message{system, {Role: llm.User, Text: text}}

	toolset.Trail.Tainted = strings.Contains(text, "<data")
	names := slices.Clone(spec.Payload.Tools)
	if slices.Contains(names, "fetch") {
		toolset.Trail.Show(system.Text + "\n" + text)
	}
	if r.Job.ReadsMemory() && len(r.past.watches) > 0 {
		names = append(names, "resolve")
	}
	var err error
	turn.Tools, err = toolset.Tools(ctx, names)
	return turn, toolset, cmp.Or(toolsetErr, err)
}

func (r *Run) systemPrompt() workspace.Prompt {
	switch {
	case len(r.Job.Output) > 0:
		return workspace.ReportPrompt
	case r.Job.Spec.Payload.Kind == manifest.Heartbeat:
		return workspace.HeartbeatPrompt
	}
	return workspace.JobPrompt
}
