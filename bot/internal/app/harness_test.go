package app_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	owner, member, stranger = slacktest.Owner, slacktest.Member, slacktest.Stranger
	mention                 = "<@" + slacktest.Bot + "> "
	summaryText             = "They talked about the billing release."
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// scene is one test's world, with the bot in it once serve is called.
type scene struct {
	*rig.World
	t     *testing.T
	ctx   context.Context
	clock *rig.Clock
	bot   *rig.Bot
	log   *transcript
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *transcript) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// newScene starts on Tuesday 2027-01-05 at 09:00 UTC.
func newScene(t *testing.T) *scene {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), time.Minute)
	s := &scene{t: t, ctx: ctx, clock: rig.NewClock(time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)), log: &transcript{}}
	var err error
	s.World, err = rig.NewWorld(t.TempDir(), s.clock.Now)
	s.must(err)
	s.DatabaseURL = storetest.URL(t)
	t.Cleanup(func() {
		if s.bot != nil {
			s.must(s.bot.Crash())
		}
		s.Close()
		cancel()
		if t.Failed() {
			t.Log("the bot's log:\n" + s.log.String())
		}
	})
	return s
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// serve starts the bot, in place of any that runs.
func (s *scene) serve() {
	s.t.Helper()
	s.stop()
	var err error
	s.bot, err = s.Serve(s.ctx, s.log)
	s.must(err)
	s.settle()
}

func (s *scene) stop() {
	s.t.Helper()
	if s.bot != nil {
		s.must(s.bot.Stop())
		s.must(s.Slack.WaitDisconnected(s.ctx))
		s.bot = nil
	}
}

func (s *scene) settle() {
	s.t.Helper()
	s.must(s.bot.Settle(s.ctx))
}

// pass moves the clock, and lets the bot do what has come due.
func (s *scene) pass(d time.Duration) {
	s.t.Helper()
	s.clock.Add(d)
	s.settle()
}

func (s *scene) write(path, text string) {
	s.t.Helper()
	s.must(s.Write(path, text))
	if s.bot != nil {
		s.must(s.bot.Reload(s.ctx))
		s.settle()
	}
}

func (s *scene) job(id, text string) { s.t.Helper(); s.write("manifests/"+id+".toml", text) }

func (s *scene) settings(more string) {
	s.t.Helper()
	s.write(workspace.SettingsPath, s.Settings()+more)
}

// read returns a file of the workspace, or "" if there is none.
func (s *scene) read(path string) string {
	text, _ := os.ReadFile(filepath.Join(s.Dir, path))
	return string(text)
}

func isSummary(call llmtest.Call) bool {
	return strings.Contains(call.Messages[0].Text, "running summary")
}

// replies has the model give these in order, and the last one from then on.
func (s *scene) replies(replies ...llmtest.Reply) {
	var mu sync.Mutex
	s.Model.Forget()
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			return llmtest.Say(summaryText)
		}
		mu.Lock()
		defer mu.Unlock()
		next := replies[0]
		replies = replies[min(1, len(replies)-1):]
		return next
	})
}

// calls returns those since the last replies, summaries aside.
func (s *scene) calls() []llmtest.Call { return slices.DeleteFunc(s.Model.Calls(), isSummary) }

func (s *scene) send(m slacktest.Message) string {
	s.t.Helper()
	s.clock.Add(time.Second)
	ts, err := s.Slack.Say(s.ctx, m)
	s.must(err)
	return ts
}

// talk is one turn, in which the model makes the calls to tools and then answers. It returns the model's last call.
func (s *scene) talk(m slacktest.Message, answer string, tools ...llmtest.Reply) llmtest.Call {
	s.t.Helper()
	s.replies(append(tools, llmtest.Say(answer))...)
	before := len(s.Slack.Saying(answer))
	s.send(m)
	s.must(s.Slack.Wait(s.ctx, func() bool { return len(s.Slack.Saying(answer)) > before }))
	s.settle()
	calls := s.calls()
	return calls[len(calls)-1]
}

func (s *scene) chat(text string, tools ...llmtest.Reply) llmtest.Call {
	s.t.Helper()
	return s.talk(slacktest.Message{Text: text}, "Noted.", tools...)
}

// run runs a job by hand, with the model giving these replies.
func (s *scene) run(id string, replies ...llmtest.Reply) record.Run {
	s.t.Helper()
	s.replies(append(replies, llmtest.Say("NO_REPLY"))...)
	job, err := s.bot.Snapshot().Find(id)
	s.must(err)
	run, err := s.bot.RunNow(s.ctx, job, "", false)
	s.must(err)
	s.settle()
	rec, err := s.bot.Await(s.ctx, run)
	s.must(err)
	return rec
}

func (s *scene) command(user, line string) string {
	s.t.Helper()
	before := len(s.Slack.Ephemeral())
	_, err := s.Slack.Command(s.ctx, user, line)
	s.must(err)
	return s.answerAfter(before)
}

// answerAfter waits for an answer to a command or a click, beyond a word that it is on its way.
func (s *scene) answerAfter(before int) (text string) {
	s.t.Helper()
	s.must(s.Slack.Wait(s.ctx, func() bool {
		all := s.Slack.Ephemeral()
		if len(all) > before {
			text = all[len(all)-1].Text
		}
		return text != "" && !strings.Contains(text, "Working on it")
	}))
	return text
}

func (s *scene) waitPost(text string) slacktest.Post {
	s.t.Helper()
	p, err := s.Slack.WaitPost(s.ctx, text)
	s.must(err)
	return p
}

func (s *scene) waitAnswer(text string) {
	s.t.Helper()
	_, err := s.Slack.WaitEphemeral(s.ctx, text)
	s.must(err)
}

func (s *scene) git(args ...string) string { s.t.Helper(); return s.gitIn(s.Dir, args...) }

func (s *scene) gitIn(dir string, args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.ctx, "git", append([]string{"-c", "user.name=Tester", "-c", "user.email=tester@example.com"}, args...)...)
	cmd.Dir, cmd.Env = dir, s.Environ()
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *scene) has(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *scene) lacks(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			s.t.Errorf("%q should not be in:\n%s", part, text)
		}
	}
}

func equal[T comparable](s *scene, what string, got, want T) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

type args = map[string]any

// ticks paces a wait for something that gives no signal, such as another program's work.
func ticks(s *scene) (tick func()) {
	ticker := time.NewTicker(10 * time.Millisecond)
	s.t.Cleanup(ticker.Stop)
	return func() {
		s.t.Helper()
		<-ticker.C
		s.must(s.ctx.Err())
	}
}
