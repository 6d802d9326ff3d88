package main

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/service"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/workspace"
)

type services struct {
	Install installService `cmd:"" help:"Install and start a launchd agent or a systemd user unit, with today's PATH."`
}

type installService struct{}

func (installService) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	binary, binaryErr := os.Executable()
	home, homeErr := os.UserHomeDir()
	if err := errors.Join(binaryErr, homeErr); err != nil {
		return command.Answer{}, err
	}
	installed, err := service.Install(ctx, service.Options{OS: runtime.GOOS, Home: home, Binary: binary, Workspace: sh.dir, Path: os.Getenv("PATH")})
	if err != nil {
		return command.Answer{}, err
	}
	// The service gets no variable of this shell's but PATH.
	origin := snapshot.Origin
	origin.Environ = nil
	asService := workspace.Compile(origin, workspace.Past{Snapshot: snapshot})
	if err := app.NeedSlack(asService); err != nil {
		installed.Notes = append(installed.Notes, "The service reads secrets from .env alone. "+strings.Split(err.Error(), "\n")[0])
	}
	answer := view.View{view.Entry{Tone: view.Good, Title: "Wrote " + installed.File}}
	for _, note := range installed.Notes {
		answer = append(answer, view.Text(note))
	}
	out := struct {
		File    string   `json:"file"`
		Started bool     `json:"started"`
		Notes   []string `json:"notes"`
	}{installed.File, installed.Started, installed.Notes}
	return command.Answer{View: answer, JSON: out}, nil
}
