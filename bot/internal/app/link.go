package app

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/workspace"
)

// link is Slack as reached with the tokens now in force, so that a new token needs no restart.
type link struct {
	engine  *jobs.Engine
	unpaced bool

	mu     sync.Mutex
	config slack.Config
	client *slack.Client
}

var _ post.Messenger = (*link)(nil)

// SlackConfig returns how a workspace reaches Slack.
func SlackConfig(snapshot *workspace.Snapshot) slack.Config {
	env := snapshot.Env
	return slack.Config{BotToken: env.Get(workspace.BotTokenVar), AppToken: env.Get(workspace.AppTokenVar), APIURL: env.Get(workspace.SlackURLVar)}
}

// NeedSlack says which of Slack's tokens is not set, and what to do about it.
func NeedSlack(snapshot *workspace.Snapshot) error {
	var errs []error
	for _, name := range []string{workspace.BotTokenVar, workspace.AppTokenVar} {
		if _, err := snapshot.Env.Need(name); err != nil {
			errs = append(errs, err)
		}
	}
	if errs == nil {
		return nil
	}
	return fmt.Errorf("%w\n`vigil init` walks through creating the Slack app, and `vigil serve --console` needs none", errors.Join(errs...))
}

func (l *link) current() *slack.Client {
	config := SlackConfig(l.engine.Snapshot())
	config.Log, config.Unpaced = l.engine.Log(), l.unpaced
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == nil || config != l.config {
		l.config, l.client = config, slack.New(config)
	}
	return l.client
}

func (l *link) close() { l.current().Close() }

func (l *link) Split(markdown string) []string { return l.current().Split(markdown) }

func (l *link) Resolve(ctx context.Context, target string) (string, error) {
	return l.current().Resolve(ctx, target)
}

func (l *link) Send(ctx context.Context, m post.Message) (string, error) {
	return l.current().Send(ctx, m)
}

func (l *link) Find(ctx context.Context, m post.Message, since time.Time) (string, error) {
	return l.current().Find(ctx, m, since)
}

func (l *link) working(ctx context.Context, channel, ts string) func() {
	return l.current().Working(ctx, channel, ts)
}

func (l *link) userName(ctx context.Context, user string) string {
	return l.current().UserName(ctx, user)
}
