// Package runner connects a run to the world: it gives package run its sources, model,
// tools and command, and takes a waiting run from its start to its commit.
package runner

import (
	"context"
	"log/slog"
	"time"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/internal/tool"
	"github.com/vigil/vigil/jobs/internal/worker"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// Services are what runs reach outside through. They are safe for concurrent use.
type Services struct {
	DB      *store.DB
	Web     *web.Client
	Browser *browser.Pool
	MCP     *mcp.Pool
	Meter   *meter.Meter
	Workers *worker.Client
	// Channels returns nil while this process has no way to read channels.
	Channels func() post.Channels
	Now      func() time.Time
	Log      *slog.Logger
}

// Account returns a fresh account for the job's calls of a model.
func (s Services) Account(snapshot *workspace.Snapshot, job *workspace.Job) *meter.Account {
	return &meter.Account{Meter: s.Meter, Snapshot: snapshot, Models: job.Models, Kind: job.Kind(), Job: job.ID, Budget: job.Spec.Budget}
}

// Observer returns one whose searches are charged to the account.
func (s Services) Observer(account *meter.Account) run.Observer {
	world := source.World{DB: s.DB, Web: s.Web, Browser: s.Browser, MCP: s.MCP, Search: account.Search, Channels: s.Channels()}
	return run.Observer{World: world, Workers: s.Workers}
}

// deps returns a run's dependencies. beforeEffect is called before anything that must not happen twice, and its error forbids that.
func (s Services) deps(r *run.Run, account *meter.Account, embeds bool, beforeEffect func(context.Context) error) run.Deps {
	m := memory.Memory{DB: s.DB, Owner: r.Job.Owner, Now: r.Now}
	if model := r.Snapshot.Settings.EmbeddingModel; model != nil && embeds {
		m.Embed, m.EmbeddingModel = account.Embed, model.ID
	}
	pageState := func(ctx context.Context, address string, page *source.Source) (state source.State, err error) {
		err = s.DB.Read(ctx, func(db *store.Reader) { state = run.LoadPage(db, r.Job.ID, address, page) })
		return state, err
	}
	exec := func(ctx context.Context) (proc.Output, error) {
		if err := beforeEffect(ctx); err != nil {
			return proc.Output{}, err
		}
		return s.exec(ctx, r.Snapshot, r.Job)
	}
	return run.Deps{
		Model:  account.Complete,
		Exec:   exec,
		Recall: run.RecallFrom(m, r),
		Tools:  tool.Toolset{MCP: s.MCP, Browser: s.Browser, Search: account.Search, Memory: m, BeforeEffect: beforeEffect, PageState: pageState},
	}
}

func (s Services) exec(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job) (proc.Output, error) {
	if job.Spec.RunsOn != "" {
		return s.Workers.Exec(ctx, job)
	}
	command, err := job.Command().Resolve(snapshot.Dir, snapshot.Env)
	if err != nil {
		return proc.Output{}, err
	}
	return proc.Run(ctx, command)
}

// CheckCommand says why a job's command payload could not start, without starting it. With runsOn, it asks a worker.
func (s Services) CheckCommand(ctx context.Context, snapshot *workspace.Snapshot, job *workspace.Job) error {
	if job.Spec.RunsOn != "" {
		return s.Workers.Check(ctx, job)
	}
	command, err := job.Command().Resolve(snapshot.Dir, snapshot.Env)
	if err != nil {
		return err
	}
	return command.Check()
}
