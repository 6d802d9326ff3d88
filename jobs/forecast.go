package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/forecast"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Basis is what a likely cost rests on.
type Basis string

// The bases.
const (
	// Free is for a job that, as things stand, calls no model.
	Free Basis = "free"
	// ByPrompt supposes that every run calls the model once, with half of what its sources may give.
	ByPrompt Basis = "prompt"
	// ByHistory carries the job's recent runs forward.
	ByHistory Basis = "history"
)

// Forecast is what a job will cost over some time.
type Forecast struct {
	Job    string       `json:"job"`
	Runs   int          `json:"runs"`
	Basis  Basis        `json:"basis"`
	Likely record.Usage `json:"likely"`
	// Max supposes that every run fills every cap on the dearest of its models, as far as the budgets allow.
	Max       record.Usage `json:"most"`
	MaxPerDay record.Usage `json:"mostPerDay"`
	// EachRun is the likely cost of one run that does call the model.
	EachRun record.Usage `json:"eachRun"`
}

// Forecast looks so far ahead for some of a snapshot's jobs. The snapshot need not be the one in force.
func (e *Engine) Forecast(ctx context.Context, snapshot *workspace.Snapshot, jobs []*workspace.Job, span time.Duration) ([]Forecast, error) {
	var forecaster forecast.Forecaster
	if err := e.db.Read(ctx, func(r *store.Reader) { forecaster = forecast.New(r, snapshot, e.Now(), span) }); err != nil {
		return nil, err
	}
	forecasts := make([]Forecast, len(jobs))
	for i, job := range jobs {
		outline, err := e.services.Outline(ctx, snapshot, forecaster.Caller(job))
		if err != nil {
			return nil, err
		}
		cost := forecaster.Of(job, outline)
		forecasts[i] = Forecast{
			Job: job.ID, Runs: cost.Runs, Basis: basisOf(cost), Likely: cost.Likely, Max: cost.Max, MaxPerDay: cost.MaxPerDay, EachRun: cost.EachRun,
		}
	}
	return forecasts, nil
}

func basisOf(cost forecast.Cost) Basis {
	switch {
	case cost.Free:
		return Free
	case cost.ByHistory:
		return ByHistory
	}
	return ByPrompt
}
