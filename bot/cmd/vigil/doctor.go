package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

type severity string

const (
	fine    severity = "ok"
	warning severity = "warning"
	failure severity = "error"
)

// finding is how one thing stands. Where that is not fine, Detail gives the cause and the hint.
type finding struct {
	Subject string   `json:"subject"`
	Status  severity `json:"status"`
	Detail  string   `json:"detail,omitempty"`
}

type findings []finding

// judge makes a finding that is fine if there is no trouble.
func judge(subject string, bad severity, trouble string) finding {
	if trouble == "" {
		bad = fine
	}
	return finding{subject, bad, trouble}
}

func words(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func (f findings) failed() bool {
	return slices.ContainsFunc(f, func(each finding) bool { return each.Status == failure })
}

func (f findings) view() (v view.View) {
	tones := map[severity]view.Tone{fine: view.Good, warning: view.Warning, failure: view.Bad}
	for _, each := range f {
		v = append(v, view.Entry{Tone: tones[each.Status], Title: each.Subject, Lines: slices.Collect(strings.Lines(each.Detail))})
	}
	return v
}

type doctor struct{}

func (doctor) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	found := fileFindings(snapshot)
	engine, err := sh.open(ctx, slog.LevelError)
	if err != nil {
		where := fmt.Sprintf("It is the one that %s names, or else in the folder %s. If that cannot be written, name another in %s",
			workspace.DatabaseURLVar, cmp.Or(snapshot.Env.Get(workspace.StateDirVar), store.Folder), workspace.StateDirVar)
		found = append(found, judge("database", failure, err.Error()+"\n"+where))
	} else {
		snapshot = engine.Snapshot()
		workers, testable := workerFindings(ctx, engine)
		found = slices.Concat(found, databaseFindings(ctx, engine), workers, modelFindings(ctx, engine), sourceFindings(ctx, engine, testable), commandFindings(ctx, engine, testable))
	}
	found = append(found, slackFindings(ctx, snapshot, targets(snapshot))...)
	for i := range found {
		found[i].Detail = snapshot.Env.Redact(found[i].Detail)
	}
	return command.Answer{View: found.view(), JSON: found, Failed: found.failed()}, nil
}

func fileFindings(snapshot *workspace.Snapshot) findings {
	var errs []string
	for _, p := range snapshot.Problems {
		errs = append(errs, p.Error())
	}
	found := findings{judge("manifests and prompts", failure, strings.Join(errs, "\n"))}
	if len(snapshot.Settings.Owners) == 0 {
		found = append(found, judge("owner", warning, "none is set: start `vigil serve`, and send the bot the code that it prints"))
	}
	if info, err := os.Stat(filepath.Join(snapshot.Dir, ".env")); err == nil && info.Mode().Perm()&0o077 != 0 {
		found = append(found, judge(".env", warning, "other users of this machine can read it: run `chmod 600 .env`"))
	}
	if err := edit.Writable(snapshot.Dir); err != nil {
		found = append(found, judge("editing", warning, err.Error()))
	}
	folders, _ := snapshot.Folders() // A fault in .env is among the snapshot's problems.
	if busy := folders.Busy().String(); busy != "" {
		found = append(found, judge("reloading", warning, busy))
	}
	for _, job := range snapshot.Jobs {
		for _, name := range job.LeaderSecrets() {
			if _, err := snapshot.Env.Need(name); err != nil && job.Spec.Enabled {
				found = append(found, judge("a secret of "+job.ID, failure, err.Error()))
			}
		}
	}
	return found
}

func databaseFindings(ctx context.Context, engine *jobs.Engine) findings {
	checkErr := engine.CheckDatabase(ctx)
	outbox, outboxErr := engine.Outbox(ctx)
	gitTrouble, gitErr := edit.GitTrouble.Get(ctx, engine)
	err := cmp.Or(checkErr, outboxErr, gitErr)
	found := findings{judge("database ("+engine.Database().Name+")", failure, words(err)), judge("outbox", warning, outbox.Problem.String())}
	if !gitTrouble.IsZero() {
		found = append(found, judge("git", warning, gitTrouble.String()))
	}
	if !engine.Running(ctx) {
		found = append(found, judge("the bot", warning, "it is not running: start `vigil serve`, or `vigil service install`"))
	}
	return found
}

func modelFindings(ctx context.Context, engine *jobs.Engine) (found findings) {
	snapshot, inUse := engine.Snapshot(), map[string]workspace.Model{}
	models := slices.Concat(snapshot.Settings.ChatModels, snapshot.Settings.SummaryModels)
	if embedding := snapshot.Settings.EmbeddingModel; embedding != nil {
		models = append(models, *embedding)
	}
	for _, job := range snapshot.Jobs {
		if job.Spec.Enabled {
			models = append(models, job.Models...)
		}
	}
	for _, model := range models {
		inUse[model.ID] = model
	}
	for _, id := range slices.Sorted(maps.Keys(inUse)) {
		if doubt, err := engine.CheckModel(ctx, inUse[id]); err != nil {
			found = append(found, judge("model "+id, failure, err.Error()))
		} else {
			found = append(found, judge("model "+id, warning, doubt))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(snapshot.Settings.MCP)) {
		tools, err := engine.CheckServer(ctx, name)
		found = append(found, judge(fmt.Sprintf("MCP server %s (%s)", name, view.Count(tools, "tool")), failure, words(err)))
	}
	return found
}

func sourceFindings(ctx context.Context, engine *jobs.Engine, all []*workspace.Job) findings {
	byJob := make([]findings, len(all))
	var looks errgroup.Group
	looks.SetLimit(8)
	for i, job := range all {
		if !job.Spec.Enabled || len(job.Sources) == 0 {
			continue
		}
		looks.Go(func() error {
			summaries, err := engine.Look(ctx, job, job.Sources)
			for _, s := range summaries {
				bad := failure
				if onError := job.Spec.Sources[s.Name].OnError; onError == manifest.Warn || onError == manifest.Ignore {
					bad = warning
				}
				if s.OK {
					s.Summary = message.Text{}
				}
				byJob[i] = append(byJob[i], judge("source "+s.Name+" of "+job.ID, bad, s.Summary.String()))
			}
			return err
		})
	}
	if err := looks.Wait(); err != nil {
		return findings{judge("sources", failure, err.Error())}
	}
	return slices.Concat(byJob...)
}

func commandFindings(ctx context.Context, engine *jobs.Engine, all []*workspace.Job) (found findings) {
	for _, job := range all {
		if job.Spec.Enabled && job.Spec.Payload.Kind == manifest.Command {
			found = append(found, judge("the command of "+job.ID, failure, words(engine.CheckCommand(ctx, job))))
		}
	}
	return found
}

func targets(snapshot *workspace.Snapshot) []string {
	all := slices.Clone(snapshot.Settings.Owners)
	for _, job := range snapshot.Jobs {
		if d := job.Spec.Delivery; job.Spec.Enabled && d.Mode == manifest.Announce && d.To != "" {
			all = append(all, d.To)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func slackFindings(ctx context.Context, snapshot *workspace.Snapshot, targets []string) (found findings) {
	if err := app.NeedSlack(snapshot); err != nil {
		return findings{judge("Slack", failure, err.Error())}
	}
	client := slack.New(app.SlackConfig(snapshot))
	defer client.Close()
	for _, f := range client.Check(ctx, targets) {
		found = append(found, judge("Slack: "+strings.TrimPrefix(f.Subject, "Slack "), failure, strings.Trim(f.Problem+": "+f.Hint, ": ")))
	}
	return found
}
