package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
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
	if err := snapshot.LostSettings(); err != nil {
		return command.Answer{}, err
	}
	for _, problem := range snapshot.Problems {
		fmt.Fprintln(os.Stderr, "vigil: the forecast is without this file's change:", problem.Error())
	}
	enabled := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(j *workspace.Job) bool { return !j.Spec.Enabled })
	forecasts, err := engine.Forecast(ctx, snapshot, enabled, span.Std())
	basis := map[jobs.Basis]string{jobs.Free: "no model call", jobs.ByPrompt: "its prompt, at every run", jobs.ByHistory: "its history"}
	table := view.Table{Header: []string{"Job", "Runs", "Likely", "At most", "Likely by"}}
	var likely record.Usage
	for _, each := range forecasts {
		likely = likely.Plus(each.Likely)
		table.Rows = append(table.Rows, []string{each.Job, view.Number(each.Runs), view.Cost(each.Likely), view.Cost(each.Max), basis[each.Basis]})
	}
	return command.Answer{JSON: forecasts, View: view.View{
		view.Heading(fmt.Sprintf("The next %s: likely %s", message.Length(span.Std()), view.Cost(likely))), table, budgetNote(snapshot.Settings.Budget, likely, span.Std()),
	}}, err
}

// budgetNote warns if the jobs together are likely to want more than the budget allows.
func budgetNote(budget manifest.Budget, likely record.Usage, span time.Duration) view.Block {
	days, limit := math.Ceil(span.Hours()/24), view.Count(*budget.DailyTokens, "token")
	over := float64(likely.Tokens()) > float64(*budget.DailyTokens)*days
	if budget.DailyUSD != nil {
		limit += fmt.Sprintf(" or $%g", *budget.DailyUSD)
		over = over || likely.KnownUSD() > *budget.DailyUSD*days
	}
	note := "Your own chat is not included. All other work together stops at " + limit + " a day."
	if over {
		return view.Entry{Tone: view.Warning, Title: "The budget allows less than that, so runs will be skipped: give jobs a when, or raise it", Lines: []string{note}}
	}
	return view.Note(note)
}
