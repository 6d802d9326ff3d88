package main

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
)

type backup struct {
	File string `arg:"" help:"A file that does not exist yet."`
}

func (b backup) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	engine, err := sh.open(ctx, slog.LevelError)
	if err != nil {
		return command.Answer{}, err
	}
	folders := engine.Folders()
	database := strings.TrimPrefix(filepath.Join(folders.State, "vigil.db"), folders.Dir+"/")
	restore := "stop the bot, delete " + database + "*, and copy it to " + database
	if engine.Database().Shared {
		restore = "run pg_restore into an empty database"
	}
	answer := view.View{view.Text("Wrote " + b.File + ". To restore it, " + restore + ".")}
	return command.Answer{View: answer, JSON: map[string]string{"file": b.File}}, engine.Backup(ctx, b.File)
}
