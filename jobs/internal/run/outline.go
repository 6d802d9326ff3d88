package run

import (
	"cmp"
	"context"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// usualNews is what a forecast supposes that a source, or an event, usually brings at most.
const usualNews = 2000

// Outline is the size of a run's turn, known without reading a source or calling a model.
type Outline struct {
	// Prompt is today's prompt, less what the sources will give, which is usually at most Sources.
	Prompt, Sources int
	// Max is what all of the turn's steps can take together, unless Unbounded says that
	// the job is shown news of any size. Then only the budgets bound it.
	Max       llm.Usage
	Unbounded bool
	// Idle says that, as things stand, the run would call no model.
	Idle bool
}

// OutlineOf stands in for Observe and Evaluate. The tools of MCP servers are not counted.
func OutlineOf(ctx context.Context, r *Run, deps Deps) (Outline, error) {
	spec := r.Job.Spec
	var p prompt
	if r.Job.Text != nil {
		p.task = prompts.Phrase("task", r.Job.Text.Literal())
	} else if r.Job.Checklist != "" {
		p.task = prompts.Phrase("checklist", agent.Clip(r.Job.Checklist, workspace.ChecklistTokens))
	}
	if err := p.addBackground(ctx, r, deps, assignment{variables: &variables{}, own: true}, &Trace{}); err != nil {
		return Outline{}, err
	}
	deps.Tools.MCP = nil
	turn, _, _ := newConsultation(r, deps).turn(ctx, p, true) // What cannot be had is left out of the count.
	o := Outline{Prompt: turn.Request().Tokens(), Idle: isIdleBeat(r), Unbounded: r.Job.HasEvents()}

	const framing = 40
	mostNews := 0
	for _, s := range r.Job.Sources {
		if s.Spec.Show != manifest.ShowNone || r.Job.Text != nil && r.Job.Text.Uses(s.Name) {
			limit := cmp.Or(s.Spec.MaxTokens, usualNews)
			o.Sources, mostNews = o.Sources+min(limit, usualNews)+framing, mostNews+limit+framing
			o.Unbounded = o.Unbounded || s.Spec.MaxTokens == 0
		}
	}
	first := o.Prompt - llm.Estimate(p.background) + mostNews + roomBeyondSources(r) + framing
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

// roomBeyondSources adds up a prompt's other parts that vary.
func roomBeyondSources(r *Run) int {
	job := r.Job
	_, tokens := Session(job, r.Snapshot.Settings)
	tokens += memory.PreferenceTokens
	if job.ReadsMemory() {
		tokens += memory.BriefingTokens
	}
	if job.HasEvents() || job.Text == nil {
		tokens += usualNews
	}
	if job.Spec.Payload.Tools.Has(manifest.State) {
		tokens += tool.StateBytes / 2
	}
	return tokens
}
