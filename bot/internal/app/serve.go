package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/store"
)

const (
	// standbyPoll is how often a process that stands by asks for the leader lock.
	standbyPoll = time.Second
	// lockTimeout covers a shell command that holds the lock for a moment.
	lockTimeout, lockPoll = time.Second, 50 * time.Millisecond
)

// Options say how to serve.
type Options struct {
	// Console, unless nil, takes the place of Slack.
	Console *console.Console
	// Release is the version that a release's build has set, or "".
	Release string
	// Out gets the pairing code.
	Out io.Writer
	// Unpaced lifts Vigil's own limit on posts a second.
	Unpaced bool
	// Hurry, once it ends, cuts short the wait for work in hand. It may be nil.
	Hurry context.Context
	// Started, unless nil, is called with each Server, before it hears anyone.
	Started func(*jobs.Server)
}

// process is one `serve`, which may lead and stand by in turn.
type process struct {
	*bot
	Options
	slack  *link
	server atomic.Pointer[jobs.Server]
}

// Serve runs the bot until ctx ends, or the console's input does.
func Serve(ctx context.Context, engine *jobs.Engine, options Options) error {
	if snapshot := engine.Snapshot(); snapshot.LostSettings() != nil && len(snapshot.Jobs) == 0 {
		return fmt.Errorf("the settings have never loaded: %w", snapshot.LostSettings())
	}
	p := &process{bot: &bot{engine: engine, build: command.ThisBuild(options.Release), behind: make(chan struct{}, 1)}, Options: options, slack: &link{engine: engine, unpaced: options.Unpaced}}
	defer p.slack.close()
	p.profile = p.slack.profile
	host := jobs.Host{Messenger: p.slack, Working: p.slack.working, Download: p.slack.download, OwnerTools: p.ownerTools, ThreadTools: p.threadTools}
	p.nameOf = p.slack.userName
	if p.Console != nil {
		p.Console.Language = p.slack.language
		host.Messenger = p.Console
		host.Working = p.Console.Working
		host.LeavesPosts = onSlack(ctx, engine)
		p.nameOf = Unnamed
	} else if err := NeedSlack(engine.Snapshot()); err != nil {
		return err
	}
	p.editor = edit.New(engine, p.nameOf)
	host.Authors = p.editor.Authors

	server, err := p.lead(ctx, host, false)
	if server == nil && (!engine.Database().Shared || !errors.Is(err, store.ErrTaken)) {
		return err
	}
	if missing := engine.Snapshot().MissingSecrets(); len(missing) > 0 {
		engine.Log().Warn("secrets are missing: set each with `vigil secret set NAME`", "names", strings.Join(missing, ", "))
	}
	if err := dotenv.Protect(engine.Snapshot().Dir); err != nil {
		engine.Log().Warn("other users of this machine may be able to read .env", "error", err)
	}
	var beside sync.WaitGroup
	defer beside.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	for _, work := range []func(context.Context) error{engine.Watch, p.serveHTTP, p.editor.Follow} {
		beside.Go(func() { cancel(work(ctx)) })
	}
	for ctx.Err() == nil {
		if server == nil {
			engine.Log().Info("standing by until the database's lead is free")
			server, _ = p.lead(ctx, host, true)
			continue
		}
		if lost, err := p.term(ctx, server); !lost {
			cancel(err)
		}
		server = nil
	}
	if server != nil {
		server.Stop(ctx)
	}
	if err := context.Cause(ctx); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}

// Unnamed names a user by their id, where there is no Slack to ask.
func Unnamed(_ context.Context, user string) string { return user }

// lead starts a Server. It tries for a moment or, on standby, until ctx ends.
func (p *process) lead(ctx context.Context, host jobs.Host, standby bool) (*jobs.Server, error) {
	for began, poll := time.Now(), lockPoll; ; {
		server, err := p.engine.Start(ctx, host)
		taken := errors.Is(err, store.ErrTaken)
		switch {
		case standby && err != nil:
			poll = standbyPoll
		case taken && time.Since(began) > lockTimeout && !attended(ctx, p.engine):
			return nil, fmt.Errorf("%w: stop it first, or use -C for another workspace", err)
		case !taken:
			return server, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(poll):
		}
	}
}

// term hears people for as long as this process leads, and then stops the Server.
func (p *process) term(ctx context.Context, server *jobs.Server) (lost bool, err error) {
	p.server.Store(server)
	p.publish(ctx, command.Connection{})
	defer p.server.Store(nil)
	if p.Started != nil {
		p.Started(server)
	}
	hearing, cancel := context.WithCancel(ctx)
	var beside sync.WaitGroup
	beside.Go(func() {
		select {
		case <-server.Lost():
			lost = true
			p.engine.Log().Warn("this process has lost the database's lead, and stops its work")
			cancel()
		case <-hearing.Done():
		}
	})
	// Before any click is heard, so that only what a crash left is found approved.
	if err := p.editor.Resume(hearing); err != nil && hearing.Err() == nil {
		p.engine.Log().Error("an approved change could not be finished", "error", err)
	}
	if p.Console != nil {
		err = p.hearConsole(hearing, server)
	} else {
		err = p.hearSlack(hearing)
	}
	cancel()
	beside.Wait()
	hurry := p.Hurry
	if hurry == nil {
		hurry = context.WithoutCancel(ctx)
	}
	server.Stop(hurry)
	if gone := server.Err(); gone != nil {
		return false, gone
	}
	return lost, err
}

// hearConsole makes the person at the terminal the first owner. At the end of their input it finishes what is due.
func (p *process) hearConsole(ctx context.Context, server *jobs.Server) error {
	p.publish(ctx, command.Connection{Front: command.ConsoleFront, Connected: true, Since: p.engine.Now()})
	err := p.Console.Listen(ctx, p.engine.Snapshot().Settings.FirstOwner(), p.bot)
	_ = server.Settle(ctx) // It fails only when there is no reason left to wait.
	return err
}

// publish tells `status` how the connection stands.
func (p *process) publish(ctx context.Context, c command.Connection) {
	c.Build = p.build
	if err := command.ConnectionFact.Set(ctx, p.engine, c); err != nil && ctx.Err() == nil {
		p.engine.Log().Warn("the connection's state was not stored", "error", err)
	}
}
