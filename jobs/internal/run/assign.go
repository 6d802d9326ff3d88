package run

import (
	"slices"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// assignment is what the payload is to work on.
type assignment struct {
	seen Observation
	// own says that the job's own work is to be done. Without it, a beat goes on for its events alone.
	own bool
	// events are the queued ones that this beat takes up.
	events []store.Run
}

// shown returns the readings that the model sees, and that the run handles.
func (a assignment) shown() Observation {
	if !a.own {
		return nil
	}
	return a.seen
}

// assign reports false if the gate has left nothing to do. Queued events do not wait for a beat's own sources or conditions.
func (r *Run) assign(seen Observation, g gate) (assignment, bool) {
	work := assignment{seen: seen, own: !g.ending.ends()}
	for _, event := range r.past.queued {
		more := append(slices.Clip(work.events), event)
		if lines := eventLines(more); agent.Fit(lines, queueTokens) < len(lines) {
			break
		}
		work.events = more
	}
	return work, work.own || len(work.events) > 0 && g.ending.verdict.Reason != record.Condition
}
