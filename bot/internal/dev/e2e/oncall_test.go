package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

const fleetChannel, mutedChannel = "C0FLEET000", "C0MUTED000"

// TestKillsOnCall has people go through outages, maintenance and quiet, round after round, while the bot is killed.
// Each step waits for what it should bring about, so what is lost stops its story. What came twice is counted at the end.
func TestKillsOnCall(t *testing.T) {
	tr := newTrial(t)
	o := onCall{tr, tr.listenForHooks(), &atomic.Bool{}}
	o.writeJobs()
	p := o.serve()
	o.untilConnections(1)

	var outages, maintenances, quiets int
	var stories sync.WaitGroup
	t.Cleanup(stories.Wait)
	repeat := func(name, job string, rounds *int, story func(onCall, int)) {
		stories.Go(func() {
			t.Run(name, func(t *testing.T) {
				own := o
				own.trial = new(*tr)
				own.T = t
				defer own.explainFailure(job)
				for ; *rounds == 0 || !o.killsOver.Load(); *rounds++ {
					story(own, *rounds)
				}
			})
		})
	}
	func() {
		defer o.killsOver.Store(true)
		repeat("outage", "fleet", &outages, onCall.outage)
		repeat("maintenance", "serviced", &maintenances, onCall.maintenance)
		repeat("quiet", "report", &quiets, onCall.quiet)
		p = o.killOften(p)
	}()
	stories.Wait()
	if t.Failed() {
		return
	}
	o.must(os.Remove(filepath.Join(o.Dir, "manifests/pulse.toml")))
	o.until("the work to be done", func() (done bool) {
		o.read(func(r *store.Reader) { done = len(r.Tasks(store.Forever(), 0)) == 0 })
		return done
	})
	o.untilConnections(1)
	p.terminate()
	o.auditAlertsOf(outages, maintenances)
	o.auditPresses(outages)
	o.auditQuiets(quiets)
	o.auditInputs()
	t.Logf("%d outages, %d mutes and %d quiets", outages, maintenances, quiets)
}

// onCall is a team whose monitors send webhooks.
type onCall struct {
	*trial
	hooks     hookAddress
	killsOver *atomic.Bool
}

func (o onCall) until(what string, done func() bool) {
	o.Helper()
	o.untilEvery(50*time.Millisecond, what, done)
}

// untilEvery starts its timeout only once the kills are over, since they and Slack's faults can put off a post for minutes.
func (o onCall) untilEvery(interval time.Duration, what string, done func() bool) {
	o.Helper()
	for poll := time.Tick(interval); !o.killsOver.Load(); <-poll {
		if done() {
			return
		}
	}
	o.trial.untilEvery(interval, what, done)
}

func (o onCall) writeJobs() {
	o.Slack.SetChannel(slacktest.Channel{ID: fleetChannel, Name: "fleet", Joined: true})
	o.Slack.SetChannel(slacktest.Channel{ID: mutedChannel, Name: "muted", Joined: true})
	o.must(os.Mkdir(filepath.Join(o.Dir, "ran"), 0o700))
	const onHosts = `webhook.tokenEnv = "HOOK_TOKEN"
when = "event.down"
payload = { kind = "message", text = "{{ item }} is down." }
alert.each = "event.hosts"
alert.resolved = "` + resolved + `"
`
	for id, manifest := range map[string]string{
		"fleet": onHosts + `alert.for = "1s"
alert.clearAfter = "1s"
alert.group = "1h"
delivery = { to = "` + fleetChannel + `", mention = ["@here"] }
actions.restart = { label = "Restart", job = "restart", by = "members" }`,
		// Each start of the command leaves a file, whose name begins with the outage's number.
		"restart": `delivery.to = "` + fleetChannel + `"
payload = { kind = "command", run = 'mktemp "ran/$(cat outage).XXXXXXXXXX"; sleep 0.3' }`,
		// Its posts take their share of Slack's faults. Without it, every story could be backing off at once.
		"pulse": `schedule.every = "1s"
payload = { kind = "message", text = "Pulse." }
delivery.to = "#general"`,
		"serviced": onHosts + `delivery.to = "` + mutedChannel + `"`,
		"report": `webhook.tokenEnv = "HOOK_TOKEN"
payload = { kind = "message", text = "{{ event.text }}" }`,
	} {
		o.must(o.Write("manifests/"+id+".toml", manifest))
	}
}

// explainFailure shows where a story has stopped, which the end of the log no longer does.
func (o onCall) explainFailure(job string) {
	if !o.Failed() {
		return
	}
	o.read(func(r *store.Reader) {
		o.Logf("the alerts are %+v, the mutes %+v, and the outbox %+v", r.AlertsOf(job), r.Mutes(job), r.Outbox())
		for _, run := range r.History(job, 6) {
			o.Logf("%v, by %s: %s: %s", run.StartedAt, run.Trigger, run.Label(), run.Detail.String())
		}
	})
}

func hostsOf(round int) []string {
	return []string{fmt.Sprintf("«web %d»", round), fmt.Sprintf("«db %d»", round), fmt.Sprintf("«cache %d»", round)}
}

// outage opens a group on a timer, presses its button twice, and ends it on a timer.
func (o onCall) outage(round int) {
	hosts := hostsOf(round)
	o.must(o.Write("outage", fmt.Sprint(round)))
	o.report("fleet", true, hosts...)
	opening := o.untilShown(hosts...)
	for _, person := range []string{slacktest.Member, slacktest.Owner} {
		o.insist("a press", func(ctx context.Context) error { return o.Slack.Click(ctx, person, opening, "action.restart") })
	}
	// A click is acknowledged before it is stored. Whoever sees that nothing has happened presses again.
	o.untilEvery(commandPoll, "the post to say who pressed", func() bool {
		if strings.Contains(o.untilShown(hosts...).Text, "pressed") {
			return true
		}
		o.insist("a press", func(ctx context.Context) error { return o.Slack.Click(ctx, slacktest.Owner, opening, "action.restart") })
		return false
	})
	o.until("the result of the press", func() bool { return len(o.replies(opening)) > 0 })
	o.report("fleet", false, hosts...)
	o.until("the outage to end", func() bool { return len(o.replies(opening)) > 1 })
}

// maintenance has two hosts go down in a mute, and one come back before its end.
func (o onCall) maintenance(round int) {
	stays, passes := fmt.Sprintf("«stays %d»", round), fmt.Sprintf("«passes %d»", round)
	o.command("mute serviced 1h")
	o.report("serviced", true, stays, passes)
	o.report("serviced", false, passes)
	o.untilIdle("serviced")
	assert.Equal(o.T, "posts during the mute", len(o.Slack.Saying(stays)), 0)
	o.command("unmute serviced")
	opening := o.untilShown(stays)
	o.report("serviced", false, stays)
	o.until("the alert to end", func() bool { return len(o.replies(opening)) > 0 })
}

// quiet holds two posts, which then arrive as one.
func (o onCall) quiet(round int) {
	texts := []string{fmt.Sprintf("«first %d»", round), fmt.Sprintf("«second %d»", round)}
	o.command("quiet 1h")
	for _, text := range texts {
		o.deliver("report", map[string]any{"text": text})
	}
	o.untilIdle("report")
	assert.Equal(o.T, "posts during the quiet", len(o.Slack.Saying(texts[0])), 0)
	o.command("quiet off")
	o.untilShown(texts...)
}

// insist tries something until it is answered. Each try waits as long as Slack does.
func (o onCall) insist(what string, try func(context.Context) error) {
	o.Helper()
	o.until("an answer to "+what, func() bool {
		ctx, cancel := context.WithTimeout(o.Context(), 3*time.Second)
		defer cancel()
		return try(ctx) == nil
	})
}

// command types a command until it is answered. It does not type it again while the same process may still carry it out.
func (o onCall) command(line string) {
	o.Helper()
	o.until("an answer to "+line, func() bool {
		ctx, cancel := context.WithTimeout(o.Context(), timeout)
		defer cancel()
		go func() {
			defer cancel()
			_ = o.Slack.WaitDisconnected(ctx) // It also returns once the command is answered.
		}()
		_, err := o.Slack.Command(ctx, slacktest.Owner, line)
		return err == nil
	})
}

func (o onCall) report(job string, down bool, hosts ...string) {
	o.Helper()
	o.deliver(job, map[string]any{"down": down, "hosts": hosts})
}

// deliver sends an event again and again, under one id, until the bot has accepted it.
func (o onCall) deliver(job string, event map[string]any) {
	o.Helper()
	body, err := json.Marshal(event)
	o.must(err)
	o.insist("an event for "+job, func(ctx context.Context) error {
		status, err := o.hooks.send(ctx, job, fmt.Sprintf("%x", body), string(body))
		if err == nil && status != http.StatusAccepted && status != http.StatusOK {
			err = fmt.Errorf("the status is %d", status)
		}
		return err
	})
}

// untilShown waits for a post that has all of these marks.
func (o onCall) untilShown(wanted ...string) (found slacktest.Post) {
	o.Helper()
	o.until(fmt.Sprint("a post with ", wanted), func() bool {
		for _, found = range o.Slack.Saying(wanted[0]) {
			if marksIn(found.Text) == marksIn(strings.Join(wanted, "")) {
				return true
			}
		}
		return false
	})
	return found
}

// untilIdle waits until a job's latest run has been evaluated.
func (o onCall) untilIdle(job string) {
	o.Helper()
	o.untilEvery(commandPoll, "the runs of "+job, func() (idle bool) {
		o.read(func(r *store.Reader) { idle = !r.History(job, 1)[0].Waiting })
		return idle
	})
}

func (o onCall) postsWhere(match func(slacktest.Post) bool) []slacktest.Post {
	return slices.DeleteFunc(o.Slack.Posts(), func(p slacktest.Post) bool { return !match(p) })
}

func (o onCall) replies(to slacktest.Post) []slacktest.Post {
	return o.postsWhere(func(p slacktest.Post) bool { return p.Thread == to.TS })
}

// auditAlertsOf wants one post for each outage and each mute, which shows that it is over, and each alert to have ended once.
func (o onCall) auditAlertsOf(outages, maintenances int) {
	for channel, want := range map[string]struct{ posts, replies int }{fleetChannel: {outages, 2}, mutedChannel: {maintenances, 1}} {
		posts := o.postsWhere(func(p slacktest.Post) bool { return p.Channel == channel })
		assert.Equal(o.T, "the messages in "+channel, len(posts), want.posts*(1+want.replies))
		for _, p := range posts {
			if p.Thread == "" && (len(o.replies(p)) != want.replies || offersAck(p) || !strings.Contains(p.Text, "Over")) {
				o.Errorf("a post is left showing %q and %v, with the replies %+v", p.Text, p.Buttons, o.replies(p))
			}
		}
	}
	assert.Equal(o.T, "the pings", o.Slack.Pings(), outages)
	ended, want := map[string]int{}, map[string]int{}
	o.read(func(r *store.Reader) {
		assert.Equal(o.T, "the alerts that are left", len(r.Alerts()), 0)
		for _, a := range r.EndedAlerts(time.Time{}) {
			ended[a.Key]++
		}
	})
	for round := range outages {
		for _, host := range hostsOf(round) {
			want[host] = 1
		}
	}
	for round := range maintenances {
		want[fmt.Sprintf("«stays %d»", round)] = 1
	}
	assert.Equal(o.T, "how often each alert ended", ended, want)
}

// auditPresses wants one run for each outage. Its command has started once, or perhaps never if a kill interrupted the run.
func (o onCall) auditPresses(outages int) {
	var runs []store.Run
	o.read(func(r *store.Reader) { runs = r.History("restart", math.MaxInt32) })
	assert.Equal(o.T, "the runs of the button's job", len(runs), outages)
	slices.Reverse(runs)
	for round, run := range runs {
		starts, err := filepath.Glob(filepath.Join(o.Dir, "ran", fmt.Sprint(round, ".*")))
		o.must(err)
		if len(starts) > 1 || run.Reason != record.Interrupted && (run.Outcome != record.Posted || len(starts) == 0) {
			o.Errorf("the press in outage %d is %s, and its command started %d times", round, run.Label(), len(starts))
		}
	}
}

func (o onCall) auditQuiets(quiets int) {
	for _, word := range []string{"«first ", "«second "} {
		assert.Equal(o.T, "the posts with "+word, len(o.Slack.Saying(word)), quiets)
	}
}

// auditInputs wants each run's inputs kept once and whole, so that a replay gives the posts that were made.
func (o onCall) auditInputs() {
	for _, job := range []string{"fleet", "serviced", "report"} {
		var replay struct {
			Runs, Damaged, Undecided int
			Posts, Before            []struct{ Text string }
		}
		o.must(json.Unmarshal([]byte(o.output(binary, "--json", "replay", job)), &replay))
		assert.Equal(o.T, "the damaged and the undecided runs of "+job, []int{replay.Damaged, replay.Undecided}, []int{0, 0})
		assert.Equal(o.T, "the replayed posts of "+job, replay.Posts, replay.Before)
		if job == "report" {
			assert.Equal(o.T, "the kept runs of "+job, replay.Runs, 2*len(o.Slack.Saying("«first ")))
		}
	}
}
