package jobs_test

import (
	"net/http"
	"testing"

	"github.com/vigil/vigil/jobs/llmtest"
)

const hooked = `webhook.tokenEnv = "HOOK_TOKEN"`

func (w *world) hook(id, body string) {
	w.t.Helper()
	_, err := w.engine.Hook(w.ctx, w.find(id), body, "")
	w.must(err)
}

func TestAfterFollowsAPayloadThatSucceeded(t *testing.T) {
	w := newWorld(t)
	w.job("first", `when = "site.text == 'go'"`, reads, asks, scored, `delivery.mode = "none"`)
	w.job("second", `after = "first"`, `payload = { kind = "message", text = "{{ event.text }} {{ event.score }}" }`)
	w.job("third", `after = "second"`, `payload = { kind = "message", text = "then {{ event.text }}" }`)
	w.job("off", `enabled = false`, `after = "first"`, says)
	w.replies(llmtest.Fail(http.StatusBadRequest), report("It rains.", true, 7))
	w.start()
	w.show("first", "stay", "silent/when")
	w.show("first", "go", "failed/model")
	w.wantRecords("second")
	w.show("first", "go", "silent/noDelivery")
	w.wantPosts("It rains. 7", "then It rains. 7")
}

func TestEventsAreStoredAndWaitTheirTurn(t *testing.T) {
	w := newWorld(t)
	w.job("deploy", `when = "event.state != 'queued'"`, hooked, `payload = { kind = "message", text = "{{ event.state }}" }`)
	w.open()
	for _, state := range []string{"queued", "building", "testing", "done"} {
		w.hook("deploy", `{"state": "`+state+`"}`)
	}
	w.restartAfter(day)
	w.wantRecords("deploy", "silent/when", "posted", "posted", "posted")
	w.wantPosts("building", "testing", "done")
}

func TestAnEventDuringARunIsNoOverlapAndIsMarkedAsData(t *testing.T) {
	w := newWorld(t)
	w.job("deploy", hooked, asks)
	called, release := w.holdModel("Seen.")
	w.start()
	w.hook("deploy", "the first")
	w.await(called)
	w.hook("deploy", "plain text, not JSON")
	release()
	w.settle()
	w.wantRecords("deploy", "posted", "posted")
	w.wantIn(w.lastCall().Last(), "<data name=\"event\">\nplain text, not JSON\n</data>")
}
