package main

import (
	"context"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/openclaw"
)

type imports struct {
	Openclaw importOpenClaw `cmd:"" help:"Import a job store, an export or a whole OpenClaw folder. No file is overwritten."`
}

type importOpenClaw struct {
	Path  string `arg:"" help:"Such as ~/.openclaw, or its cron/jobs.json."`
	Shell bool   `help:"Let jobs that had OpenClaw's shell keep it."`
}

func (i importOpenClaw) answer(_ context.Context, sh *shell) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	report, err := openclaw.Import(snapshot, i.Path, openclaw.Options{Shell: i.Shell, Now: time.Now()})
	return command.Answer{View: report.View(), JSON: report}, err
}
