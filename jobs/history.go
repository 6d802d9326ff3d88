package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/history"
	"github.com/vigil/vigil/jobs/workspace"
)

type (
	// ReplayOptions say what to replay.
	ReplayOptions = history.Options
	// Replay is what a manifest would have done with a job's stored inputs.
	Replay = history.Replay
	// ReplayedPost is a post in a Replay.
	ReplayedPost = history.Post
	// Sightings are what a job's history holds of some words.
	Sightings = history.Sightings
)

// FewTurns is how many undecided turns Replay.FewTurnsCost is for.
const FewTurns = history.FewTurns

// Replay runs a job's manifest, from a snapshot that need not be in force, over the inputs that its runs have kept.
// It reaches no source, runs no command and posts nothing. What it pays a model is all that it stores.
func (e *Engine) Replay(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, options ReplayOptions) (Replay, error) {
	return e.services.Replay(ctx, snapshot, job, options)
}

// About says when a job saw some words, and what became of them. viewer is as in ReplayOptions.
func (e *Engine) About(ctx context.Context, job *workspace.Job, viewer, words string) (Sightings, error) {
	return history.About(ctx, e.db, e.Snapshot(), job, viewer, words, e.Now())
}
