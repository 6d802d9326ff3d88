package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

type (
	// TryOptions widen a dry run.
	TryOptions = runner.TryOptions
	// DryRun is what a run would do now.
	DryRun = runner.DryRun
	// LookSummary is what one source gave.
	LookSummary = runner.LookSummary
)

// Try says what a run would do now. It runs no command payload, and no tool that could change anything.
func (e *Engine) Try(ctx context.Context, job *workspace.Job, options TryOptions) (DryRun, error) {
	return e.services.Try(ctx, e.Snapshot(), job, options)
}

// Look reads these of a job's sources once, and stores nothing.
func (e *Engine) Look(ctx context.Context, job *workspace.Job, sources []*source.Source) ([]LookSummary, error) {
	return e.services.Look(ctx, e.Snapshot(), job, sources)
}
