package app

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/workspace"
)

// catchUpEvery is how often a worker whose copy is behind may pull out of turn.
const catchUpEvery = 5 * time.Second

// Work runs a worker until ctx ends. Its copy of the workspace follows its files and git, as the bot's does.
func Work(ctx context.Context, engine *jobs.Engine, options jobs.WorkOptions) error {
	if err := dotenv.Protect(engine.Snapshot().Dir); err != nil {
		engine.Log().Warn("other users of this machine may be able to read .env", "error", err)
	}
	editor := edit.New(engine, Unnamed)
	catchUp := rate.Sometimes{Interval: catchUpEvery}
	options.Behind = func() {
		catchUp.Do(func() {
			engine.Log().Warn("work was refused, since this copy of its job differs from the leader's")
			editor.SyncSoon()
		})
	}

	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	beside.Go(func() { cancel(engine.Watch(ctx)) })
	beside.Go(func() { cancel(editor.Follow(ctx)) })
	beside.Go(func() { logLoads(ctx, engine, options.Name) })
	err := engine.Work(ctx, options)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// logLoads says what each version of a worker's copy holds for it, and lacks, since no owner is told.
func logLoads(ctx context.Context, engine *jobs.Engine, name string) {
	for {
		reloaded := engine.Reloaded()
		snapshot := engine.Snapshot()
		own := slices.DeleteFunc(slices.Clone(snapshot.Jobs), func(job *workspace.Job) bool { return job.Spec.RunsOn != name })
		engine.Log().Info("loaded", "jobs", len(own), "errors", len(snapshot.Problems))
		for _, problem := range snapshot.Problems {
			engine.Log().Warn("a file does not load", "problem", problem.Error())
		}
		if len(own) == 0 {
			engine.Log().Warn("no job in this copy has this worker's name as its runsOn", "name", name)
		}
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
		}
	}
}
