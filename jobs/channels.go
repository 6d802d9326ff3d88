package jobs

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/runner"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// Followed returns each channel that an enabled job names in onMessage, as it is written there.
func (e *Engine) Followed() []string {
	var targets []string
	for _, job := range e.Snapshot().Jobs {
		if job.Spec.Enabled && job.Spec.OnMessage != "" {
			targets = append(targets, job.Spec.OnMessage)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// Overhear starts the jobs whose onMessage is target, for a message there that is not Vigil's own. Hearing it again does nothing.
func (e *Engine) Overhear(ctx context.Context, target string, said post.Said) error {
	return e.Change(ctx, func(w *store.Tx) { runner.Overhear(w, e.Snapshot(), target, said, e.Now()) })
}
