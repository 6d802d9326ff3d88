package jobs_test

import (
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

const scored = `output.score = { type = "number", description = "0-10" }`

func report(text string, notify bool, score any) llmtest.Reply {
	return llmtest.Use("report", map[string]any{"text": text, "notify": notify, "score": score})
}

func TestPostingTakesBothNotifyAndPostWhen(t *testing.T) {
	w := newWorld(t)
	w.job("news", `postWhen = "result.score >= 6"`, asks, scored)
	w.replies(report("minor", true, 5), report("unwanted", false, 9), report("major", true, 6))
	w.start()
	w.wantIn(w.run("news", "silent/postWhen").Detail.String(), "result.score = 5")
	w.run("news", "silent/model")
	w.run("news", "posted")
	w.wantPosts("major")
	if tools := w.lastCall().Tools; !slices.Equal(tools, []string{"report"}) {
		t.Errorf("the tools are %q", tools)
	}
}

func TestAnInvalidReportGetsOneChanceToBeMended(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks, scored)
	w.start()
	for _, c := range []struct {
		invalid llmtest.Reply
		told    string
	}{
		{report("text", true, "high"), "score"},
		{llmtest.Use("report", map[string]any{"text": "text", "score": 1}), "notify"},
		{report("", true, 1), "text"},
		{llmtest.Use("report", `{"text": `), "JSON"},
		{llmtest.Say("The score is 7."), "report"},
	} {
		w.model.Forget()
		w.replies(c.invalid, report("mended", true, 7))
		if got := w.run("news", "posted"); got.Text != "mended" {
			t.Errorf("it posted %q", got.Text)
		}
		w.wantIn(w.lastCall().Last(), c.told)
		w.replies(c.invalid, c.invalid, report("too late", true, 7))
		w.run("news", "failed/model")
		w.wantCalls(4)
	}
}

func TestStateLastsFromRunToRunUnlessTheRunFails(t *testing.T) {
	w := newWorld(t)
	w.job("price", `when = "(state.low ?? 100) > 10"`, `payload = { kind = "agentTurn", message = "Track it.", tools = ["state"] }`)
	w.job("other", `payload = { kind = "message", text = "{{ state.low ?? 'none' }}" }`)
	set := func(low int) llmtest.Reply { return llmtest.Use("state", map[string]any{"key": "low", "value": low}) }
	silence := llmtest.Say("NO_REPLY")
	w.replies(set(42), silence, set(1), llmtest.Reply{Refusal: "no"}, set(7), silence)
	w.start()
	w.run("price", "silent/model")
	w.restartAfter(time.Minute)
	w.run("price", "failed/model")
	w.run("price", "silent/model")
	w.wantIn(w.lastCall().Messages[1].Text, `"low":42`)
	w.wantIn(w.run("price", "silent/when").Detail.String(), "7")
	w.run("other", "posted")
	w.wantPosts("none")
}
