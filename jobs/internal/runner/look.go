package runner

import (
	"context"
	"errors"

	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// This file reads a job's sources for someone who wants to see them. It handles nothing, and stores nothing.

// Look reads these of the job's sources once.
func (s Services) Look(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, sources []*source.Source) ([]LookSummary, error) {
	seen, err := s.assess(ctx, snapshot, job, sources)
	return summaries(snapshot, seen), err
}

// Assess is Look with all that the sources give, whatever the job makes of it.
func (s Services) Assess(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, sources []*source.Source) ([]*source.Assessed, error) {
	whole := make([]*source.Source, len(sources))
	for i, each := range sources {
		whole[i] = each.ForReader()
	}
	return s.assess(ctx, snapshot, job, whole)
}

func (s Services) assess(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job, sources []*source.Source) ([]*source.Assessed, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Spec.Timeout.Std())
	defer cancel()
	d, err := s.beginDryRun(ctx, snapshot, job, "")
	if err != nil {
		return nil, err
	}
	d.observer().Observe(ctx, d.run, sources)
	return run.Assess(ctx, d.run), nil
}

// LookAsFetch is Look for those of the sources that a turn's fetch tool could read, under the same guards.
func (s Services) LookAsFetch(ctx context.Context, toolset *tool.Toolset, snapshot *workspace.Snapshot, job *workspace.Job, sources []*source.Source) ([]LookSummary, error) {
	var all []LookSummary
	for _, each := range sources {
		if each.Request == nil || !each.Request.Plain || job.OnWorker(each) { // No worker has the proposed version yet.
			continue
		}
		client, allowed := toolset.ClientFor(each.Request.URL)
		if !allowed {
			continue
		}
		s.Web = client
		seen, err := s.Look(ctx, snapshot, job, []*source.Source{each})
		client.Close()
		if err != nil {
			return nil, err
		}
		if !errors.Is(seen[0].Err, web.ErrPrivate) { // The guard's refusal says nothing of the source, which is read after approval.
			all = append(all, seen...)
		}
	}
	return all, nil
}

func summaries(snapshot *workspace.Snapshot, seen []*source.Assessed) []LookSummary {
	all := make([]LookSummary, len(seen))
	for i, look := range seen {
		all[i] = LookSummary{
			Name: look.Name, OK: look.Err == nil, Err: look.Err, Lacks: look.Look.Lacks, Sample: look.Sample(), Glimpse: look.Look.Glimpse(),
			Summary: message.Text{Message: snapshot.Env.RedactMessage(look.Summary())},
		}
	}
	return all
}
