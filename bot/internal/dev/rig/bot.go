package rig

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/vigil/vigil/bot/internal/app"
	"github.com/vigil/vigil/jobs"
)

// Bot is `vigil serve` within this process, on the world's clock.
type Bot struct {
	*jobs.Server
	// Stop drains and ends it. Crash ends it without waiting for work in hand. Both return what `serve` would.
	Stop, Crash func() error
}

// Serve starts the bot, and returns once it is connected. out gets its log and the pairing code.
func (w *World) Serve(ctx context.Context, out io.Writer) (*Bot, error) {
	engine, err := jobs.Open(ctx, jobs.Config{Dir: w.Dir, Environ: w.Environ(), Now: w.now, Log: out})
	if err != nil {
		return nil, err
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	hurry, hurryUp := context.WithCancel(context.WithoutCancel(ctx))
	ctx, gone := context.WithCancel(ctx)
	started := make(chan *jobs.Server, 1)
	ended := make(chan error, 1)
	options := app.Options{Out: out, Unpaced: true, Hurry: hurry, Started: func(s *jobs.Server) { started <- s }}
	go func() {
		defer gone()
		ended <- app.Serve(serving, engine, options)
	}()
	b := &Bot{Stop: sync.OnceValue(func() error {
		defer hurryUp()
		stop()
		return errors.Join(<-ended, engine.Close())
	})}
	b.Crash = func() error {
		hurryUp()
		return b.Stop()
	}
	if err := w.Slack.WaitConnected(ctx); err != nil {
		return nil, errors.Join(b.Crash(), err)
	}
	b.Server = <-started
	return b, nil
}
