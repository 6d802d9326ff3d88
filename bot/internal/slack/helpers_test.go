package slack

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/post"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a client and its fake Slack. Its context only keeps a broken test from hanging.
type rig struct {
	testing.TB
	ctx    context.Context
	slack  *slacktest.Server
	client *Client
}

func newRig(tb testing.TB, options slacktest.Options) *rig {
	tb.Helper()
	server, err := slacktest.Start(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(server.Close)
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	tb.Cleanup(cancel)
	r := &rig{TB: tb, ctx: ctx, slack: server}
	r.use(slacktest.BotToken, slacktest.AppToken)
	return r
}

func (r *rig) use(botToken, appToken string) {
	r.client = New(Config{BotToken: botToken, AppToken: appToken, APIURL: r.slack.APIURL(), Unpaced: true})
	r.client.timing.firstRetry, r.client.timing.timeout = time.Millisecond, time.Hour
	r.Cleanup(r.client.Close)
}

func (r *rig) ok(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// start runs Listen until the test ends.
func (r *rig) start(h view.Handler, connected func(context.Context)) {
	ctx, cancel := context.WithCancel(r.ctx)
	ended := make(chan error)
	go func() { ended <- r.client.Listen(ctx, h, connected) }()
	r.Cleanup(func() {
		cancel()
		r.ok(<-ended)
	})
}

func (r *rig) listen(h view.Handler) {
	r.start(h, nil)
	r.ok(r.slack.WaitConnected(r.ctx))
}

func (r *rig) send(m post.Part) slacktest.Post {
	r.Helper()
	ts, err := r.client.Send(r.ctx, m)
	r.ok(err)
	posts := r.slack.Posts()
	equal(r, posts[len(posts)-1].TS, ts)
	return posts[len(posts)-1]
}

// say lets a person write, whether or not the bot is listening.
func (r *rig) say(m slacktest.Message) string {
	r.Helper()
	ts, err := r.slack.Say(r.ctx, m)
	if !errors.Is(err, slacktest.ErrUndelivered) {
		r.ok(err)
	}
	return ts
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got)\n%s", diff)
	}
}

func faultOf(tb testing.TB, err error) *fault.Error {
	tb.Helper()
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		tb.Fatalf("got %v, want a fault", err)
	}
	return f
}

// manifestWithout writes the app manifest less the lines that hold word.
func manifestWithout(tb testing.TB, word string) slacktest.Options {
	var kept strings.Builder
	for line := range strings.Lines(appManifest) {
		if !strings.Contains(line, "- "+word) {
			kept.WriteString(line)
		}
	}
	path := filepath.Join(tb.TempDir(), "app-manifest.yml")
	if err := os.WriteFile(path, []byte(kept.String()), 0o600); err != nil {
		tb.Fatal(err)
	}
	return slacktest.Options{Manifest: path}
}

// bot is a view.Handler made of functions.
type bot struct {
	hear    func(view.Incoming) error
	command func(user, line string) view.View
	click   func(user string, button post.Button) view.Clicked
	home    func(user string) view.View
}

func (b bot) Hear(_ context.Context, m view.Incoming) error { return b.hear(m) }

func (b bot) Command(_ context.Context, user, line string) view.View { return b.command(user, line) }

func (b bot) Click(_ context.Context, user string, button post.Button) view.Clicked {
	return b.click(user, button)
}

func (b bot) Home(_ context.Context, user string) view.View { return b.home(user) }

func echo(user, line string) view.View { return view.View{view.Text(user + " typed " + line)} }

func jobList(n int) view.View {
	v := view.View{view.Heading("Jobs")}
	for i := range n {
		id := fmt.Sprint("job-", i)
		v = append(v, view.Entry{
			Tone: view.Good, Title: id, Lines: []string{"每天早上整理市場新聞", "posted 5 minutes ago, next at 09:00"},
			Buttons: []post.Button{{Action: post.Run, Label: "Run", Value: id}, {Action: post.Why, Label: "Why", Value: id}},
		})
	}
	return append(v, view.Heading("This week"), view.Bars{{Label: "news", Amount: 2, Words: "2k tokens"}})
}
