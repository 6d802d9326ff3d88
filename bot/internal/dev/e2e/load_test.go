package e2e

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// marks finds the marks in a text. Each is made once, so it must arrive once.
var marks = regexp.MustCompile(`«[^«»]+»`)

// loadJob is a job with a channel of its own, to which it posts about as fast as Slack allows.
type loadJob struct{ id, every, payload string }

func loadJobs() []loadJob {
	const (
		agent = `{ kind = "agentTurn", message = "%s" }`
		// Each start of the command leaves a file, whose name is its mark.
		command = `{ kind = "command", run = 'mark=$(mktemp ran/%s.XXXXXXXXXX); sleep 0.2; echo "«$mark»"' }`
	)
	return []loadJob{
		{"brief", "1s", fmt.Sprintf(agent, "Be brief.")},
		{"terse", "1s", fmt.Sprintf(agent, "Be terse.")},
		{"long", "3s", fmt.Sprintf(agent, "Write three pages.")},
		{"event", "2s", `{ kind = "systemEvent", text = "Look around." }`},
		{"command-a", "1s", fmt.Sprintf(command, "command-a")},
		{"command-b", "1s", fmt.Sprintf(command, "command-b")},
		{"message", "1s", `{ kind = "message", text = '«{{ now.UnixNano() }}»' }`},
	}
}

// load is jobs that run and people who chat, until finish.
type load struct {
	*trial
	answers atomic.Int64
	hush    context.CancelFunc
	people  sync.WaitGroup

	mu sync.Mutex
	// said holds, by mark, whether the bot acknowledged each message.
	said map[string]bool
}

func (t *trial) load() *load {
	l := &load{trial: t, said: map[string]bool{}}
	t.must(os.Mkdir(filepath.Join(t.Dir, "ran"), 0o700))
	t.must(t.Write(workspace.SettingsPath, t.Settings()+"budget.dailyTokens = 1000000000\n"))
	l.writeJobs(true)
	t.Model.Script(l.answer)
	ctx, hush := context.WithCancel(t.Context())
	l.hush = hush
	for i, person := range []string{slacktest.Owner, slacktest.Member} {
		l.people.Go(func() {
			dice := rand.New(rand.NewPCG(*seed, uint64(i)))
			for n := 0; ; n++ {
				select {
				case <-ctx.Done():
					return
				case <-time.After(time.Duration(200+dice.IntN(600)) * time.Millisecond):
					l.say(ctx, person, fmt.Sprintf("«%s %d»", person, n))
				}
			}
		})
	}
	t.Cleanup(l.people.Wait)
	return l
}

func (l *load) writeJobs(enabled bool) {
	l.writeAlert(enabled)
	for i, job := range loadJobs() {
		to := fmt.Sprintf("C0LOAD000%d", i)
		l.Slack.SetChannel(slacktest.Channel{ID: to, Name: job.id, Joined: true})
		if job.id == "event" {
			to = slacktest.Owner
		}
		const manifest = "enabled = %t\nschedule.every = %q\npayload = %s\ndelivery.to = %q\nmaxOutputTokens = 8000\n"
		l.must(l.Write("manifests/"+job.id+".toml", fmt.Sprintf(manifest, enabled, job.every, job.payload, to)))
	}
}

// say waits for an acknowledgement as long as Slack does.
func (l *load) say(ctx context.Context, person, mark string) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	_, err := l.Slack.Say(ctx, slacktest.Message{User: person, Text: mark})
	l.mu.Lock()
	defer l.mu.Unlock()
	l.said[mark] = err == nil
}

// lastLines matches the marks with which a prompt ends: a person's line, or several that are answered together.
var lastLines = regexp.MustCompile(`(«[^«»]+»\n?)+$`)

// answer takes up to 100 ms, as a window for a kill. It repeats a person's marks, and makes new ones for a job.
func (l *load) answer(call llmtest.Call) llmtest.Reply {
	n := l.answers.Add(1)
	select {
	case <-time.After(time.Duration(n*37%100) * time.Millisecond):
	case <-call.Gone:
	}
	last := call.Last()
	switch {
	case strings.Contains(call.Messages[0].Text, "running summary"):
		return llmtest.Say("They counted.")
	case strings.HasSuffix(last, "»"):
		return llmtest.Say(strings.Join(marks.FindAllString(lastLines.FindString(last), -1), " "))
	case strings.HasSuffix(last, "three pages."):
		page := strings.Repeat("word ", 1300)
		return llmtest.Say(fmt.Sprintf("«%[1]d a» %[2]s\n\n«%[1]d b» %[2]s\n\n«%[1]d c» %[2]s", n, page))
	}
	return llmtest.Say(fmt.Sprintf("«%d»", n))
}

// untilBusy waits until every job has posted once more.
func (l *load) untilBusy() {
	l.Helper()
	before := len(l.Slack.Posts())
	l.until("every job to post", func() bool {
		channels := map[string]bool{}
		for _, p := range l.Slack.Posts()[before:] {
			channels[p.Channel] = true
		}
		for _, other := range []string{slacktest.DM(slacktest.Member), alertChannel, onCallChannel} {
			delete(channels, other)
		}
		return len(channels) == len(loadJobs())
	})
}

// finish takes the load off, lets the bot do all that waits, stops it, and audits.
func (l *load) finish(p process) {
	l.hush()
	l.people.Wait()
	l.untilConnections(1)
	l.writeJobs(false)
	// A backlog drains at Slack's pace, so the wait starts anew with each post.
	for done := false; !done; {
		posted := l.Slack.Calls("chat.postMessage")
		l.until("the bot to go on with its work", func() bool {
			l.read(func(r *store.Reader) {
				done = len(r.Tasks(store.Forever(), 0)) == 0 && len(r.Alerts()) == 0
				for _, job := range loadJobs() {
					done = done && r.Job(job.id).Timing == ""
				}
			})
			return done || l.Slack.Calls("chat.postMessage") > posted
		})
	}
	var runs, looks []store.Run
	l.read(func(r *store.Reader) {
		looks = r.History(alertJob, math.MaxInt32)
		for _, job := range loadJobs() {
			runs = append(runs, r.History(job.id, math.MaxInt32)...)
		}
	})
	p.terminate()
	l.audit(runs)
	l.auditAlerts(looks)
}

func (l *load) audit(runs []store.Run) {
	arrived, posts := map[string]int{}, l.Slack.Posts()
	for _, p := range posts {
		for _, mark := range marks.FindAllString(p.Text, -1) {
			arrived[mark]++
		}
	}
	outcomes, decided, starts := map[string]int{}, map[string]bool{}, map[string]int{}
	for _, run := range runs {
		outcomes[run.Label()]++
		switch {
		case run.Outcome == record.Posted:
			starts[run.Job]++
			for _, mark := range marks.FindAllString(run.Text, -1) {
				decided[mark] = true
			}
		case run.Reason == record.Interrupted && strings.HasPrefix(run.Job, "command"):
			starts[run.Job]++
		case run.Outcome != record.Skipped:
			l.Errorf("%s at %v is %s: %s", run.Job, run.ScheduledAt, run.Label(), run.Detail.String())
		}
	}
	var lost, repeated, unrecorded, unanswered, rerun []string
	for mark := range decided {
		if arrived[mark] == 0 {
			lost = append(lost, mark)
		}
	}
	for mark, n := range arrived {
		if _, said := l.said[mark]; !said && !decided[mark] {
			unrecorded = append(unrecorded, mark)
		}
		if n > 1 {
			repeated = append(repeated, mark)
		}
	}
	var acknowledged, fetched int
	for mark, acked := range l.said {
		if !acked {
			fetched += min(arrived[mark], 1)
			continue
		}
		acknowledged++
		if arrived[mark] == 0 {
			unanswered = append(unanswered, mark)
		}
	}
	commands := 0
	for job, n := range starts {
		ran, err := filepath.Glob(filepath.Join(l.Dir, "ran", job+".*"))
		l.must(err)
		commands += len(ran)
		if len(ran) > n {
			rerun = append(rerun, fmt.Sprintf("%s %d times for %d runs", job, len(ran), n))
		}
	}
	l.Logf("%d runs %v; %d Slack messages; %d commands started; %d messages acknowledged, and %d of %d others answered too",
		len(runs), outcomes, len(posts), commands, acknowledged, fetched, len(l.said)-acknowledged)
	for what, list := range map[string][]string{"lost": lost, "repeated": repeated, "posted with no record": unrecorded, "unanswered": unanswered, "run twice": rerun} {
		slices.Sort(list)
		if len(list) > 0 {
			l.Errorf("%d %s: %v", len(list), what, list[:min(len(list), 10)])
		}
	}
}
