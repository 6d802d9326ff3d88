package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// shell is one call of the program.
type shell struct {
	parser *kong.Kong
	dir    string
	json   bool
	build  command.Build
	hurry  context.Context
	engine *jobs.Engine
}

// need keeps a command from making a database in a folder that is no workspace.
func (sh *shell) need() error {
	if isWorkspace(sh.dir) {
		return nil
	}
	for _, folder := range []string{workspace.ManifestsDir, workspace.TestsDir, workspace.PromptsDir, workspace.NotesDir} {
		if above, inside := strings.CutSuffix(sh.dir, "/"+folder); inside && isWorkspace(above) {
			return fmt.Errorf("%s is inside the workspace %s: go there, or name it with -C DIR", sh.dir, above)
		}
	}
	return fmt.Errorf("%s is no workspace, since it has no manifests/: run `vigil init` there, or name one with -C DIR", sh.dir)
}

func isWorkspace(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, workspace.ManifestsDir))
	return err == nil && info.IsDir()
}

// load reads the workspace's files, and no state.
func (sh *shell) load() (*workspace.Snapshot, error) {
	if err := sh.need(); err != nil {
		return nil, err
	}
	origin, err := workspace.ReadOrigin(sh.dir, os.Environ())
	return workspace.Compile(origin, workspace.Past{}), err
}

// open opens the workspace with its database, until close.
func (sh *shell) open(ctx context.Context, level slog.Level) (engine *jobs.Engine, err error) {
	if err := sh.need(); err != nil {
		return nil, err
	}
	sh.engine, err = jobs.Open(ctx, sh.config(level))
	return sh.engine, err
}

func (sh *shell) config(level slog.Level) jobs.Config {
	return jobs.Config{Dir: sh.dir, Environ: os.Environ(), Log: os.Stderr, LogLevel: level, Channels: slackChannels}
}

// slackChannels reads channels with the bot's token alone, which takes no connection from a running bot.
func slackChannels(snapshot *workspace.Snapshot) post.Channels {
	config := app.SlackConfig(snapshot)
	if config.BotToken == "" {
		return nil
	}
	return slack.New(config)
}

func (sh *shell) close() {
	if sh.engine != nil {
		_ = sh.engine.Close() // all that mattered is committed
	}
}

func (sh *shell) redact(text string) string {
	if sh.engine == nil {
		return text
	}
	return sh.engine.Snapshot().Env.Redact(post.StripEscapes(text))
}

// shared answers a command of the table that Slack has too, as the first owner.
func (sh *shell) shared(ctx context.Context, chosen command.Command) (command.Answer, error) {
	engine, err := sh.open(ctx, slog.LevelError)
	if err != nil {
		return command.Answer{}, err
	}
	return chosen.Answer(ctx, command.Caller{
		Engine: engine, Editor: edit.New(engine, app.Unnamed), User: engine.Snapshot().Settings.FirstOwner(), Shell: true,
		NameOf: app.Unnamed, Build: sh.build,
		Attend: func(ctx context.Context, job string) func() {
			return app.Attend(ctx, engine, job, console.New(io.MultiReader(), os.Stderr, console.Colour(os.Stderr)))
		},
	})
}
