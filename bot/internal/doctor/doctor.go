// Package doctor tests all that a workspace depends on. It posts nothing, and runs no payload.
package doctor

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Checkup says what to test.
type Checkup struct {
	Snapshot *workspace.Snapshot
	// Engine is nil if the database could not be opened. OpenErr then says why.
	Engine  *jobs.Engine
	OpenErr error
	Slack   slack.Config
	// MayRead, unless nil, says whose sources and commands may be tested.
	MayRead func(*workspace.Job) bool
}

// OnWorker reports whether this looks like a worker's machine: it shares a database, has jobs for workers, and has no token for Slack.
func OnWorker(snapshot *workspace.Snapshot) bool {
	env := snapshot.Env
	return env.Get(workspace.DatabaseURLVar) != "" && env.Get(workspace.BotTokenVar) == "" && env.Get(workspace.AppTokenVar) == "" &&
		slices.ContainsFunc(snapshot.Jobs, (*workspace.Job).NeedsWorker)
}

// Run returns the findings, with their secrets redacted. On a worker's machine it leaves out what only the bot needs.
func (c Checkup) Run(ctx context.Context) Findings {
	found := slices.Concat(c.files(), Findings{c.browser()}, c.database(ctx), c.jobs(ctx))
	if OnWorker(c.Snapshot) {
		found = append(found, remark(message.New("doctor.onWorker"), message.New("doctor.onWorkerDetail")))
	} else {
		found = slices.Concat(found, c.bot(), c.models(ctx), Slack(ctx, c.Slack, c.targets()))
	}
	for i, each := range found {
		found[i].Subject.Message = c.Snapshot.Env.RedactMessage(each.Subject.Message)
		found[i].Detail.Message = c.Snapshot.Env.RedactMessage(each.Detail.Message)
	}
	return found
}

// remark returns a finding that is OK, and has something to say all the same.
func remark(subject, detail message.Message) Finding { return judge(subject, OK, detail) }

func (c Checkup) files() Findings {
	var problems []message.Message
	for _, p := range c.Snapshot.Problems {
		problems = append(problems, message.Of(p))
	}
	found := Findings{judge(message.New("doctor.files"), Error, message.Lines(problems...))}
	if info, err := os.Stat(filepath.Join(c.Snapshot.Dir, workspace.EnvFile)); err == nil && info.Mode().Perm()&0o077 != 0 {
		found = append(found, judge(message.Quote(workspace.EnvFile), Warning, message.New("doctor.envReadable")))
	}
	folders, _ := c.Snapshot.Folders() // A fault in .env is among the snapshot's problems.
	if busy := folders.Busy(); !busy.IsZero() {
		found = append(found, judge(message.New("doctor.reloading"), Warning, busy))
	}
	return found
}

// bot tests what the bot needs of its machine, and a worker does not.
func (c Checkup) bot() (found Findings) {
	if len(c.Snapshot.Settings.Owners) == 0 {
		found = append(found, judge(message.New("doctor.owner"), Warning, message.New("doctor.noOwner")))
	}
	if err := edit.Writable(c.Snapshot.Dir); err != nil {
		found = append(found, judge(message.New("doctor.editing"), Warning, message.Of(err)))
	}
	for _, job := range c.Snapshot.Jobs {
		for _, name := range job.LeaderSecrets() {
			if _, err := c.Snapshot.Env.Need(name); err != nil && job.Spec.Enabled {
				found = append(found, judge(message.New("doctor.secret", "job", job.ID), Error, message.Of(err)))
			}
		}
	}
	return found
}

// browser only warns of having none: a source that needs one fails by itself.
func (c Checkup) browser() Finding {
	path, err := browser.Find(c.Snapshot.Env.Get)
	switch {
	case err == nil:
		return remark(message.New("doctor.browserAt", "path", path), message.Message{})
	case c.Snapshot.Env.Get("VIGIL_BROWSER") == "off":
		return remark(message.New("doctor.browser"), message.Of(err))
	}
	return judge(message.New("doctor.browser"), Warning, message.Of(err))
}

func (c Checkup) database(ctx context.Context) Findings {
	if c.Engine == nil {
		where := message.New("doctor.whereIsTheDatabase", "urlVariable", workspace.DatabaseURLVar,
			"folder", cmp.Or(c.Snapshot.Env.Get(workspace.StateDirVar), store.Folder), "folderVariable", workspace.StateDirVar)
		return Findings{judge(message.New("doctor.database"), Error, message.Lines(message.Of(c.OpenErr), where))}
	}
	checkErr := c.Engine.Checks().Database(ctx)
	outbox, outboxErr := c.Engine.Reports().Outbox(ctx)
	gitTrouble, gitErr := edit.GitTrouble.Get(ctx, c.Engine)
	found := Findings{
		judge(message.New("doctor.databaseOfKind", "kind", c.Engine.Database().Name), Error, message.Of(cmp.Or(checkErr, outboxErr, gitErr))),
		judge(message.New("doctor.outbox"), Warning, outbox.Problem.Message),
	}
	if !gitTrouble.IsZero() {
		found = append(found, judge(message.Quote("git"), Warning, gitTrouble))
	}
	if !c.Engine.Running(ctx) {
		found = append(found, judge(message.New("doctor.bot"), Warning, message.New("doctor.notRunning")))
	}
	return found
}

func (c Checkup) models(ctx context.Context) (found Findings) {
	if c.Engine == nil {
		return nil
	}
	settings, inUse := c.Snapshot.Settings, map[string]workspace.Model{}
	for _, model := range append(c.Snapshot.AnsweringModels(), settings.HelperModels()...) {
		inUse[model.ID] = model
	}
	for _, id := range slices.Sorted(maps.Keys(inUse)) {
		subject := message.New("doctor.model", "model", id)
		if doubt, err := c.Engine.Checks().Model(ctx, inUse[id]); !doubt.IsZero() {
			found = append(found, judge(subject, Warning, doubt))
		} else {
			found = append(found, judge(subject, Error, message.Of(err)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.MCP)) {
		tools, err := c.Engine.Checks().Server(ctx, name)
		found = append(found, judge(message.New("doctor.server", "name", name, "count", tools), Error, message.Of(err)))
	}
	return found
}

// jobs tests the workers, and then the sources and commands of the jobs that would not only wait for a missing one.
func (c Checkup) jobs(ctx context.Context) (found Findings) {
	if c.Engine == nil {
		return nil
	}
	running, missing, err := c.Engine.Workers(ctx)
	if err != nil {
		found = append(found, judge(message.New("doctor.workers"), Error, message.Of(err)))
	}
	for _, w := range running {
		found = append(found, remark(message.New("doctor.worker", "name", w.Name, "host", w.Host, "count", w.Slots), message.Message{}))
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		found = append(found, judge(message.New("doctor.missingWorker", "name", name), Error, message.Of(missing[name])))
	}

	onWorker := OnWorker(c.Snapshot)
	byJob := make([]Findings, len(c.Snapshot.Jobs))
	var tests errgroup.Group
	tests.SetLimit(8)
	for i, job := range c.Snapshot.Jobs {
		waits := job.NeedsWorker() && missing[job.Spec.RunsOn] != nil
		if !job.Spec.Enabled || waits || onWorker && !job.NeedsWorker() || c.MayRead != nil && !c.MayRead(job) {
			continue
		}
		tests.Go(func() (err error) {
			byJob[i], err = c.job(ctx, job, onWorker)
			return err
		})
	}
	if err := tests.Wait(); err != nil {
		found = append(found, judge(message.New("doctor.sources"), Error, message.Of(err)))
	}
	return append(found, slices.Concat(byJob...)...)
}

// job reads a job's sources, or only those that a worker reads, and says whether its command could start.
func (c Checkup) job(ctx context.Context, job *workspace.Job, onWorker bool) (found Findings, err error) {
	sources := slices.DeleteFunc(slices.Clone(job.Sources), func(s *source.Source) bool { return onWorker && !job.OnWorker(s) })
	var looks []jobs.LookSummary
	if len(sources) > 0 {
		looks, err = c.Engine.Look(ctx, job, sources)
	}
	for _, look := range looks {
		bad, trouble := Error, look.Summary.Message
		if s := job.SourcesNamed([]string{look.Name})[0]; look.Lacks == "" && (s.Spec.OnError != manifest.Fail || job.Probes(s)) {
			bad = Warning
		}
		if look.OK {
			trouble = message.Message{}
		}
		found = append(found, judge(message.New("doctor.source", "name", look.Name, "job", job.ID), bad, trouble))
	}
	if job.Spec.Payload.Kind == manifest.Command {
		found = append(found, judge(message.New("doctor.command", "job", job.ID), Error, message.Of(c.Engine.Checks().Command(ctx, job))))
	}
	return found, err
}

// targets returns the people and channels that posts go to.
func (c Checkup) targets() []string {
	all := slices.Clone(c.Snapshot.Settings.Owners)
	for _, job := range c.Snapshot.Jobs {
		if d := job.Spec.Delivery; job.Spec.Enabled && d.Mode == manifest.Announce {
			all = append(all, d.To, d.FailuresTo)
		}
		if a := job.Spec.Alert; job.Spec.Enabled && a != nil && a.Escalate != nil {
			all = append(all, a.Escalate.To)
		}
	}
	return slices.DeleteFunc(all, func(target string) bool { return target == "" })
}

// Slack tests the tokens, the app's scopes, and that each target can be posted to.
func Slack(ctx context.Context, config slack.Config, targets []string) (found Findings) {
	var unset []message.Message
	for _, token := range [][2]string{{workspace.BotTokenVar, config.BotToken}, {workspace.AppTokenVar, config.AppToken}} {
		if name, value := token[0], token[1]; value == "" {
			unset = append(unset, message.Of(secret.Missing{Name: name}))
		}
	}
	if unset != nil {
		return Findings{judge(message.Quote("Slack"), Error, message.Lines(append(unset, message.New("doctor.slackSetUp"))...))}
	}
	client := slack.New(config)
	defer client.Close()
	for _, f := range client.Check(ctx, targets) {
		found = append(found, judge(f.Subject, Error, f.Problem))
	}
	return found
}
