package jobs

import (
	"context"
	"slices"

	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/upkeep"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Reports say how the jobs stand, and what they have cost.
type Reports struct{ engine *Engine }

// Reports returns the engine's reports.
func (e *Engine) Reports() Reports { return Reports{e} }

// JobStatus is how a job stands. That of a job which was never seen is zero.
type JobStatus struct {
	State store.JobState
	// Runs are its latest records, newest first.
	Runs       []record.Run
	OpenAlerts int
}

// JobStatus returns a job's state and at most limit of its records, as of one
// moment. The job need not be loaded.
func (rs Reports) JobStatus(ctx context.Context, job string, limit int) (JobStatus, error) {
	var jobStatus JobStatus
	err := rs.engine.db.Read(ctx, func(r *store.Reader) {
		jobStatus.State = r.Job(job)
		for _, a := range r.AlertsOf(job) {
			if a.IsOpen() {
				jobStatus.OpenAlerts++
			}
		}
		for _, run := range r.History(job, limit) {
			jobStatus.Runs = append(jobStatus.Runs, run.Run)
		}
	})
	return jobStatus, err
}

// JobStatuses returns, by id, how each job that the database knows stands, with its latest record alone.
func (rs Reports) JobStatuses(ctx context.Context) (map[string]JobStatus, error) {
	statuses := map[string]JobStatus{}
	err := rs.engine.db.Read(ctx, func(r *store.Reader) {
		states := r.Jobs()
		for id, state := range states {
			statuses[id] = JobStatus{State: state}
		}
		for id, run := range r.LatestRuns() {
			statuses[id] = JobStatus{State: states[id], Runs: []record.Run{run.Run}}
		}
		for _, a := range r.Alerts() {
			if status := statuses[a.Job]; a.IsOpen() {
				status.OpenAlerts++
				statuses[a.Job] = status
			}
		}
	})
	return statuses, err
}

// Outbox returns how many posts have yet to be delivered, and what holds them up.
func (rs Reports) Outbox(ctx context.Context) (store.Outbox, error) {
	var outbox store.Outbox
	err := rs.engine.db.Read(ctx, func(r *store.Reader) { outbox = r.Outbox() })
	return outbox, err
}

// Charts draws each of a job's tracked numbers that has any points.
func (rs Reports) Charts(ctx context.Context, job *workspace.Job) ([]post.Chart, error) {
	var charts []post.Chart
	err := rs.engine.db.Read(ctx, func(r *store.Reader) {
		for _, track := range job.Tracks {
			if chart := run.Chart(track.Name, run.Points(r, rs.engine.Snapshot(), job, track.Name, rs.engine.Now())); chart != nil {
				charts = append(charts, *chart)
			}
		}
	})
	return charts, err
}

// FailingModels returns, by id, why each model fails whose fallback has long been answering in its place.
func (rs Reports) FailingModels(ctx context.Context) (map[string]message.Text, error) {
	failing, err := Read(ctx, rs.engine, upkeep.FailingModels.Get)
	problems, settings := map[string]message.Text{}, rs.engine.Snapshot().Settings
	inUse := slices.Concat(settings.ChatModels, settings.SummaryModels)
	for _, job := range rs.engine.Snapshot().Jobs {
		inUse = append(inUse, job.Models...)
	}
	for id, state := range failing {
		if state.Told && slices.ContainsFunc(inUse, func(m workspace.Model) bool { return m.ID == id }) {
			problems[id] = message.Text{Message: state.Problem}
		}
	}
	return problems, err
}
