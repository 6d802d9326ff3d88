package run

import (
	"context"
	"sync"

	"github.com/vigil/vigil/jobs/internal/language/source"
)

// Observe reads the job's sources, side by side.
func (r *Run) Observe(ctx context.Context) {
	if r.resumed() {
		return
	}
	world := source.World{
		Dir: r.Snapshot.Dir, Now: r.Vars.Now, Env: r.Snapshot.Env, Web: r.Web, MCP: r.MCP, Server: r.Snapshot.Server,
		DB: r.DB, Owner: r.Job.Owner, LastPost: r.lastPost(),
	}
	r.Readings = make([]*source.Reading, len(r.Job.Sources))
	var reads sync.WaitGroup
	for i, s := range r.Job.Sources {
		reads.Go(func() {
			look, err := s.Read(ctx, world, r.states[s.Name])
			r.Readings[i] = s.Weigh(look, err, r.states[s.Name], r.Vars)
		})
	}
	reads.Wait()
}

// Suppose stands in for Observe with given looks, by source. A source's earlier look, if it has one, is taken as handled.
func (r *Run) Suppose(looks, earlier map[string]source.Look) {
	for _, s := range r.Job.Sources {
		var state source.State
		if look, ok := earlier[s.Name]; ok {
			state = s.Weigh(look, nil, state, r.Vars).Handled()
		}
		r.Readings = append(r.Readings, s.Weigh(looks[s.Name], nil, state, r.Vars))
	}
}
