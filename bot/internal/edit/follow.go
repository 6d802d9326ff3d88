package edit

import (
	"context"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// GitTrouble is what keeps the workspace from its upstream, as the owner has last heard it.
	GitTrouble = jobs.Fact[message.Message]("gitTrouble")
	// retryableTries is how often in a row the remote may be out of reach before the owner hears.
	retryableTries = 3
	// pushAgain is how long a push that failed, or another process's commit, waits where no pull comes sooner.
	pushAgain = time.Minute
)

// Follow does the editor's background work until ctx ends. Trouble goes to the owner or the log, and is no error.
func (e *Editor) Follow(ctx context.Context) error {
	var work sync.WaitGroup
	work.Go(func() { e.followGit(ctx) })
	work.Go(func() { e.followReloads(ctx) })
	work.Wait()
	return nil
}

// followGit pulls and pushes as [git] in the settings says.
func (e *Editor) followGit(ctx context.Context) {
	var failures int
	var settings manifest.Git
	var next <-chan time.Time
	for {
		reloaded := e.engine.Reloaded()
		if now := e.engine.Snapshot().Settings.Git; now != settings {
			settings = now
			next = time.After(0)
		}
		select {
		case <-ctx.Done():
			return
		case <-reloaded:
			continue
		case <-e.syncWanted:
		case <-next:
		}
		err := e.exchange(ctx, settings)
		failures++
		if err == nil {
			failures = 0
		}
		if ctx.Err() == nil && (err == nil || !fault.Of(err).Retryable || failures >= retryableTries) {
			e.report(ctx, err)
		}
		next = nil
		if settings.Pull > 0 {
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
		return message.Error("editing.noRepository")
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

// SyncSoon has Follow pull and push without waiting for its next turn. It does not wait.
func (e *Editor) SyncSoon() {
	select {
	case e.syncWanted <- struct{}{}:
	default:
	}
}

// report tells the owner of each new trouble once. A process that stands by only logs it.
func (e *Editor) report(ctx context.Context, problem error) {
	trouble := e.engine.Snapshot().Env.RedactMessage(message.Of(problem))
	told, err := GitTrouble.Get(ctx, e.engine)
	if err != nil || told == trouble {
		return
	}
	if problem != nil {
		e.engine.Log().Warn("git cannot follow the upstream branch", "error", problem)
	}
	if !e.engine.Serving() {
		return
	}
	err = GitTrouble.Set(ctx, e.engine, trouble)
	if err == nil && problem != nil {
		e.engine.Notify(ctx, message.New("editing.outOfStep", "problem", trouble))
	}
}
