package edit

import (
	"context"
	"errors"
	"time"

	"github.com/vigil/vigil/bot/internal/git"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// GitTrouble is what keeps the workspace from its upstream, as the owner has last heard it.
	GitTrouble = store.Fact[string]("gitTrouble")
	// passingTries is how often in a row the remote may be out of reach before the owner hears.
	passingTries = 3
	// pushAgain is how long a push that failed, or another process's commit, waits where no pull comes sooner.
	pushAgain = time.Minute
)

// Follow pulls and pushes as [git] in the settings says, until ctx ends. Trouble goes to the owner, and is no error.
func (e *Editor) Follow(ctx context.Context) error {
	var failures int
	var settings manifest.Git
	var next <-chan time.Time
	for {
		reloaded := e.engine.Reloaded()
		if now := e.engine.Snapshot().Settings.Git; now != settings {
			settings, next = now, time.After(0)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-reloaded:
			continue
		case <-e.committed:
		case <-next:
		}
		err := e.exchange(ctx, settings)
		if failures++; err == nil {
			failures = 0
		}
		if ctx.Err() == nil && (err == nil || !fault.Of(err).Passing || failures >= passingTries) {
			e.report(ctx, err)
		}
		if next = nil; settings.Pull > 0 {
			next = time.After(settings.Pull.Std())
		} else if settings.Push {
			next = time.After(pushAgain)
		}
	}
}

func (e *Editor) exchange(ctx context.Context, settings manifest.Git) error {
	if settings == (manifest.Git{}) {
		return nil
	}
	repo, ok := git.Open(ctx, e.dir)
	if !ok {
		return errors.New("[git] is set, but the workspace is no git repository: run `git init` and give it an upstream, or remove [git] from the settings")
	}
	if settings.Pull > 0 {
		if err := repo.Fetch(ctx); err != nil {
			return err
		}
		if err := e.exclusively(ctx, func() error { return repo.Integrate(context.WithoutCancel(ctx)) }); err != nil {
			return err
		}
	}
	if !settings.Push {
		return nil
	}
	// A person's own commits are theirs to push, unless one of the bot's must go too.
	if unpushed, err := repo.Unpushed(ctx, askedForBy); err != nil || !unpushed {
		return err
	}
	return repo.Push(ctx)
}

// report tells the owner of each new trouble once. A process that stands by only logs it.
func (e *Editor) report(ctx context.Context, err error) {
	var trouble, told string
	if err != nil {
		trouble = e.engine.Snapshot().Env.Hide(err.Error())
	}
	if e.engine.DB().Read(ctx, func(r *store.Reader) { told = GitTrouble.Get(r) }) != nil || told == trouble {
		return
	}
	if err != nil {
		e.engine.Log().Warn("git cannot follow the upstream branch", "error", err)
	}
	if e.engine.Serving() && e.engine.DB().Write(ctx, func(w *store.Tx) { GitTrouble.Set(w, trouble) }) == nil && err != nil {
		e.engine.Tell(ctx, "git cannot keep the workspace in step with its upstream. Jobs run on as they are, and nothing was lost.\n"+trouble)
	}
}
