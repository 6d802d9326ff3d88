package jobs_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/post"
)

func TestAPassingFaultIsTriedAgainFiveTimesWithGrowingWaits(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.every = "1d"`, reads, says)
	w.site.serve(http.StatusServiceUnavailable, "")
	w.start()
	var waits []time.Duration
	for tried := w.now(); w.last("news").Label() == "pending/retry" && len(waits) < 10; {
		w.wantNotices()
		w.advance(max(time.Second, w.now().Sub(tried)/4))
		if len(w.site.visits()) > len(waits)+1 {
			waits, tried = append(waits, w.now().Sub(tried)), w.now()
		}
	}
	if len(waits) != 5 || waits[0] < 2*time.Second || waits[0] > 10*time.Second {
		t.Fatalf("the waits are %v", waits)
	}
	for i := range 4 {
		if waits[i+1] <= waits[i] {
			t.Errorf("the waits do not grow: %v", waits)
		}
	}
	w.wantRecords("news", "failed/source")
	w.wantNotices("503")
}

func TestARetryThatWorksLeavesOneRecordAndNoNotice(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.every = "1h"`, asks)
	w.replies(llmtest.Reply{Drop: true}, llmtest.Reply{Status: http.StatusTooManyRequests, RetryAfter: 2 * time.Minute}, llmtest.Say("It rains."))
	w.start()
	w.restartAfter(10 * time.Second)
	w.advance(119 * time.Second)
	w.wantCalls(2)
	w.advance(time.Second)
	w.wantRecords("news", "posted")
	w.wantPosts("It rains.")
	w.wantNotices()
}

func TestRetriesEndAtTheNextSlot(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.every = "20s"`, reads, says)
	w.site.serve(http.StatusBadGateway, "")
	w.start()
	w.steps(19, time.Second)
	w.wantRecords("news", "failed/source")
	w.site.serve(http.StatusOK, "")
	w.advance(time.Second)
	w.wantRecords("news", "failed/source", "posted")
}

func TestWhatIsNotTriedAgain(t *testing.T) {
	w := newWorld(t)
	w.job("permanent", `schedule.every = "1d"`, reads, says)
	w.job("effect", `schedule.every = "1d"`, `payload = { kind = "agentTurn", message = "Go.", tools = ["shell"] }`)
	w.site.serve(http.StatusNotFound, "")
	w.replies(llmtest.Use("shell", map[string]string{"command": "true"}), llmtest.Fail(http.StatusServiceUnavailable))
	w.start()
	w.advance(time.Hour)
	w.wantRecords("permanent", "failed/source")
	w.wantRecords("effect", "failed/model")
	w.wantCalls(2)
}

func TestTheOwnerHearsOnceOfAFailureAndOnceOfRecovery(t *testing.T) {
	for every, unheard := range map[time.Duration]int{time.Hour: 0, 59 * time.Minute: 1} {
		t.Run(every.String(), func(t *testing.T) {
			w := newWorld(t)
			w.job("news", fmt.Sprintf(`schedule.every = "%.0fm"`, every.Minutes()), `when = "site.changed"`, reads, says)
			w.start()
			w.site.serve(http.StatusNotFound, "")
			w.steps(unheard, every)
			w.wantNotices()
			w.advance(every)
			w.wantNotices("404")
			w.restartAfter(every)
			w.steps(8, every)
			w.wantNotices("404")

			w.site.serve(http.StatusOK, "all is well")
			w.steps(2, every)
			w.wantNotices("404", "recovered")
			w.site.serve(http.StatusForbidden, "")
			w.steps(2, every)
			w.wantNotices("404", "recovered", "403")
		})
	}
}

func TestAFrequentJobsLoneFailuresAreNotTold(t *testing.T) {
	w := newWorld(t)
	w.job("news", `schedule.every = "5m"`, reads, says)
	w.start()
	for _, status := range []int{404, 200, 404, 200} {
		w.site.serve(status, "all is well")
		w.advance(5 * time.Minute)
	}
	w.wantRecords("news", "posted", "failed/source", "posted", "failed/source", "posted")
	w.wantNotices()
}

func TestFailuresWithOneCauseMakeOneNotice(t *testing.T) {
	for name, c := range map[string]struct{ source, cause string }{
		"a refused key":   {"", "401"},
		"a missing page":  {reads, "404"},
		"an unset secret": {`sources.site = { kind = "http", url = "SITE/?key=${UNSET_KEY}" }`, "UNSET_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for _, id := range []string{"a", "b", "c"} {
				w.job(id, `schedule.every = "1h"`, c.source, asks)
			}
			w.replies(llmtest.Fail(http.StatusUnauthorized))
			w.site.serve(http.StatusNotFound, "")
			w.start()
			w.steps(8, time.Hour)
			w.wantNotices(c.cause)

			w.answer("NO_REPLY")
			w.site.serve(http.StatusOK, "")
			w.write(".env", "UNSET_KEY=now-it-is-set\n")
			w.reload()
			w.steps(2, time.Hour)
			w.wantNotices(c.cause, "recovered")
		})
	}
}

func TestFailuresWithDifferentCausesAreEachTold(t *testing.T) {
	w := newWorld(t)
	w.job("first", `sources.site = { kind = "http", url = "SITE/a" }`, says)
	w.job("second", `sources.site = { kind = "http", url = "SITE/b" }`, says)
	w.job("third", `payload = { kind = "command", run = "exit 1" }`)
	w.job("fourth", `payload = { kind = "command", run = "false" }`)
	w.site.serve(http.StatusNotFound, "")
	w.start()
	w.run("first", "failed/source")
	w.run("second", "failed/source")
	w.run("third", "failed/command")
	w.run("fourth", "failed/command")
	w.wantNotices("first", "second", "third", "fourth")
}

func TestAJobThatFailsOnAfterItsCompanionsRecoverIsTold(t *testing.T) {
	w := newWorld(t)
	w.job("first", asks)
	w.job("second", asks)
	w.replies(llmtest.Fail(http.StatusServiceUnavailable), llmtest.Fail(http.StatusServiceUnavailable), llmtest.Say("NO_REPLY"), llmtest.Fail(http.StatusServiceUnavailable))
	w.start()
	w.run("first", "failed/model")
	w.run("second", "failed/model")
	w.run("first", "silent/model")
	w.run("second", "failed/model")
	w.run("second", "failed/model")
	w.wantNotices("first", "recovered", "second")
}

func TestARunThatStopsBeforeTheModelIsNoRecovery(t *testing.T) {
	w := newWorld(t)
	w.job("news", `when = "site.text == 'go'"`, reads, asks)
	w.replies(llmtest.Fail(http.StatusUnauthorized))
	w.site.serve(http.StatusOK, "go")
	w.start()
	w.run("news", "failed/model")
	w.site.serve(http.StatusOK, "stay")
	w.run("news", "silent/when")
	w.wantNotices("401")
}

func TestOnlyTheListedFallbacksAreTried(t *testing.T) {
	w := newWorld(t, `models.first = { id = "fake/first", fallbacks = ["second", "cheap"] }`, `models.second = { id = "fake/second" }`)
	w.job("covered", `model = "first"`, asks)
	w.job("alone", `model = "second"`, asks)
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		if c.Model == "first" || c.Model == "second" {
			return llmtest.Fail(http.StatusInternalServerError)
		}
		return llmtest.Say("It rains.")
	})
	w.start()
	if got := w.run("covered", "posted"); got.Model != "fake/small" {
		t.Errorf("the record names %q", got.Model)
	}
	w.wantCalls(3)
	w.run("alone", "failed/model")
	w.wantCalls(4)
}

func TestABrokenFileKeepsItsLastGoodVersionAndIsToldOnce(t *testing.T) {
	w := newWorld(t)
	const every, told = `schedule.every = "1h"`, `manifests/news.toml:2: unknown key "wehn": did you mean "when"?`
	w.job("news", every, says)
	w.start()
	w.job("news", every, `wehn = "true"`, `payload = { kind = "message", text = "edited" }`)
	w.reload()
	w.advance(time.Hour)
	w.job("other", says)
	w.restartAfter(time.Hour)
	w.wantPosts("hello", "hello", "hello")
	w.wantNotices(told)
	w.run("other", "posted")

	w.write("manifests/news.toml", "")
	w.restartAfter(time.Hour)
	w.job("news", every, `payload = { kind = "message", text = "mended" }`)
	w.reload()
	w.advance(time.Hour)
	w.wantPosts("hello", "hello", "hello", "hello", "hello", "mended")
	w.wantNotices(told, "manifests/news.toml")
}

func TestBrokenSettingsKeepTheirLastGoodVersion(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks)
	w.start()
	w.write("manifests/settings.toml", "owners = [\n")
	w.restartAfter(time.Minute)
	w.run("news", "silent/model")
	w.wantNotices("manifests/settings.toml:")
}

func TestARefusedKeyCanBeSetFromItsNotice(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks)
	w.replies(llmtest.Fail(http.StatusUnauthorized))
	w.start()
	w.run("news", "failed/model")
	want := []post.Button{{Action: post.Secret, Label: "Set the secret", Value: "FAKE_KEY"}}
	if got := w.chat.all()[0].Buttons; !slices.Equal(got, want) {
		t.Errorf("the notice has the buttons %v", got)
	}
}

func TestABeatThatRunsOnlyForAnEventHasNotRecovered(t *testing.T) {
	w := newWorld(t)
	w.job("beat", `schedule.cron = "0 0 1 1 *"`, reads, `payload.kind = "heartbeat"`)
	w.job("later", `wakeMode = "next-heartbeat"`, `payload = { kind = "systemEvent", text = "Water the plants." }`)
	w.site.serve(http.StatusNotFound, "")
	w.answer("Water them.")
	w.start()
	w.run("beat", "failed/source")
	w.run("later", "pending/heartbeat")
	w.run("beat", "posted")
	w.run("beat", "failed/source")
	w.wantNotices("failed")
}

func TestAJobThatWasGoneForLongInheritsNoKeys(t *testing.T) {
	w := newWorld(t)
	w.job("news", says, `delivery.dedupeKey = "1"`)
	w.start()
	w.run("news", "posted")
	w.remove("news")
	w.reload()
	w.advance(31 * day)
	w.job("news", says, `delivery.dedupeKey = "1"`)
	w.reload()
	w.run("news", "posted")
}
