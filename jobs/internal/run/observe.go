package run

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source"
)

// Observation is what the job's sources gave, in the manifest's order.
type Observation []*source.Assessed

// Observe reads the job's sources, side by side.
func (r *Run) Observe(ctx context.Context) Observation {
	if r.isReleasedEvent() {
		return nil
	}
	seen := make(Observation, len(r.Job.Sources))
	var reads sync.WaitGroup
	for i, s := range r.Job.Sources {
		reads.Go(func() { seen[i] = r.Read(ctx, s) })
	}
	reads.Wait()
	return seen
}

// Read looks at one source, and weighs that against what it remembers.
func (r *Run) Read(ctx context.Context, s *source.Source) *source.Assessed {
	return r.ReadOn(ctx, s, time.Time{})
}

// ReadOn is Read for a calendar that Source.OnDay has moved to this day.
func (r *Run) ReadOn(ctx context.Context, s *source.Source, day time.Time) *source.Assessed {
	state := r.past.sources[s.Name]
	look, err := r.look(ctx, s, state, day)
	return s.Assess(ctx, look, err, state, r.Vars)
}

// world is what the job's sources can reach.
func (r *Run) world() source.World {
	// A job that has never posted looks back a day from its first run.
	firstRun := cmp.Or(r.past.progress.FirstRun, r.Vars.Now)
	return source.World{
		Dir: r.Snapshot.Dir, Now: r.Vars.Now, Env: r.Snapshot.Env, Web: r.Web, MCP: r.MCP, Server: r.Snapshot.Server,
		DB: r.DB, Owner: r.Job.Owner, LastPost: cmp.Or(r.past.progress.LastPost, firstRun.Add(-24*time.Hour)),
		Search: r.Search, Channels: r.Channels, Links: r.Snapshot.LinksOf(r.Job),
	}
}

// Suppose stands in for Observe with given looks, by source. A source's earlier look, if it has one, is taken as handled.
func (r *Run) Suppose(ctx context.Context, looks, earlier map[string]source.Look) Observation {
	var seen Observation
	for _, s := range r.Job.Sources {
		state := r.past.sources[s.Name]
		if look, given := earlier[s.Name]; given {
			state = s.Assess(ctx, look, nil, state, r.Vars).Handled()
		}
		seen = append(seen, s.Assess(ctx, looks[s.Name], nil, state, r.Vars))
	}
	return seen
}

// failed reports whether any source could not be read, whatever its onError.
func (seen Observation) failed() bool {
	return slices.ContainsFunc(seen, func(reading *source.Assessed) bool { return reading.Err != nil })
}

// env is what expressions see before there is a result.
func (r *Run) env(seen Observation) any { return r.Vars.With(r.Job.Before, r.variables(seen)...) }

// envWithResult is what postWhen and the delivery rules see.
func (r *Run) envWithResult(seen Observation, made Product) any {
	result := scope.Fill(r.Job.Result, append([]any{made.Text}, made.values...)...)
	return r.Vars.With(r.Job.After, append(r.variables(seen), result)...)
}

// variables returns the values of the job's own variables: its sources and then, if it tracks numbers, `series`.
func (r *Run) variables(seen Observation) []any {
	values := make([]any, len(r.Job.Sources))
	for i, reading := range seen {
		values[i] = reading.Value
	}
	if len(r.Job.Tracks) > 0 {
		values = append(values, r.seriesVariable())
	}
	return values
}
