package app

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// Attend carries out a job's waiting runs in this process whenever no bot is running, until stop is
// called. Posts go to Slack if it has a token, and else to the terminal.
func Attend(ctx context.Context, engine *jobs.Engine, job string, terminal post.Messenger) (stop func()) {
	const poll = 500 * time.Millisecond
	slack, host := &link{engine: engine}, jobs.Host{Messenger: terminal, Only: job}
	if engine.Snapshot().Env.Get(workspace.BotTokenVar) != "" {
		host.Messenger = slack
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer slack.close()
		for {
			if server, err := engine.Start(ctx, host); err == nil {
				<-stopping
				server.Stop(ctx)
				return
			}
			select {
			case <-stopping:
				return
			case <-time.After(poll):
			}
		}
	}()
	return func() { close(stopping); <-stopped }
}
