package run

import (
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// DryRunTimeout is how long a person is kept waiting for a worker to appear.
const DryRunTimeout = 5 * time.Second

// One of these is in the chain of an error that tells of the workers, and not of the work.
var (
	// ErrNotStarted says that no worker has started the work, and that none will.
	ErrNotStarted = errors.New("no worker started the work")
	// ErrWorkerLost says that a worker took the work, and went away without an answer.
	ErrWorkerLost = errors.New("the worker was lost")
)

// Workers read sources for the jobs that have runsOn.
type Workers interface {
	// Read is source.Source.Read on one of the job's workers.
	Read(context.Context, RemoteRead) (source.Look, error)
}

// RemoteRead asks for one look at a source.
type RemoteRead struct {
	Job    *workspace.Job
	Source string
	State  source.State
	Now    time.Time
	// Day, unless zero, is the day that a calendar reads in place of `within`.
	Day time.Time
	// Timeout is how long to wait while there is no worker that could read it.
	Timeout time.Duration
	// Env has the secrets of this process, which are hidden in the answer.
	Env *secret.Env
}

// look reads a source here, or has the job's workers read it.
func (r *Run) look(ctx context.Context, s *source.Source, state source.State, day time.Time) (source.Look, error) {
	if !r.Job.OnWorker(s) || s.BacksOff(state, r.Vars.Now) {
		return s.Read(ctx, r.world(), state)
	}
	timeout := s.Spec.Timeout.Std()
	if isDryRun := r.Record.ID == 0; isDryRun {
		timeout = min(timeout, DryRunTimeout)
	}
	return r.Workers.Read(ctx, RemoteRead{
		Job: r.Job, Source: s.Name, State: s.ForReading(state), Now: r.Vars.Now, Day: day, Timeout: timeout, Env: r.Snapshot.Env,
	})
}
