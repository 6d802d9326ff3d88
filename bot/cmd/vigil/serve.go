package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
)

type serve struct {
	Console bool `help:"Use this terminal in place of Slack, with you as the owner."`
	Verbose bool `help:"Log silent runs too."`
}

func (serve) Help() string {
	return `Edits to manifests/, prompts/ and .env take effect while it runs. The first Ctrl-C or SIGTERM gives work in hand 15 seconds; a second ends it at once.`
}

func (s serve) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	level, options := slog.LevelInfo, app.Options{Out: os.Stdout, Hurry: sh.hurry, Release: version}
	if s.Console {
		level, options.Console = slog.LevelError, console.New(os.Stdin, os.Stdout, console.Colour(os.Stdout))
	}
	if s.Verbose {
		level = slog.LevelDebug
	}
	engine, err := sh.open(ctx, level)
	if err != nil {
		return command.Answer{}, err
	}
	if s.Console {
		banner := view.View{view.Note(engine.Snapshot().Say(message.New("serving.banner")))}
		console.Render(os.Stdout, banner, console.Colour(os.Stdout))
		fmt.Println()
	}
	go returnMemory(ctx, engine)
	return command.Answer{}, app.Serve(ctx, engine, options)
}
