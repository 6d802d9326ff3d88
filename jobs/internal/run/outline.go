package run

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/prompts"
)

// Outline is the size of a run's turn, known without reading a source or calling a model.
type Outline struct {
	// Prompt is today's prompt, less what the sources will give, which is at most Sources.
	Prompt, Sources int
	// Max is what all of the turn's steps can take together.
	Max llm.Usage
	// Idle says that, as things stand, the run would call no model.
	Idle bool
}

// Outline stands in for Observe and Evaluate. The tools of MCP servers are not counted.
func (r *Run) Outline(ctx context.Context) (Outline, error) {
	spec := r.Job.Spec
	work := assignment{own: true}
	task := r.beatTask(work)
	if r.Job.Text != nil {
		task = prompts.Phrase("task", r.Job.Text.Literal())
	}
	background, err := r.background(ctx, work, task)
	if err != nil {
		return Outline{}, err
	}
	withoutServers := *r
	withoutServers.MCP = nil
	turn, _, _ := withoutServers.turn(ctx, prompt{background: background, task: task}) // What cannot be had is left out of the count.
	o := Outline{Prompt: turn.Request().Tokens(), Idle: r.isIdleBeat()}
	const framing = 40
	for _, s := range r.Job.Sources {
		if s.Spec.Show != manifest.ShowNone {
			o.Sources += s.Spec.MaxTokens + framing
		}
	}
	first := o.Prompt - llm.Estimate(background) + o.Sources + r.roomBeyondSources() + framing
	steps, growth := 1, spec.MaxOutputTokens+framing
	switch {
	case len(spec.Payload.Tools)+len(spec.Payload.Skills) > 0:
		steps, growth = spec.MaxSteps, growth+agent.StepTokens
	case r.Job.ReadsMemory():
		steps = spec.MaxSteps
	case len(r.Job.Output) > 0:
		steps = min(2, spec.MaxSteps)
	}
	o.Max = llm.Usage{Input: steps*first + steps*(steps-1)/2*growth, Output: steps * spec.MaxOutputTokens}
	return o, nil
}

// roomBeyondSources adds up the caps of a prompt's other parts that vary.
func (r *Run) roomBeyondSources() int {
	job := r.Job
	_, tokens := Session(job, r.Snapshot.Settings)
	tokens += memory.PreferenceTokens
	if job.ReadsMemory() {
		tokens += memory.BriefingTokens
	}
	if job.HasEvents() {
		tokens += eventTokens
	}
	if slices.Contains(job.Spec.Payload.Tools, "state") {
		tokens += tool.StateBytes / 2
	}
	if job.Text == nil {
		return tokens + queueTokens
	}
	if job.Text.Uses("event") || valueTokens(job) > eventTokens {
		tokens += valueTokens(job)
	}
	return tokens
}
