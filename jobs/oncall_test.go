package jobs_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
)

const onHosts = `sources.site = { kind = "http", url = "SITE" }
when = "item.down"
payload = { kind = "message", text = "{{ item.name }} is down." }
alert.each = "site.json"
alert.key = "item.name"`

// hosts is an answer in which the first so many are down.
func hosts(total, down int) string {
	var all []string
	for n := range total {
		all = append(all, fmt.Sprintf(`{"name": "web%d", "down": %t}`, n, n < down))
	}
	return "[" + strings.Join(all, ",") + "]"
}

func TestFiveHundredTargetsAreOnePostAndOnePing(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", onHosts, `alert.group = "5m"`, `alert.repeat = "1h"`, `delivery.mention = ["@here"]`)
	w.start()
	w.show("fleet", hosts(500, 500), "posted")
	w.advance(time.Minute)
	posts := w.chat.posts()
	if len(posts) != 1 || len(posts[0].Text) > 4000 {
		t.Fatalf("there are %d posts, and the first has %d bytes", len(posts), len(posts[0].Text))
	}
	w.wantIn(posts[0].Text, "500 of 500", "web0 is down.", "more")
	w.advance(time.Hour)
	assert.Equal(t, "messages after an hour", len(w.chat.posts()), 2)
	w.show("fleet", hosts(500, 0), "silent/when")
	w.advance(time.Minute)
	posts = w.chat.posts()
	assert.Equal(t, "messages after the end", len(posts), 3)
	w.wantIn(posts[0].Footer+posts[2].Text, "Over", "All 500 are over")
	w.show("fleet", hosts(1001, 0), "failed/condition")
}

func TestAnItemsAlertEndsWhenItGoesButNotWhenItsSourceFails(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", strings.Replace(onHosts, `"SITE"`, `"SITE", onError = "warn"`, 1))
	w.start()
	w.show("fleet", hosts(3, 2), "posted")
	w.wantPosts("web0 is down.", "web1 is down.")
	w.site.serve(http.StatusBadGateway, "")
	w.run("fleet", "silent/when")
	assert.Equal(t, "alerts after a failed look", len(w.alerts()), 2)
	w.show("fleet", hosts(1, 1), "silent/alertOpen")
	assert.Equal(t, "alerts after one has gone", len(w.alerts()), 1)
}

func TestALineThatAnEventAddsAsksForANewAcknowledgement(t *testing.T) {
	w := newWorld(t)
	w.job("am", `webhook.tokenEnv = "HOOK"`, `when = "len(event) > 0"`, `alert.clearAfter = "2m"`, `payload = { kind = "message", text = '{{ join(event, "\n") }}' }`)
	w.start()
	w.send("am", `["web is down"]`)
	_, err := w.engine.Acknowledge(w.ctx, "Ada", (*store.Reader).Alerts)
	w.must(err)
	w.send("am", `["web is down"]`)
	w.wantPosts("web is down")
	w.send("am", `["web is down", "db is down"]`)
	w.wantPosts("web is down\ndb is down", "db is down")
	if !hasAck(w.chat.posts()[0]) || w.alerts()[0].State != store.AlertFiring {
		t.Errorf("the alert is left as %+v", w.alerts())
	}
	w.send("am", `[]`)
	w.restartAfter(0)
	assert.Equal(t, "alerts before clearAfter", len(w.alerts()), 1)
	w.advance(2 * time.Minute)
	assert.Equal(t, "alerts after it", len(w.alerts()), 0)
}

func TestWhatStillFiresAtTheEndOfAMuteIsPostedThen(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", onHosts)
	w.job("report", says)
	w.start()
	until := w.now().Add(time.Hour)
	w.must(w.engine.Holds().Mute(w.ctx, store.Mute{Job: "fleet", From: w.now(), Until: until}, store.Mute{Job: "report", From: w.now(), Until: until}))
	w.show("fleet", hosts(2, 2), "silent/muted")
	w.run("report", "pending/muted")
	w.site.serve(http.StatusOK, hosts(2, 1))
	w.restartAfter(time.Minute)
	w.wantPosts()
	w.advance(59 * time.Minute)
	var texts []string
	for _, m := range w.chat.posts() {
		texts = append(texts, m.Text)
	}
	assert.Equal(t, "posts", slices.Sorted(slices.Values(texts)), []string{"hello", "web0 is down."})
}

func TestAnItemThatCannotBeJudgedStopsNoOther(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", strings.Replace(onHosts, "item.down", "item.load * 2 > 10", 1))
	w.start()
	w.show("fleet", `[{"name": "a", "load": 9}, {"name": "b", "load": 1}]`, "posted")
	w.show("fleet", `[{"name": "a", "load": {}}, {"load": 9}, {"name": "b", "load": 9}]`, "posted")
	w.wantPosts("a is down.", "b is down.")
	assert.Equal(t, "open alerts", len(w.alerts()), 2)
	assert.Contains(t, strings.Join(w.chat.notices(), "\n"), "The item `a` was passed over (2 in all)", "The item `#2`")
	w.show("fleet", `[{"name": "a", "load": {}}]`, "failed/condition")
}

func TestAnEventWaitsWhileThereIsNoNetwork(t *testing.T) {
	w := newWorld(t)
	w.job("site", `webhook.tokenEnv = "HOOK"`, `sources.site = { kind = "http", url = "SITE" }`, `when = "!site.ok"`, says, `alert.repeat = "1h"`)
	w.start()
	w.site.Close()
	w.chat.fail(&fault.Error{Cause: message.Quote("no network"), Retryable: true})
	w.send("site", "deployed")
	assert.Equal(t, "alerts with no network", len(w.alerts()), 0)
	w.chat.fail(nil)
	w.advance(time.Minute)
	w.wantRecords("site", "posted")
}

func TestALookWithNoNetworkChangesNoAlert(t *testing.T) {
	w := newWorld(t)
	w.job("site", `sources.site = { kind = "http", url = "SITE" }`, `when = "!site.ok"`, says, `alert.repeat = "1h"`)
	w.start()
	w.run("site", "silent/when")
	w.site.Close()
	w.chat.fail(&fault.Error{Cause: message.Quote("no network"), Retryable: true})
	w.run("site", "skipped/offline")
	w.advance(time.Hour)
	w.chat.fail(nil)
	w.run("site", "posted")
	w.wantNotices("no network for 1 hour")
}

func TestAButtonStartsItsJobOnce(t *testing.T) {
	const member = "U0MEMBER00"
	w := newWorld(t, `members = ["`+member+`"]`)
	w.job("restart", `payload = { kind = "message", text = "Restarted for {{ event.user }}." }`)
	w.alerting(`alert.repeat = "1h"`, `actions.restart = { label = "Restart", job = "restart" }`)
	w.start()
	w.show("site", "down", "posted")
	press := func(user string) bool {
		_, err := w.engine.Buttons().Press(w.ctx, jobs.Press{User: user, Name: "Ada", Token: w.chat.posts()[0].Buttons[0].Value, Action: "restart"})
		w.restartAfter(0)
		return err == nil
	}
	assert.Equal(t, "presses taken", []bool{press(member), press(owner), press(owner)}, []bool{false, true, false})
	w.wantPosts("It is down.", "Restarted for "+owner+".")
	posts := w.chat.posts()
	w.wantIn(posts[0].Footer, "Ada pressed Restart")
	assert.Equal(t, "the result's thread", posts[1].Thread, "1")
}

func TestQuietHoldsPostsAndRemindersAndSendsThemAsOne(t *testing.T) {
	w := newWorld(t)
	for id, more := range map[string]string{"a": "", "b": "", "fire": `delivery.urgentWhen = "true"`, "team": `delivery.to = "#team"`} {
		w.job(id, `payload = { kind = "message", text = "from `+id+`" }`, more)
	}
	w.start()
	w.must(w.engine.Holds().Quiet(w.ctx, owner, w.now().Add(2*time.Hour)))
	w.change(func(tx *store.Tx) {
		tx.AddNote(store.Note{Owner: owner, Kind: store.Reminder, Text: "Call the vet", CreatedAt: w.now(), Expires: w.now().Add(time.Minute)})
	})
	w.run("a", "pending/quietHours")
	w.run("b", "pending/quietHours")
	w.run("fire", "posted")
	w.run("team", "posted")
	_, err := w.engine.Holds().Discard(w.ctx, "b")
	w.must(err)
	w.restartAfter(time.Hour)
	assert.Equal(t, "messages during the quiet", len(w.chat.all()), 2)
	w.advance(time.Hour)
	all := w.chat.all()
	assert.Equal(t, "messages after it", len(all), 3)
	w.wantIn(all[2].Text, "from a", "Call the vet")
	w.wantNotIn(all[2].Text, "from b")
	w.wantRecords("a", "posted")
	w.wantRecords("b", "skipped/discarded")
}

func TestAQuietThatEndsWhileAJobsFileIsAwayLeavesItsQuietHours(t *testing.T) {
	w := newWorld(t)
	w.job("mail", says, `delivery.quietHours = { start = "23:00", end = "08:00" }`)
	w.start()
	w.advance(6 * time.Hour)
	w.must(w.engine.Holds().Quiet(w.ctx, owner, w.now().Add(time.Hour)))
	w.run("mail", "pending/quietHours")
	w.remove("mail")
	w.reload()
	w.must(w.engine.Holds().Quiet(w.ctx, owner, time.Time{}))
	w.advance(2 * time.Hour)
	w.wantPosts()
	w.advance(8 * time.Hour)
	w.wantPosts("hello")
}

func TestAnEventWaitsForADayAndHoldsItsPlace(t *testing.T) {
	w := newWorld(t)
	w.job("hook", `webhook.tokenEnv = "HOOK"`, asks)
	w.replies(llmtest.Reply{Status: http.StatusPaymentRequired})
	w.start()
	w.send("hook", "first")
	w.steps(2, 10*time.Hour)
	w.send("hook", "second")
	w.send("hook", "third")
	w.advance(5 * time.Hour)
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		return llmtest.Say(regexp.MustCompile(`second|third`).FindString(c.Last()))
	})
	w.advance(time.Hour)
	w.wantRecords("hook", "failed/model", "posted", "posted")
	w.wantPosts("second", "third")
	assert.Equal(t, "notices of the failure, the event given up and the recovery", len(w.chat.notices()), 3)
}

const onLines = `webhook.tokenEnv = "HOOK"
when = "len(event) > 0"
payload = { kind = "message", text = '{{ join(event, "\n") }}' }
alert.clearAfter = "2m"`

func TestAnAlertsUnsentPostKeepsWhatEachEventSaid(t *testing.T) {
	w := newWorld(t)
	w.job("am", onLines, `delivery.quietHours = { start = "00:00", end = "23:59" }`)
	w.start()
	w.send("am", `["web is down"]`)
	w.send("am", `["db is down"]`)
	w.send("am", `["db is down"]`)
	w.advance(24 * time.Hour)
	w.wantPosts("web is down\ndb is down")
}

func TestALineThatIsAddedInAMuteIsPostedAtItsEnd(t *testing.T) {
	w := newWorld(t)
	w.job("am", onLines)
	w.start()
	w.send("am", `["web is down"]`)
	w.must(w.engine.Holds().Mute(w.ctx, store.Mute{Job: "am", From: w.now(), Until: w.now().Add(time.Hour)}))
	w.send("am", `["db is down"]`)
	assert.Equal(t, "messages in the mute", len(w.chat.posts()), 1)
	w.advance(time.Hour)
	if !slices.ContainsFunc(w.chat.posts()[1:], func(m post.Part) bool { return m.Text == "db is down" }) {
		t.Errorf("the posts are %+v", w.chat.posts())
	}
}

func TestAHeldPostWaitsForAMuteThatBeginsLater(t *testing.T) {
	w := newWorld(t)
	w.job("report", says)
	w.start()
	w.must(w.engine.Holds().Quiet(w.ctx, owner, w.now().Add(2*time.Hour)))
	w.run("report", "pending/quietHours")
	w.must(w.engine.Holds().Mute(w.ctx, store.Mute{Job: "report", From: w.now().Add(time.Hour), Until: w.now().Add(3 * time.Hour)}))
	w.steps(2, time.Hour)
	w.wantPosts()
	w.advance(time.Hour)
	w.wantPosts("hello")
}

func TestAnEventInAPauseKeepsItsAlertFromEnding(t *testing.T) {
	w := newWorld(t)
	w.job("am", onLines)
	w.start()
	w.send("am", `["web is down"]`)
	w.send("am", `[]`)
	w.must(w.engine.Holds().Pause(w.ctx, owner, w.now().Add(time.Hour), "am"))
	w.send("am", `["web is down"]`)
	w.steps(2, time.Hour)
	assert.Equal(t, "alerts", len(w.alerts()), 1)
}

func TestAnAlertOpensAfreshWhenItsJobMovesToADM(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", onHosts, `delivery.to = "#ops"`)
	w.start()
	w.show("fleet", hosts(1, 1), "posted")
	w.job("fleet", strings.Replace(onHosts, "is down", "has a secret", 1))
	w.reload()
	w.show("fleet", hosts(1, 1), "posted")
	w.wantPosts("web0 is down.", "web0 has a secret.")
}

func TestAnAlertDoesNotJoinAPostThatWasGivenUp(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", onHosts, `alert.group = "5m"`, `delivery.to = "#ops"`)
	w.start()
	w.chat.fail(&fault.Error{Cause: message.Quote("not in the channel")})
	w.show("fleet", hosts(2, 1), "failed/delivery")
	w.chat.fail(nil)
	w.show("fleet", hosts(2, 2), "posted")
	w.wantPosts("web1 is down.")
}

func TestEachItemsAlertStartsTheJobThatFollows(t *testing.T) {
	w := newWorld(t)
	w.job("fleet", onHosts, `delivery.to = "#ops"`)
	w.job("next", `after = "fleet"`, `payload = { kind = "message", text = "Then: {{ event.text }}" }`)
	w.start()
	w.show("fleet", hosts(2, 2), "posted")
	w.settle()
	w.wantRecords("next", "posted", "posted")
	assert.Equal(t, "the record's text", w.last("fleet").Text, "web0 is down.\nweb1 is down.")
}

func TestAMessagePingsSomeoneByName(t *testing.T) {
	w := newWorld(t, `people.ada = "U0ADA00000"`)
	w.job("ping", `payload = { kind = "message", text = '{{ mention("ada") }} It is down.' }`)
	w.start()
	w.run("ping", "posted")
	assert.Equal(t, "pings", w.chat.posts()[0].Mention, []string{"U0ADA00000"})
}

// send is hook, and lets the server do what follows.
func (w *world) send(id, body string) {
	w.t.Helper()
	w.hook(id, body)
	w.settle()
}
