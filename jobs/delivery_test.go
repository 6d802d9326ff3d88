package jobs_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const repeats = `payload = { kind = "message", text = "{{ site.text }}" }`

// show has the site say text, and runs the job that repeats it.
func (w *world) show(id, text, want string) {
	w.t.Helper()
	w.site.serve(http.StatusOK, text)
	w.run(id, want)
}

func TestAPostGoesWhereItsJobSays(t *testing.T) {
	w := newWorld(t)
	w.job("plain", says)
	w.job("aimed", says, `delivery = { to = "#markets", thread = "1700000000.000100", mention = ["@here", "U0MEMBER00"] }`)
	w.start()
	w.run("plain", "posted")
	w.run("aimed", "posted")
	posts := w.chat.posts()
	if p := posts[0]; p.Channel != owner || p.Thread != "" || len(p.Mention) > 0 {
		t.Errorf("the default is %+v", p)
	}
	if p := posts[1]; p.Channel != "#markets" || p.Thread != "1700000000.000100" || !slices.Equal(p.Mention, []string{"@here", "U0MEMBER00"}) {
		t.Errorf("the aimed post is %+v", p)
	}
}

func TestADedupeKeyIsNotPostedAgain(t *testing.T) {
	w := newWorld(t)
	w.job("cooling", reads, repeats, `delivery = { dedupeKey = "site.text", cooldown = "6h" }`)
	w.job("never", reads, repeats, `delivery.dedupeKey = "result.text"`)
	w.start()
	for _, id := range []string{"cooling", "never"} {
		w.show(id, "a", "posted")
		w.show(id, "b", "posted")
	}
	w.restartAfter(6*time.Hour - time.Second)
	w.show("cooling", "a", "silent/duplicate")
	w.advance(time.Second)
	w.show("cooling", "a", "posted")
	w.advance(400 * day)
	w.show("never", "a", "silent/duplicate")
	w.show("never", "c", "posted")
}

func TestHeldPostsArriveAsOneAndUrgentOnesAtOnce(t *testing.T) {
	w := newWorld(t)
	w.job("mail", reads, repeats, `delivery = { quietHours = { start = "23:00", end = "08:00" }, urgentWhen = "result.text == 'fire'" }`)
	w.start()
	w.show("mail", "evening", "posted")
	w.advance(6 * time.Hour)
	w.show("mail", "first", "pending/quietHours")
	w.restartAfter(3 * time.Hour)
	w.show("mail", "fire", "posted")
	w.show("mail", "second", "pending/quietHours")
	w.advance(6*time.Hour - time.Second)
	w.wantPosts("evening", "fire")
	w.advance(time.Second)
	w.wantPosts("evening", "fire", "first\n\nsecond")
	w.wantRecords("mail", "posted", "posted", "posted", "posted")
}

func TestAClockSetBackToBeforeTheQuietHoursReleasesNoPost(t *testing.T) {
	w := newWorld(t)
	w.job("mail", says, `delivery.quietHours = { start = "23:00", end = "08:00" }`)
	w.start()
	w.advance(6 * time.Hour)
	w.run("mail", "pending/quietHours")
	w.restartAfter(-time.Hour)
	w.wantPosts()
	w.advance(10 * time.Hour)
	w.wantPosts("hello")
}

func TestAHeldPostKeepsBackNoUrgentOne(t *testing.T) {
	const rules = `delivery = { quietHours = { start = "17:00", end = "08:00" }, urgentWhen = "result.text == 'fire'", `
	w := newWorld(t)
	w.job("resting", reads, repeats, rules+`cooldown = "6h" }`)
	w.job("keyed", reads, repeats, rules+`dedupeKey = "1" }`)
	w.start()
	w.advance(6 * time.Hour)
	w.show("resting", "smoke", "pending/quietHours")
	w.show("resting", "fire", "posted")
	w.show("resting", "fire", "silent/cooldown")
	w.show("keyed", "smoke", "pending/quietHours")
	w.show("keyed", "smoke", "silent/duplicate")
	w.show("keyed", "fire", "posted")
	w.show("keyed", "fire", "silent/duplicate")
}

func TestACooldownHoldsWhileAPostIsHeld(t *testing.T) {
	const rules = `delivery = { quietHours = { start = "17:00", end = "08:00" }, cooldown = "6h", urgentWhen = `
	w := newWorld(t)
	w.job("blind", asks, rules+`"hour == 3" }`)
	w.job("judging", lists, `when = "len(site.new) > 0"`, `payload = { kind = "message", text = "{{ site.new[0].id }}" }`, rules+`"result.text == 'fire'" }`)
	w.answer("drip")
	w.start()
	w.run("blind", "pending/quietHours")
	w.run("blind", "silent/cooldown")
	w.wantCalls(1)
	w.show("judging", `[{"id": "smoke"}]`, "pending/quietHours")
	w.show("judging", `[{"id": "ash"}]`, "silent/cooldown")
	w.advance(15 * time.Hour)
	w.run("judging", "posted")
	w.wantPosts("drip", "smoke", "ash")
}

func TestAHoleInATextIsNamed(t *testing.T) {
	w := newWorld(t)
	w.job("signups", reads, `payload = { kind = "message", text = "signups {{ site.json.cuont }}" }`)
	w.start()
	w.show("signups", `{"count": 3}`, "posted")
	w.wantIn(w.last("signups").Detail.String(), "site.json.cuont", "count")
}

func TestPostsWaitOutAnOutageInOrderAndAreNotPaidForAgain(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks)
	w.start()
	w.chat.fail(&fault.Error{Cause: message.Quote("Slack is down"), Retryable: true})
	for _, text := range []string{"first", "second"} {
		w.answer(text)
		w.run("news", "pending/delivery")
	}
	w.steps(60, time.Second)
	if tries := w.chat.tries(); tries < 3 || tries > 8 {
		t.Errorf("%d tries in the first minute, want waits that start at a few seconds and grow", tries)
	}
	w.restartAfter(3 * day)
	w.chat.fail(nil)
	w.advance(10 * time.Minute)
	w.wantPosts("first", "second")
	w.wantRecords("news", "posted", "posted")
	w.wantCalls(2)
	w.wantNotices()
}

func TestARateLimitIsHonoured(t *testing.T) {
	w := newWorld(t)
	w.job("news", says)
	w.start()
	w.chat.fail(&fault.Error{Cause: message.Quote("rate limited"), Retryable: true, RetryAfter: 90 * time.Second})
	w.run("news", "pending/delivery")
	w.chat.fail(nil)
	w.advance(89 * time.Second)
	w.wantPosts()
	w.advance(time.Second)
	w.wantPosts("hello")
}

func TestAPostWhoseAnswerWasLostIsNotRepeated(t *testing.T) {
	w := newWorld(t)
	w.job("news", says)
	w.start()
	w.chat.fail(&fault.Error{Cause: message.Quote("the connection broke"), Retryable: true, Ambiguous: true})
	w.run("news", "pending/delivery")
	w.chat.fail(nil)
	w.restartAfter(time.Minute)
	w.wantRecords("news", "posted")
	w.wantPosts("hello")
}

func TestAnUndeliverablePostGoesToTheOwnerWithTheCure(t *testing.T) {
	w := newWorld(t)
	w.job("news", says, `delivery.to = "#gone"`)
	w.start()
	w.run("news", "failed/delivery")
	w.advance(time.Hour)
	w.wantNotices("hello")
	w.wantIn(w.chat.notices()[0], "news", "create it")
}

func TestAWebhookIsSentJSONWithAnIdempotencyKey(t *testing.T) {
	w := newWorld(t)
	w.job("news", asks, scored, `delivery = { mode = "webhook", to = "SITE/in" }`)
	w.replies(report("It rains.", true, 7))
	w.site.serve(http.StatusServiceUnavailable, "")
	w.start()
	w.run("news", "pending/delivery")
	w.site.serve(http.StatusOK, "")
	w.restartAfter(time.Minute)
	w.run("news", "posted")
	w.wantRecords("news", "posted", "posted")
	w.wantPosts()

	var keys []string
	for _, v := range w.site.visits() {
		var body struct {
			Job, Text string
			Result    struct{ Score float64 }
		}
		w.must(json.Unmarshal([]byte(v.body), &body))
		if body.Job != "news" || body.Text != "It rains." || body.Result.Score != 7 || v.header.Get("Content-Type") != "application/json" {
			t.Errorf("the webhook was sent %+v", v)
		}
		keys = append(keys, v.header.Get("Idempotency-Key"))
	}
	if len(keys) != 3 || keys[0] == "" || keys[0] != keys[1] || keys[1] == keys[2] {
		t.Errorf("the keys are %q, want one for both tries of the first post, and another", keys)
	}

	w.site.serve(http.StatusGone, "")
	w.run("news", "failed/delivery")
	w.wantNotices("It rains.")
}
