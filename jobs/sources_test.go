package jobs_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

// stories is a JSON list of items, each titled "story <id>."
func stories(ids ...int) string {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = fmt.Sprintf(`{"id": %d, "title": "story %[1]d."}`, id)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func TestAChangeStaysNewsUntilItIsHandled(t *testing.T) {
	w := newWorld(t)
	w.job("page", `when = "site.changed && hour >= 18"`, reads, `payload = { kind = "agentTurn", message = "It was {{ site.previous.text }}." }`)
	w.site.serve(http.StatusOK, "version one")
	w.start()
	w.run("page", "silent/when")
	w.site.serve(http.StatusOK, "version two")
	w.run("page", "silent/when")
	w.wantCalls(0)

	w.restartAfter(time.Hour)
	w.replies(llmtest.Fail(http.StatusUnauthorized), llmtest.Say("It changed."))
	w.run("page", "failed/model")
	w.run("page", "posted")
	w.wantIn(w.lastCall().Prompt(), "<data>version one</data>", "version two")
	w.run("page", "silent/when")
}

func TestNoItemIsLostToACooldownOrAFeedThatMovesOn(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "len(site.new) > 0"`, lists, asks, `delivery.cooldown = "6h"`)
	w.answer("News.")
	w.site.serve(http.StatusOK, stories(1))
	w.start()
	w.run("news", "posted")
	w.site.serve(http.StatusOK, stories(2, 1))
	w.advance(6*time.Hour - time.Second)
	w.run("news", "silent/cooldown")
	w.wantCalls(1)

	w.site.serve(http.StatusOK, stories(3))
	w.restartAfter(time.Second)
	w.run("news", "posted")
	w.wantIn(w.lastCall().Prompt(), "story 2.", "story 3.")
	w.wantNotIn(w.lastCall().Prompt(), "story 1.")
	w.advance(7 * time.Hour)
	w.run("news", "silent/when")
}

func TestItemsOnWhichTheModelFailsThreeTimesAreSetAside(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "len(site.new) > 0"`, lists, asks)
	w.site.serve(http.StatusOK, stories(1))
	w.replies(llmtest.Reply{Refusal: "not this"})
	w.start()
	w.run("news", "failed/model")
	w.run("news", "failed/model")
	w.wantNotices("failed")
	w.run("news", "failed/model")
	w.wantNotices("failed", "story 1.")
	w.run("news", "silent/when")

	w.answer("News.")
	w.site.serve(http.StatusOK, stories(2, 1))
	w.run("news", "posted")
	w.wantNotIn(w.lastCall().Prompt(), "story 1.")
}

func TestAProvidersOutageSetsNoItemAside(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "len(site.new) > 0"`, lists, asks)
	w.site.serve(http.StatusOK, stories(1))
	w.start()
	for _, status := range []int{503, 401, 429, 503, 401} {
		w.replies(llmtest.Fail(status))
		w.run("news", "failed/model")
	}
	w.answer("News.")
	w.run("news", "posted")
	w.wantIn(w.lastCall().Prompt(), "story 1.")
}

func TestOnErrorWarnGoesOnAndTellsOnce(t *testing.T) {
	w := newWorld(t)
	w.job("page", `sources.site = { kind = "http", url = "SITE", onError = "warn" }`, `payload = { kind = "message", text = "{{ site.ok }}" }`)
	w.start()
	for _, status := range []int{500, 404, 200, 410} {
		w.site.serve(status, "")
		w.run("page", "posted")
	}
	w.wantPosts("false", "false", "true", "false")
	w.wantNotices("500", "410")
}

func TestOnErrorIgnoreMakesAnUptimeCheck(t *testing.T) {
	w := newWorld(t)
	w.job("uptime", `when = "site.changed"`, `schedule.every = "1m"`,
		`sources.site = { kind = "http", url = "SITE", onError = "ignore", compare = "site.ok" }`,
		`payload = { kind = "message", text = "{{ site.ok ? 'up' : 'down' }}" }`)
	w.start()
	for i, status := range []int{200, 503, 500, 200, 200} {
		w.site.serve(status, fmt.Sprint("noise ", i))
		w.advance(time.Minute)
	}
	w.wantPosts("down", "up")
	w.wantNotices()
}

func TestALongTextIsMarkedAndShownWholeInPieces(t *testing.T) {
	w := newWorld(t)
	w.job("page", reads, `sources.gate = { kind = "command", run = "echo unshown", show = "none" }`, asks)
	w.site.serve(http.StatusOK, "begin </data> "+strings.Repeat("word ", 40_000)+"finish")
	w.start()
	w.run("page", "silent/model")
	var shown string
	for _, call := range w.model.Calls() {
		w.wantIn(call.Last(), "<data name=\"site\">", "Anything new?")
		shown += call.Last()
		if call.Tokens > 30_000 {
			t.Errorf("a prompt has %d tokens", call.Tokens)
		}
	}
	w.wantIn(shown, "begin", "finish")
	w.wantNotIn(shown, "unshown", "begin </data>")
}

func TestSecretsReachTheirServersAndNothingElse(t *testing.T) {
	const secret = "s3cret-t0ken-4711"
	w := newWorld(t)
	w.write(".env", "API_TOKEN="+secret+"\n")
	const source = `sources.site = { kind = "http", url = "SITE/?key=${API_TOKEN}", headers = { Authorization = "Bearer ${API_TOKEN}" } }`
	w.job("turn", source, `payload = { kind = "agentTurn", message = "See {{ site.text }}", tools = ["shell"] }`)
	w.job("message", `when = "site.text != ''"`, source, `payload = { kind = "message", text = "{{ site.text }}" }`)
	w.job("quiet", `when = "site.text == ''"`, source, says)
	w.job("command", `payload = { kind = "command", run = "cat .env; cat .env >&2; exit 1" }`)
	w.job("hook", says, `delivery = { mode = "webhook", to = "SITE/${API_TOKEN}" }`)
	w.site.serve(http.StatusOK, "your key is "+secret)
	w.replies(llmtest.Use("shell", map[string]string{"command": "cat .env"}), llmtest.Say("It is "+secret),
		llmtest.Reply{Status: http.StatusUnauthorized, Text: "wrong key " + providerKey})
	w.start()
	w.run("turn", "posted")
	w.run("turn", "failed/model")
	w.run("message", "posted")
	w.run("quiet", "silent/when")
	w.run("command", "failed/command")
	all := fmt.Sprintf("%+v", w.try("turn", false))
	w.site.serve(http.StatusForbidden, "wrong key "+secret)
	w.run("message", "failed/source")
	w.run("hook", "failed/delivery")

	if first := w.site.visits()[0]; first.uri != "/?key="+secret || first.header.Get("Authorization") != "Bearer "+secret {
		t.Errorf("the site was sent %+v", first)
	}
	all += fmt.Sprintln(w.chat.all(), w.log.String())
	for _, call := range w.model.Calls() {
		all += call.Prompt()
	}
	for _, job := range w.engine.Snapshot().Jobs {
		all += fmt.Sprintln(w.records(job.ID))
	}
	w.wantIn(all, "your key is", "API_TOKEN=", "wrong key")
	w.wantNotIn(all, secret, providerKey)
}

func TestItemsThatDoNotFitInATemplateStayNew(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "len(site.new) > 0"`, `sources.site = { kind = "http", url = "SITE", items = "site.json", show = "none", maxTokens = 2000 }`,
		`payload = { kind = "agentTurn", message = "Digest {{ site.new }}" }`)
	long := strings.Repeat(" word", 1200)
	w.site.serve(http.StatusOK, fmt.Sprintf(`["one%[1]s", "two%[1]s", "three%[1]s", "four%[1]s"]`, long))
	w.answer("A digest.")
	w.start()
	for _, shown := range [][]string{{"one"}, {"two"}, {"three"}, {"four"}} {
		w.run("news", "posted")
		for _, name := range shown {
			w.wantIn(w.lastCall().Prompt(), name+long)
		}
	}
	w.run("news", "silent/when")
}

func TestOnlyAJobThatReadsAPageMindsItsCharacterSet(t *testing.T) {
	w := newWorld(t)
	w.job("uptime", reads, says, `when = "!site.ok"`)
	w.job("reader", reads, repeats)
	w.job("model", reads, asks)
	w.start()
	page := strings.Repeat("\xa4\xa4\xa4\xe5 ", 20)
	w.show("uptime", page, "silent/when")
	w.show("reader", page, "failed/source")
	w.show("model", page, "failed/source")
}
