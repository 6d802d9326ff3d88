package app

import (
	"context"
	"time"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// Attend carries out a job's waiting runs in this process whenever no bot is running, until stop is
// called. Posts go to the terminal only in a workspace that has no token and has never been on Slack.
func Attend(ctx context.Context, engine *jobs.Engine, job string, terminal post.Messenger) (stop func()) {
	const poll = 500 * time.Millisecond
	slack := &link{engine: engine}
	host := jobs.Host{Messenger: terminal, Only: job}
	if engine.Snapshot().Env.Get(workspace.BotTokenVar) != "" {
		host.Messenger = slack
	} else if onSlack(ctx, engine) {
		host.Messenger = leftForTheBot{terminal}
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer slack.close()
		for {
			if server, err := engine.Start(ctx, host); err == nil {
				// Without this, `serve` would give up at once and not wait its turn.
				_ = command.ConnectionFact.Set(ctx, engine, command.Connection{Front: attending})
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
	return func() {
		close(stopping)
		<-stopped
	}
}

// attending is the Front of a process that has the leader lock only for one run, and that `serve` waits for.
const attending = "a run in a shell"

func attended(ctx context.Context, engine *jobs.Engine) bool {
	connection, err := command.ConnectionFact.Get(ctx, engine)
	return err == nil && connection.Front == attending
}

// onSlack reports whether the workspace has ever been on Slack, or may have been.
func onSlack(ctx context.Context, engine *jobs.Engine) bool {
	fetched, err := caughtUpTo.Get(ctx, engine)
	return err != nil || !fetched.IsZero()
}

// leftForTheBot keeps every post in the outbox.
type leftForTheBot struct{ post.Messenger }

var errNoToken = fault.Error{Retryable: true}.Saying(message.New("serving.noToken", "name", workspace.BotTokenVar), message.New("serving.postedLater"))

func (leftForTheBot) Resolve(context.Context, string) (string, error) { return "", errNoToken }
func (leftForTheBot) Send(context.Context, post.Part) (string, error) { return "", errNoToken }
func (leftForTheBot) Update(context.Context, string, post.Part) error { return errNoToken }
func (leftForTheBot) Find(context.Context, post.Part, time.Time) (string, error) {
	return "", errNoToken
}
