package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/workspace"
)

type plan struct {
	Ref string `arg:"" optional:"" default:"HEAD" help:"The git commit to compare with. Default: HEAD."`
}

func (p plan) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if err := sh.need(); err != nil {
		return command.Answer{}, err
	}
	planned, err := edit.NewPlan(ctx, sh.dir, os.Environ(), p.Ref)
	if err != nil {
		return command.Answer{}, err
	}
	var engine *jobs.Engine
	if len(planned.Paths()) > 0 && hasDatabase(sh.dir) {
		if engine, err = sh.open(ctx, slog.LevelError); err != nil {
			fmt.Fprintln(os.Stderr, "vigil: the plan is without costs and a replay:", err)
		}
	}
	markdown, err := planned.Markdown(ctx, engine, time.Now())
	out := struct {
		Files    []string `json:"files"`
		Markdown string   `json:"markdown"`
	}{planned.Paths(), markdown}
	return command.Answer{View: view.View{view.Text(markdown)}, JSON: out}, err
}

// hasDatabase reports whether the workspace names a server's database, or has a file of its own already.
func hasDatabase(dir string) bool {
	origin, err := workspace.ReadOrigin(dir, os.Environ())
	if err != nil {
		return false
	}
	if url, _ := origin.Getenv(workspace.DatabaseURLVar); url != "" {
		return true
	}
	folders, err := origin.Folders()
	if err == nil {
		_, err = os.Stat(filepath.Join(folders.State, "vigil.db"))
	}
	return err == nil
}
