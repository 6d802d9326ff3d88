package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

type forecast struct {
	For string `default:"30d" placeholder:"DURATION" help:"How far to look ahead. Default: 30d."`
}

func (f forecast) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	span, err := manifest.ParseDuration(f.For)
	if err != nil {
		return command.Answer{}, fmt.Errorf("--for: %w", err)
	} else if span == 0 || span.Std() > 3660*24*time.Hour {
		return command.Answer{}, errors.New("--for takes a duration of up to ten years, such as 7d")
	}
	engine, err := sh.open(ctx, slog.LevelError)
	if err != nil {
		return command.Answer{}, err
	}
	snapshot := engine.Snapshot()
	enabled := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(j *workspace.Job) bool { return !j.Spec.Enabled })
	forecasts, err := engine.Forecast(ctx, snapshot, enabled, span.Std())
	basis := map[jobs.Basis]string{jobs.Free: "no model call", jobs.ByPrompt: "its prompt, at every run", jobs.ByHistory: "its history"}
	table := view.Table{Header: []string{"Job", "Runs", "Likely", "At most", "Likely by"}}
	var likely record.Usage
	for _, each := range forecasts {
		likely = likely.Plus(each.Likely)
		table.Rows = append(table.Rows, []string{each.Job, view.Number(each.Runs), view.Cost(each.Likely), view.Cost(each.Most), basis[each.Basis]})
	}
	return command.Answer{JSON: forecasts, View: view.View{
		view.Heading(fmt.Sprintf("The next %s: likely %s", span, view.Cost(likely))), table,
		view.Note(fmt.Sprintf("Your own chat is not included. All other work together stops at %s a day.", view.Count(*snapshot.Settings.Budget.DailyTokens, "token"))),
	}}, err
}
