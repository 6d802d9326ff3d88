package main

import (
	"context"
	"log/slog"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/openclaw"
	"github.com/vigil/vigil/jobs/workspace"
)

type imports struct {
	Openclaw importOpenClaw `cmd:"" help:"Import a job store, an export or a whole OpenClaw folder. No file is overwritten."`
}

type importOpenClaw struct {
	Path      string `arg:"" help:"Such as ~/.openclaw, or its cron/jobs.json."`
	Shell     bool   `help:"Let jobs that had OpenClaw's shell keep it."`
	ToMe      bool   `help:"Send to your DM what went to another service."`
	Workspace string `placeholder:"DIR" help:"OpenClaw's workspace, if it is not found."`
	DryRun    bool   `help:"Show what would be imported, and write nothing."`
}

func (i importOpenClaw) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	options := openclaw.Options{Shell: i.Shell, ToMe: i.ToMe, Workspace: i.Workspace, DryRun: i.DryRun, Now: time.Now()}
	report, after, err := openclaw.Import(snapshot, i.Path, options)
	if err != nil {
		return command.Answer{}, err
	}
	if err := addCosts(ctx, sh, after, report.Jobs); err != nil {
		report.Notes = append(report.Notes, "The costs could not be forecast: "+sh.redact(err.Error()))
	}
	return command.Answer{View: report.View(), JSON: report}, nil
}

// addCosts fills in a month's forecast for each job that is on.
func addCosts(ctx context.Context, sh *shell, snapshot *workspace.Snapshot, imported []openclaw.Job) error {
	var on []*workspace.Job
	rows := map[string]*openclaw.Job{}
	for i, job := range imported {
		if job.Enabled {
			on = append(on, snapshot.Job(job.ID))
			rows[job.ID] = &imported[i]
		}
	}
	if len(on) == 0 {
		return nil
	}
	engine, err := sh.open(ctx, slog.LevelError)
	if err != nil {
		return err
	}
	forecasts, err := engine.Forecast(ctx, snapshot, on, 30*24*time.Hour)
	if err != nil {
		return err
	}
	for _, forecast := range forecasts {
		rows[forecast.Job].Monthly = &forecast.Likely
	}
	return nil
}
