package runner

import (
	"context"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/history"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

// Replay runs a job's manifest, from a snapshot that need not be in force, over the inputs that its runs have kept.
func (s Services) Replay(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, options history.Options) (history.Replay, error) {
	account := s.Account(snapshot, job)
	replay, err := history.Replayer{DB: s.DB, Snapshot: snapshot, Job: job, Now: s.Now(), Model: account.Complete}.Replay(ctx, options)
	replay.Spent = account.Spent
	return replay, err
}

// Sightings says, for a model, what an owner's jobs have seen of some words, and what became of them. It is empty if they saw none.
func (s Services) Sightings(ctx context.Context, snapshot *workspace.Snapshot, owner, words string) (string, error) {
	const timeout, maxPerJob = 10 * time.Second, 5
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var lines, unsearched []string
	for _, job := range snapshot.Jobs {
		if job.Owner != owner {
			continue
		}
		found, err := history.About(limited, s.DB, snapshot, job, owner, words, s.Now())
		if err != nil && (ctx.Err() != nil || limited.Err() == nil) {
			return "", err
		} else if err != nil {
			unsearched = append(unsearched, job.ID)
		}
		for _, seen := range found.Sightings[max(len(found.Sightings)-maxPerJob, 0):] {
			lines = append(lines, prompts.Phrase("sighting", agent.Stamp(seen.At, job.Zone), job.ID, seen.Text, seen.Words()))
		}
	}
	if unsearched != nil {
		lines = append(lines, prompts.Phrase("unsearched", agent.Clip(strings.Join(unsearched, ", "), 100)))
	}
	return strings.Join(lines, "\n"), nil
}
