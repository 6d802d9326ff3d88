package main

import (
	"context"
	"log/slog"
	"os"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/jobs"
)

type worker struct {
	Name    string `arg:"" help:"The name that jobs give as runsOn."`
	Slots   int    `default:"8" placeholder:"N" help:"How many reads and commands to carry out at once. Default: 8."`
	Verbose bool   `help:"Log each read and command."`
}

func (worker) Help() string {
	return `It needs its own copy of the workspace, and the bot's VIGIL_DATABASE_URL, which must name PostgreSQL. It needs no Slack token or model key. The first Ctrl-C or SIGTERM gives work in hand 15 seconds; a second ends it at once.`
}

func (w worker) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if err := sh.need(); err != nil {
		return command.Answer{}, err
	}
	config := jobs.Config{Dir: sh.dir, Environ: os.Environ(), Log: os.Stderr, OwnFilesOnly: true}
	if w.Verbose {
		config.LogLevel = slog.LevelDebug
	}
	var err error
	sh.engine, err = jobs.Open(ctx, config)
	if err != nil {
		return command.Answer{}, err
	}
	go returnMemory(ctx, sh.engine)
	return command.Answer{}, app.Work(ctx, sh.engine, jobs.WorkOptions{Name: w.Name, Slots: w.Slots, Hurry: sh.hurry})
}
