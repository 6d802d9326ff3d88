package jobs_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

// alerting writes a job whose alert holds while the site says "down".
func (w *world) alerting(lines ...string) {
	w.t.Helper()
	w.job("site", append([]string{`when = "site.text == 'down'"`, reads, `payload = { kind = "message", text = "It is down." }`}, lines...)...)
}

func (w *world) alerts() (all []store.Alert) {
	w.t.Helper()
	w.read(func(r *store.Reader) { all = r.Alerts() })
	return all
}

func hasAck(m post.Part) bool {
	return slices.ContainsFunc(m.Buttons, func(b post.Button) bool { return b.Action == post.Ack })
}

func TestAnAlertOpensOnceAndEndsInItsThread(t *testing.T) {
	w := newWorld(t)
	w.alerting(`delivery.mention = ["@here"]`, `alert = { for = "5m", clearAfter = "2m", resolved = "Back after {{ alert.duration }}" }`)
	w.start()
	w.show("site", "down", "silent/alertPending")
	w.advance(4 * time.Minute)
	w.show("site", "up", "silent/when")
	w.show("site", "down", "silent/alertPending")
	w.restartAfter(5 * time.Minute)
	w.show("site", "down", "silent/alertPending") // The time without Vigil does not count.
	w.advance(5 * time.Minute)
	w.site.serve(http.StatusBadGateway, "")
	w.run("site", "failed/source")
	w.show("site", "down", "posted")
	if opening := w.chat.posts()[0]; !hasAck(opening) || opening.Footer != "site" || len(opening.Mention) != 1 {
		t.Errorf("the opening post is %+v", opening)
	}
	w.show("site", "up", "silent/when")
	w.advance(time.Minute)
	w.show("site", "down", "silent/alertOpen")
	w.show("site", "up", "silent/when")
	w.advance(time.Minute)
	w.show("site", "up", "silent/when")
	w.wantPosts("It is down.")

	w.restartAfter(0)
	w.advance(time.Minute)
	w.show("site", "up", "silent/when")
	w.wantPosts("It is down.", "Back after 6m")
	opening, end := w.chat.posts()[0], w.chat.posts()[1]
	if hasAck(opening) || !strings.Contains(opening.Footer, "Over") || end.Thread == "" || len(end.Mention) > 0 || len(w.alerts()) > 0 {
		t.Errorf("at the end, the post is %+v, the reply %+v, and the alerts %v", opening, end, w.alerts())
	}
}

func TestRemindersCountFromDeliveryAndKeepToAPause(t *testing.T) {
	w := newWorld(t)
	w.alerting(`alert = { repeat = "30m", escalate = { after = "45m", to = "#oncall", mention = ["@here"] } }`)
	w.start()
	w.chat.fail(&fault.Error{Cause: message.Quote("Slack is down"), Retryable: true})
	w.show("site", "down", "pending/delivery")
	w.chat.fail(nil)
	wantAfter := func(wait time.Duration, posts int) {
		t.Helper()
		w.restartAfter(wait)
		if got := w.chat.posts(); len(got) != posts {
			t.Fatalf("there are %d posts, want %d: %+v", len(got), posts, got)
		}
	}
	wantAfter(time.Hour, 1)
	wantAfter(29*time.Minute, 1)
	wantAfter(time.Minute, 2)
	w.change(func(tx *store.Tx) { tx.Pause("site", store.Forever(), "") })
	wantAfter(3*time.Hour, 2)
	w.change(func(tx *store.Tx) { tx.Pause("site", time.Time{}, "") })
	wantAfter(0, 4)
	wantAfter(30*time.Minute, 5)

	escalations := func() []post.Part {
		return slices.DeleteFunc(w.chat.posts(), func(m post.Part) bool { return m.Channel != "#oncall" })
	}
	if got := escalations(); len(got) != 1 || !hasAck(got[0]) || !strings.Contains(got[0].Text, "It is down.") {
		t.Fatalf("the escalations are %+v", got)
	}
	w.show("site", "up", "silent/when")
	if hasAck(escalations()[0]) {
		t.Error("the escalation can still be acknowledged")
	}
	wantAfter(day, 7)
}

func TestAnAlertThatEndsWhileHeldArrivesAlreadyOver(t *testing.T) {
	w := newWorld(t)
	w.alerting(`delivery = { mention = ["@here"], quietHours = { start = "17:00", end = "08:00" } }`, `alert.resolved = "It is back."`)
	w.start()
	for range 2 {
		w.show("site", "down", "pending/quietHours")
		w.show("site", "up", "silent/when")
	}
	w.advance(15 * time.Hour)
	w.wantPosts("It is down.\n\nIt is back.", "It is down.\n\nIt is back.")
	if got := w.chat.posts()[0]; hasAck(got) || len(got.Mention) > 0 {
		t.Errorf("the post is %+v", got)
	}
}

func TestASilentPayloadOpensNoAlert(t *testing.T) {
	w := newWorld(t)
	w.job("site", `when = "true"`, asks, `[alert]`)
	w.answer("NO_REPLY")
	w.start()
	w.run("site", "silent/model")
	if got := w.alerts(); len(got) > 0 {
		t.Errorf("there are alerts: %+v", got)
	}
	w.answer("It is bad.")
	w.run("site", "posted")
	w.run("site", "silent/alertOpen")
	w.wantCalls(2)
}

func TestEachKeyHasItsOwnAlertUpToALimit(t *testing.T) {
	w := newWorld(t)
	w.job("hook", `webhook.tokenEnv = "HOOK"`, `when = "event.firing"`, `payload = { kind = "message", text = "{{ event.key }}" }`, `alert.key = "event.key"`)
	w.start()
	send := func(key int, firing bool) {
		_, err := w.engine.Hook(w.ctx, w.find("hook"), fmt.Sprintf(`{"key": %d, "firing": %t}`, key, firing), "")
		w.must(err)
	}
	for key := range 102 {
		send(key, true)
	}
	send(7, true)
	send(7, false)
	send(200, true)
	w.settle()
	w.wantNotices("100 alerts")
	if got := w.alerts(); len(got) != 100 || len(w.chat.posts()) != 102 || w.last("hook").Label() != "posted" {
		t.Errorf("there are %d alerts and %d posts", len(got), len(w.chat.posts()))
	}
}

func TestADeadMansSwitch(t *testing.T) {
	w := newWorld(t)
	w.job("backup", hourly, `webhook.tokenEnv = "HOOK"`, `when = 'job.sinceLastEvent > duration("25h")'`, says, `alert.resolved = "It came."`)
	w.start()
	report := func() {
		_, err := w.engine.Hook(w.ctx, w.find("backup"), "done", "")
		w.must(err)
		w.settle()
	}
	w.steps(2, 12*time.Hour)
	report()
	w.steps(2, 12*time.Hour)
	w.wantPosts()
	w.restartAfter(2 * time.Hour)
	w.wantPosts()
	w.wantIn(strings.Join(w.chat.notices(), "\n"), "not running for 2 hours")
	w.advance(2 * time.Hour)
	report()
	w.wantPosts("hello", "It came.")
}

func TestADeadMansSwitchCountsFromWhenItIsSwitchedOn(t *testing.T) {
	const late = `when = 'job.sinceLastEvent > duration("25h")'`
	w := newWorld(t)
	w.job("backup", "enabled = false", hourly, late, says, `alert.resolved = "It came."`)
	w.start()
	w.advance(72 * time.Hour)
	w.job("backup", hourly, late, says, `alert.resolved = "It came."`)
	w.restartAfter(time.Minute)
	w.steps(2, 12*time.Hour)
	w.wantPosts()
	w.advance(2 * time.Hour)
	w.wantPosts("hello")
}

func TestTrackedNumbersAreSeenAndDrawn(t *testing.T) {
	w := newWorld(t, `retention = "1d"`)
	w.job("price", reads, says, `track.price = "site.text"`, `delivery.chart = "price"`,
		`when = "len(series.price) >= 2 && float(site.text) > 2 * mean(map(series.price, .value))"`)
	w.start()
	for _, price := range []string{"1000", "10", "11"} {
		w.advance(10 * time.Hour)
		w.show("price", price, "silent/when")
	}
	w.advance(10 * time.Hour)
	tried, err := w.engine.Try(w.ctx, w.find("price"), jobs.TryOptions{})
	w.must(err)
	if tried.Track["price"] != 11 || len(tried.Chart.Points) != 3 {
		t.Errorf("a trial tracks %v, and draws %v", tried.Track, tried.Chart)
	}
	w.show("price", "30", "posted")
	var drawn []float64
	for _, point := range w.chat.posts()[0].Chart.Points {
		drawn = append(drawn, point.Value)
	}
	if !slices.Equal(drawn, []float64{10, 11, 30}) {
		t.Errorf("the chart has %v", drawn)
	}
	w.show("price", "sold out", "failed/condition")
	w.wantIn(w.last("price").Detail.String(), "track.price", "sold out", "not a number")
}

func TestPreferencesReachOnlyTheJobsThatTheyAreFor(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks, `memory = true`)
	w.job("other", asks, `memory = true`)
	w.job("team", asks, `delivery.to = "#general"`)
	w.answer("NO_REPLY")
	w.start()
	w.change(func(tx *store.Tx) {
		for i := range 60 {
			tx.AddNote(store.Note{Owner: owner, Kind: store.Unwanted, Job: "news", Text: fmt.Sprintf("hat %d. %s", i, strings.Repeat("word ", 50)), CreatedAt: w.now()})
		}
		tx.AddNote(store.Note{Owner: owner, Kind: store.Preference, Job: "news", Text: "Anything new on coins bores me.", CreatedAt: w.now()})
		tx.AddNote(store.Note{Owner: owner, Kind: store.Preference, Text: "Be brief.", CreatedAt: w.now()})
	})
	promptOf := func(job string) llmtest.Call {
		w.run(job, "silent/model")
		return w.lastCall()
	}
	news, other, team := promptOf("news"), promptOf("other"), promptOf("team")
	w.wantIn(news.Prompt(), "coins", "Be brief.", "hat 59.")
	w.wantIn(other.Prompt(), "Be brief.")
	w.wantNotIn(other.Prompt(), "coins", "hat 59")
	w.wantNotIn(team.Prompt(), "Be brief.")
	if added := news.Tokens - team.Tokens; added > 400 {
		t.Errorf("preferences add %d tokens", added)
	}
}

func TestAnEventEndsItsAlertEvenInAPause(t *testing.T) {
	w := newWorld(t)
	w.job("hook", `webhook.tokenEnv = "HOOK"`, `when = "event.firing"`, `payload = { kind = "message", text = "{{ event.key }}" }`,
		`alert = { key = "event.key", resolved = "Over.", repeat = "30m" }`)
	w.start()
	send := func(key string, firing bool, want string) {
		t.Helper()
		w.hook("hook", fmt.Sprintf(`{"key": %q, "firing": %t}`, key, firing))
		w.settle()
		if got := w.last("hook").Label(); got != want {
			t.Fatalf("the run for %s is %s, want %s", key, got, want)
		}
	}
	send("db", true, "posted")
	w.must(w.engine.Holds().Pause(w.ctx, "", w.now().Add(time.Hour), "hook"))
	send("web", true, "skipped/paused")
	send("db", false, "silent/when")
	send("db", true, "skipped/paused")
	w.advance(2 * time.Hour)
	send("db", true, "posted")
	w.wantPosts("db", "Over.", "db")
}

func TestASourceThatCannotBeReadEndsNoAlert(t *testing.T) {
	w := newWorld(t)
	w.job("site", `when = "site.text == 'down'"`, strings.Replace(reads, " }", `, onError = "warn" }`, 1), says, `alert.clearAfter = "2m"`)
	w.start()
	w.show("site", "down", "posted")
	w.site.serve(http.StatusBadGateway, "")
	for range 2 {
		w.wantIn(w.run("site", "silent/when").Detail.String(), "could not be read", "502")
		w.advance(5 * time.Minute)
	}
	w.show("site", "up", "silent/when")
	w.wantIn(w.last("site").Detail.String(), "the alert ends if")
	w.advance(2 * time.Minute)
	w.show("site", "up", "silent/when")
	w.wantIn(w.last("site").Detail.String(), "that ends the alert")
	if got := w.alerts(); len(got) > 0 {
		t.Errorf("there are alerts: %+v", got)
	}
}

func TestAPreferenceForAManifestReachesAllItsJobs(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks, `each = { east.n = "1", west.n = "2" }`)
	w.start()
	w.replies(llmtest.Use("remember", map[string]string{"kind": "preference", "job": "news", "text": "No hats."}), llmtest.Say("Noted."))
	w.must(w.engine.Conversations().Hear(w.ctx, store.Turn{Session: store.MainSession(owner), Speaker: owner, Direct: true, Channel: owner, TS: "1.1", Text: "Less of this."}))
	w.settle()
	w.answer("NO_REPLY")
	for _, job := range []string{"news/east", "news/west"} {
		w.run(job, "silent/model")
		w.wantIn(w.lastCall().Prompt(), "No hats.")
	}
}

func TestLookTellsOfAPageLeftUnread(t *testing.T) {
	paged := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Link", `</?page=2>; rel="next"`)
		_, _ = w.Write([]byte("[1]"))
	}))
	defer paged.Close()
	w := newWorld(t)
	w.job("list", fmt.Sprintf(`sources.s = { kind = "http", url = %q }`, paged.URL), says)
	w.start()
	w.replies(llmtest.Use("look", map[string]string{"job": "list"}), llmtest.Say("One so far."))
	w.must(w.engine.Conversations().Hear(w.ctx, store.Turn{Session: store.MainSession(owner), Speaker: owner, Direct: true, Channel: owner, TS: "1.1", Text: "How many?"}))
	w.settle()
	w.wantIn(w.lastCall().Prompt(), "more pages")
}

func TestADigestGetsOnlyWhatWouldHaveBeenPosted(t *testing.T) {
	w := newWorld(t)
	w.job("keyed", says, `delivery = { mode = "none", dedupeKey = "result.text" }`)
	w.job("resting", says, `delivery = { mode = "none", cooldown = "1h" }`)
	w.job("unread", says, `delivery = { mode = "none", cooldown = "1h" }`)
	w.job("digest", `sources.r = { kind = "results", jobs = ["keyed", "resting"] }`, `payload = { kind = "message", text = "{{ map(r.new, .job) }}" }`)
	w.start()
	for _, each := range [][2]string{{"keyed", "silent/duplicate"}, {"resting", "silent/cooldown"}, {"unread", "silent/noDelivery"}} {
		w.run(each[0], "silent/noDelivery")
		w.run(each[0], each[1])
	}
	w.run("digest", "posted")
	w.wantPosts("keyed, resting")
}
