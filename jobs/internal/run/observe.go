package run

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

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

// Observer reads a run's sources.
type Observer struct {
	// World has the services that sources reach. The rest of it is filled in from the run.
	World source.World
	// Workers may be nil if no source of a job with runsOn is read.
	Workers Workers
	// Attended says that a person waits, so that no worker is waited for beyond DryRunTimeout.
	Attended bool
}

// Workers read sources for the jobs that have runsOn.
type Workers interface {
	// Read is source.Source.Read on one of the job's workers.
	Read(context.Context, RemoteRead) source.Look
}

// RemoteRead asks for one look at a source.
type RemoteRead struct {
	Job    *workspace.Job
	Source *source.Source
	State  source.State
	Now    time.Time
	// Timeout is how long to wait while there is no worker that could read it.
	Timeout time.Duration
}

// Observe reads these of the job's sources, side by side, into the run's Looks.
func (o Observer) Observe(ctx context.Context, r *Run, sources []*source.Source) {
	if r.isReleasedEvent() {
		return
	}
	looks := make([]source.Look, len(sources))
	var reads sync.WaitGroup
	for i, s := range sources {
		reads.Go(func() { looks[i] = o.look(ctx, r, s) })
	}
	reads.Wait()
	r.Looks = make(map[string]source.Look, len(sources))
	for i, s := range sources {
		r.Looks[s.Name] = looks[i]
	}
}

// look reads a source here, or has the job's workers read it.
func (o Observer) look(ctx context.Context, r *Run, s *source.Source) source.Look {
	state := r.Past.Sources[s.Name]
	if !r.Job.OnWorker(s) || s.BacksOff(state, r.Now) {
		return s.Read(ctx, o.worldOf(r), state)
	}
	timeout := s.Spec.Timeout.Std()
	if o.Attended {
		timeout = min(timeout, DryRunTimeout)
	}
	look := o.Workers.Read(ctx, RemoteRead{Job: r.Job, Source: s, State: s.ForReading(state), Now: r.Now, Timeout: timeout})
	return look.Redacted(r.Snapshot.Env) // The worker knows only its own secrets.
}

func (o Observer) worldOf(r *Run) source.World {
	w, progress := o.World, r.Past.Progress
	w.Dir, w.Env, w.Server, w.Links = r.Snapshot.Dir, r.Snapshot.Env, r.Snapshot.Server, r.Snapshot.LinksOf(r.Job)
	w.Now, w.Owner, w.Language = r.Now, r.Job.Owner, r.Snapshot.Language()
	// A job that has never posted looks back a day from its first run.
	w.LastPost = cmp.Or(progress.LastPost, cmp.Or(progress.FirstRun, r.Now).Add(-24*time.Hour))
	return w
}

// Suppose stands in for Observe with given looks, by source. A source's earlier look, if it has one, is taken as handled.
func Suppose(ctx context.Context, r *Run, looks, earlier map[string]source.Look) {
	r.Looks = map[string]source.Look{}
	for _, s := range r.Job.Sources {
		if look, given := earlier[s.Name]; given {
			r.Past.Sources[s.Name] = s.Assess(ctx, look, r.Past.Sources[s.Name], builtIn(r), nil).Handled()
		}
		r.Looks[s.Name] = looks[s.Name]
	}
}
