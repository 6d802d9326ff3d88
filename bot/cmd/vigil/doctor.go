package main

import (
	"context"
	"log/slog"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/doctor"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
)

// doctor goes on where the database does not open, which would stop the table's own command.
func (sh *shell) doctor(ctx context.Context) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	config := sh.config(slog.LevelError)
	config.OwnFilesOnly = doctor.OnWorker(snapshot)
	if sh.engine, err = jobs.Open(ctx, config); err == nil {
		snapshot = sh.engine.Snapshot()
	}
	checkup := doctor.Checkup{Snapshot: snapshot, Engine: sh.engine, OpenErr: err, Slack: app.SlackConfig(snapshot)}
	return command.Diagnosis(checkup.Run(ctx), message.English), nil
}
