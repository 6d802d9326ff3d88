package app

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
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

var (
	_ post.Messenger = (*link)(nil)
	_ post.Updater   = (*link)(nil)
	_ post.Channels  = (*link)(nil)
	_ post.Witness   = (*link)(nil)
)

// SlackConfig returns how a workspace reaches Slack.
func SlackConfig(snapshot *workspace.Snapshot) slack.Config {
	env := snapshot.Env
	return slack.Config{BotToken: env.Get(workspace.BotTokenVar), AppToken: env.Get(workspace.AppTokenVar), APIURL: env.Get(workspace.SlackURLVar)}
}

// NeedSlack says which of Slack's tokens is not set, what else is missing then, and what to do about it.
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
	if others := snapshot.MissingSecrets(); len(others) > 0 {
		errs = append(errs, fmt.Errorf("these are not set either: %s", strings.Join(others, ", ")))
	}
	return fmt.Errorf("%w\n`vigil init` walks through creating the Slack app, and `vigil serve --console` needs none", errors.Join(errs...))
}

func (l *link) current() *slack.Client {
	config := SlackConfig(l.engine.Snapshot())
	config.Log = l.engine.Log()
	config.Unpaced = l.unpaced
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.client == nil || config != l.config {
		l.config = config
		l.client = slack.New(config)
		l.client.Language = l.language
	}
	return l.client
}

func (l *link) language() message.Language { return l.engine.Snapshot().Language() }

func (l *link) close() { l.current().Close() }

func (l *link) Split(markdown string) []string { return l.current().Split(markdown) }

func (l *link) Resolve(ctx context.Context, target string) (string, error) {
	return l.current().Resolve(ctx, target)
}

func (l *link) Send(ctx context.Context, m post.Part) (string, error) {
	return l.current().Send(ctx, m)
}

func (l *link) Find(ctx context.Context, m post.Part, since time.Time) (string, error) {
	return l.current().Find(ctx, m, since)
}

func (l *link) Update(ctx context.Context, ts string, m post.Part) error {
	return l.current().Update(ctx, ts, m)
}

func (l *link) History(ctx context.Context, target string, since time.Time) (post.History, error) {
	return l.current().History(ctx, target, since)
}

func (l *link) Thread(ctx context.Context, channel, ts string) ([]post.Said, error) {
	return l.current().Thread(ctx, channel, ts)
}

func (l *link) Reachable(ctx context.Context) bool { return l.current().Reachable(ctx) }

func (l *link) download(ctx context.Context, file store.File, limit int64) ([]byte, error) {
	return l.current().Download(ctx, file, limit)
}

func (l *link) profile(ctx context.Context, user string) (slack.Profile, error) {
	return l.current().Profile(ctx, user)
}

func (l *link) working(ctx context.Context, channel, ts string) func() {
	return l.current().Working(ctx, channel, ts)
}

func (l *link) userName(ctx context.Context, user string) string {
	return l.current().UserName(ctx, user)
}
