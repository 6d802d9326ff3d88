package jobs_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/llmtest"
)

func (w *world) try(id string, model bool) jobs.DryRun {
	w.t.Helper()
	dryRun, err := w.engine.Try(w.ctx, w.find(id), jobs.TryOptions{Model: model})
	w.must(err)
	return dryRun
}

func TestATrialShowsTheRealRunAndChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "len(site.new) > 0"`, lists, asks, `delivery = { to = "#markets", dedupeKey = "result.text" }`)
	w.job("next", `after = "news"`, `payload = { kind = "command", run = "true" }`)
	w.site.serve(http.StatusOK, stories(1, 2))
	w.answer("Two stories.")
	w.start()

	dry := w.try("news", false)
	w.wantCalls(0)
	w.wantIn(dry.Conditions[0].String(), "len(site.new) = 2")
	w.wantIn(dry.Target, "#markets")
	wet := w.try("news", true)
	if wet.Label() != "posted" || wet.Text != "Two stories." || wet.Tokens() == 0 || wet.Tokens() != w.total("").Tokens() {
		t.Errorf("with the model it is %+v, and the totals are %+v", wet, w.total(""))
	}
	w.settle()
	w.wantRecords("news")
	w.wantRecords("next")
	w.wantPosts()

	w.run("news", "posted")
	call := w.lastCall()
	if got := dry.Prompt[0].Text + "\n" + dry.Prompt[1].Text; got != call.Prompt() {
		t.Errorf("the trial's prompt is\n%s\nand the run's\n%s", got, call.Prompt())
	}
	if dry.PromptTokens < call.Tokens*9/10 || dry.PromptTokens > call.Tokens*3/2 {
		t.Errorf("it reckoned %d tokens for a prompt of %d", dry.PromptTokens, call.Tokens)
	}
	if again := w.try("news", true); again.Label() != "silent/when" {
		t.Errorf("with no news it is %s", again.Label())
	}
	w.wantCalls(2)
}

func TestATrialRunsNoCommandAndNoToolWithEffects(t *testing.T) {
	w := newWorld(t)
	w.job("command", `payload = { kind = "command", run = "touch ran" }`)
	w.job("tools", `payload = { kind = "agentTurn", message = "Go.", tools = ["shell", "writeFile", "state"] }`)
	w.replies(
		llmtest.Use("shell", map[string]string{"command": "touch ran"}),
		llmtest.Use("writeFile", map[string]string{"path": "a.md", "content": "noted"}),
		llmtest.Use("state", map[string]string{"key": "mood", "value": "rehearsed"}),
		llmtest.Say("Done."))
	w.start()
	w.wantIn(w.try("command", true).Command, "touch ran")
	w.wantIn(w.try("tools", true).Text, "Done.")
	for _, path := range []string{"ran", "notes/a.md"} {
		if _, err := os.Stat(filepath.Join(w.dir, path)); err == nil {
			t.Errorf("the trial made %s", path)
		}
	}
	w.run("tools", "posted")
	w.wantNotIn(w.lastCall().Prompt(), "rehearsed")
}
