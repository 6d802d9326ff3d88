package jobs_test

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
)

func TestEachOutcomeHasItsReason(t *testing.T) {
	w := newWorld(t)
	news := llmtest.Say("It rains.")
	cases := []struct {
		id           string
		lines        []string
		reply        llmtest.Reply
		calls        int
		want, detail string
	}{
		{"message", []string{says}, news, 0, "posted", ""},
		{"turn", []string{asks}, news, 1, "posted", ""},
		{"command", []string{`payload = { kind = "command", run = ["echo", "printed"] }`}, news, 0, "posted", ""},
		{"when", []string{`when = "len(site.text) > 20"`, reads, asks}, news, 0, "silent/when", "len(site.text) > 20 is false: len(site.text) = 11"},
		{"no-output", []string{`payload = { kind = "command", run = "true" }`}, news, 0, "silent/empty", ""},
		{"no-text", []string{`payload = { kind = "message", text = "{{ hour > 24 ? 'late' : '' }}" }`}, news, 0, "silent/empty", ""},
		{"no-checklist", []string{`payload = { kind = "heartbeat", file = "missing.md" }`}, news, 0, "silent/empty", ""},
		{"token", []string{asks}, llmtest.Say("NO_REPLY"), 1, "silent/model", ""},
		{"post-when", []string{`postWhen = "len(result.text) > 99"`, asks}, news, 1, "silent/postWhen", "len(result.text) = 9"},
		{"no-delivery", []string{asks, `delivery.mode = "none"`}, news, 1, "silent/noDelivery", ""},
		{"budget", []string{asks, `budget.dailyTokens = 10`}, news, 0, "skipped/budget", "dailyTokens"},
		{"source", []string{`sources.log = { kind = "file", path = "missing.txt" }`, asks}, news, 0, "failed/source", "missing.txt"},
		{"bad-when", []string{`when = "int(site.text) > 1"`, reads, asks}, news, 0, "failed/condition", "when"},
		{"bad-post-when", []string{`postWhen = "int(result.text) > 1"`, asks}, news, 1, "failed/condition", "postWhen"},
		{"bad-template", []string{reads, `payload = { kind = "message", text = "{{ int(site.text) }}" }`}, news, 0, "failed/condition", ""},
		{"provider", []string{asks}, llmtest.Reply{Status: 400, Text: "no such parameter"}, 2, "failed/model", "no such parameter"},
		{"empty-reply", []string{asks}, llmtest.Say(" \n"), 2, "failed/model", "empty"},
		{"refusal", []string{asks}, llmtest.Reply{Refusal: "I will not"}, 1, "failed/model", "I will not"},
		{"cut-off", []string{asks}, llmtest.Reply{CutOff: true}, 1, "failed/model", "maxOutputTokens"},
		{"steps", []string{asks}, llmtest.Use("shell", nil), 8, "failed/model", "maxSteps"},
		{"exit", []string{`payload = { kind = "command", run = "echo partial; echo broken >&2; exit 3" }`}, news, 0, "failed/command", "broken"},
		{"delivery", []string{says, `delivery.to = "#gone"`}, news, 0, "failed/delivery", "#gone"},
		{"quiet", []string{says, `delivery.quietHours = { start = "16:00", end = "18:00" }`}, news, 0, "pending/quietHours", "18:00"},
	}
	for _, c := range cases {
		w.job(c.id, c.lines...)
	}
	w.start()
	for _, c := range cases {
		w.model.Forget()
		w.replies(c.reply)
		got := w.run(c.id, c.want)
		if calls := len(w.model.Calls()); calls != c.calls || got.Detail.String() == "" || !strings.Contains(got.Detail.String(), c.detail) {
			t.Errorf("%s: %d calls and the detail %q, want %d and %q", c.id, calls, got.Detail.String(), c.calls, c.detail)
		}
	}
	w.wantPosts("hello", "It rains.", "printed")
}

func TestARecordHoldsWhatTheProviderReported(t *testing.T) {
	w := newWorld(t)
	w.job("news", `thinking = "low"`, `schedule.cron = "30 * * * *"`, asks)
	w.replies(llmtest.Reply{Text: "It rains a lot now", Cached: 40})
	w.start()
	slot := w.now().Add(30 * time.Minute)
	w.advance(31 * time.Minute)

	got, call := w.last("news"), w.lastCall()
	if !got.ScheduledAt.Equal(slot) || !got.StartedAt.Equal(w.now()) || got.Trigger != record.BySchedule || got.Model != "fake/big" || got.Text != "It rains a lot now" {
		t.Errorf("the record is %+v", got)
	}
	cost := (float64(call.Tokens-40)*2 + 40*0.5 + 4*10) / 1e6
	if got.InputTokens != call.Tokens || got.CachedTokens != 40 || got.OutputTokens != 4 || math.Abs(got.KnownUSD()-cost) > 1e-9 {
		t.Errorf("the usage is %+v at $%g, want %d tokens in at $%g", got.Usage, got.KnownUSD(), call.Tokens, cost)
	}
	if call.Tokens > 200 || len(call.Tools) > 0 || call.Thinking != "low" || call.MaxOutputTokens != 4000 || call.Authorization != "Bearer "+providerKey {
		t.Errorf("the call is %+v", call)
	}
}

func TestAnUnknownPriceIsNotZero(t *testing.T) {
	w := newWorld(t)
	w.job("news", `model = "fake/unpriced"`, asks)
	w.start()
	if got := w.run("news", "silent/model"); got.CostUSD != nil || got.Tokens() == 0 {
		t.Errorf("the usage is %+v", got.Usage)
	}
}

func TestARunPastItsTimeoutFails(t *testing.T) {
	w := newWorld(t)
	w.job("turn", `timeout = "1s"`, asks)
	w.job("command", `timeout = "1s"`, `payload = { kind = "command", run = "sleep 600" }`)
	w.holdModel("too late")
	w.start()
	w.queue("command")
	w.wantIn(w.run("turn", "failed/timeout").Detail.String(), "1s")
	w.wantRecords("command", "failed/timeout")
	w.wantPosts()
}

func TestACrashRepeatsOnlyWhatHadNoEffect(t *testing.T) {
	w := newWorld(t)
	w.job("harmless", asks)
	w.job("writer", `payload = { kind = "agentTurn", message = "Take a note.", tools = ["writeFile"] }`)
	w.start()
	called := make(chan struct{}, 2)
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		if slices.Contains(c.Tools, "writeFile") && !c.AfterTool() {
			return llmtest.Use("writeFile", map[string]string{"path": "a.md", "content": "noted"})
		}
		called <- struct{}{}
		<-c.Gone
		return llmtest.Say("never heard")
	})
	for _, id := range []string{"harmless", "writer"} {
		w.queue(id)
		w.await(called)
		w.wantRecords(id, "pending/running")
	}
	w.model.Forget()
	w.answer("Done.")
	w.restartAfter(time.Second)

	w.wantRecords("harmless", "posted")
	w.wantRecords("writer", "failed/interrupted")
	w.wantCalls(1)
	w.wantNotices("writer")
}

func TestACommandRunsInTheWorkspaceWithoutTheKeys(t *testing.T) {
	w := newWorld(t)
	w.write(".env", "SLACK_BOT_TOKEN=xoxb-of-the-bot\n")
	w.write("sub/marker", "")
	w.job("env", `payload = { kind = "command", cwd = "sub", env = { WHO = "world" }, run = "ls; echo $WHO '{{ hour }}' ${#FAKE_KEY} ${#SLACK_BOT_TOKEN}; touch ../ran" }`)
	w.start()
	w.run("env", "posted")
	w.wantPosts("marker\nworld {{ hour }} 0 0")
	_, err := os.Stat(filepath.Join(w.dir, "ran"))
	w.must(err)
}

func TestATemplateSeesTheJobsZoneAndPast(t *testing.T) {
	w := newWorld(t)
	w.job("clock", reads, `payload = { kind = "message", text = '{{ job.id }} {{ weekday }} {{ hour }} {{ job.first }} {{ site.status }} {{ "{{" }}' }`)
	w.start()
	w.run("clock", "posted")
	w.advance(8 * time.Hour)
	w.run("clock", "posted")
	w.wantPosts("clock tue 17 true 200 {{", "clock wed 1 false 200 {{")
}

func TestForcePassesWhen(t *testing.T) {
	w := newWorld(t)
	w.job("never", `when = "hour > 24"`, hourly, `activeHours = { start = "02:00", end = "04:00" }`, says)
	w.start()
	id, err := w.engine.RunNow(w.ctx, w.find("never"), "", true)
	w.must(err)
	got, err := w.engine.Await(w.ctx, id)
	if w.must(err); got.Label() != "posted" || got.Trigger != record.ByHand {
		t.Errorf("the record is %+v", got)
	}
}
