package app_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// diskAlerts has an alert for each word in state.txt.
const diskAlerts = `
when = "item != 'up'"
sources.s = { kind = "file", path = "state.txt" }
payload = { kind = "message", text = "Full: {{ item }}" }
alert = { each = "split(s.text, ' ')", repeat = "10m" }
delivery.to = "#general"
`

func saying(text string) string {
	return `payload = { kind = "message", text = "` + text + `" }` + "\n"
}

func (s *scene) choose(user string, p slacktest.Post, prefix string) string {
	s.t.Helper()
	before := len(s.Slack.Ephemeral())
	s.must(s.Slack.Choose(s.ctx, user, p, prefix))
	defer s.settle()
	return s.answerAfter(before)
}

func TestQuietHoldsPostsAndSendsThemAsOne(t *testing.T) {
	s := newScene(t)
	for _, id := range []string{"one", "two", "dropped"} {
		s.job(id, saying("News of "+id))
	}
	s.job("fire", saying("Fire!")+`delivery.urgentWhen = "true"`)
	s.serve()
	s.has(s.command(member, "quiet 2h"), "only an owner")
	s.has(s.command(owner, "quiet off"), "No quiet is on")
	s.has(s.command(owner, "quiet 2 hours"), "until today 11:00")
	for _, id := range []string{"one", "two", "dropped", "fire"} {
		s.run(id)
	}
	equal(s, "posts in the quiet", len(s.Slack.Posts()), 1)
	s.has(s.command(owner, "quiet")+s.command(owner, "list"), "Quiet until today 11:00")
	s.has(s.command(owner, "why one"), "Held until")
	s.has(s.command(owner, "discard dropped"), "1 held post was dropped")
	s.has(s.command(owner, "why dropped"), "skipped/discarded")

	s.serve()
	s.has(s.command(owner, "quiet off"), "The quiet is over")
	s.has(s.waitPost("News of one").Text, "News of two")
	s.pass(3 * time.Hour)
	equal(s, "posts", len(s.Slack.Posts()), 2)
	equal(s, "posts that were discarded", len(s.Slack.Saying("News of dropped")), 0)
}

func TestMutingAllCutsNoMuteShort(t *testing.T) {
	s := newScene(t)
	s.job("site", diskAlerts)
	s.serve()
	s.command(owner, "mute site 5h")
	s.has(s.command(owner, "mute all 1h"), "site is muted until today 14:00")
	s.has(s.command(owner, "why site"), "muted until today 14:00")
	s.has(s.command(owner, "mute site 1h"), "site is muted until today 10:00")
}

func TestWhatStillFiresAfterAMuteIsPosted(t *testing.T) {
	s := newScene(t)
	s.job("site", diskAlerts)
	s.serve()
	s.has(s.command(owner, "mute site 1h --from today 09:30"), "site is muted from today 09:30 until today 10:30")
	s.has(s.command(owner, "mute site 1d --key dbb"), "site (dbb) is muted", "No alert has that key")
	s.pass(40 * time.Minute)
	s.look("db web")
	s.look("db")
	equal(s, "posts in the mute", len(s.Slack.Posts()), 0)
	s.has(s.command(owner, "unmute site"), "no longer muted")
	s.waitPost("Full: db")
	equal(s, "posts of what had ended", len(s.Slack.Saying("Full: web")), 0)
}

func TestTheMenuMutesItsOwnAlertAlone(t *testing.T) {
	s := newScene(t)
	s.job("site", diskAlerts)
	s.serve()
	s.look("db web")
	db, web := s.waitPost("Full: db"), s.waitPost("Full: web")
	s.has(s.choose(member, db, "mute 1h"), "only an owner")
	s.has(s.choose(owner, db, "mute 1h"), "This alert is muted until today 10:00")
	s.pass(10 * time.Minute)
	replies := map[string]int{}
	for _, p := range s.Slack.Posts() {
		replies[p.Thread]++
	}
	equal(s, "reminders of the muted alert", replies[db.TS], 0)
	equal(s, "reminders of the other", replies[web.TS], 1)

	s.look("up")
	s.has(s.choose(owner, web, "mute 1h"), "already over")
}

func TestWhoRanPausedAndMutedIsShown(t *testing.T) {
	s := newScene(t)
	s.job("j", saying("Hello"))
	s.serve()
	for _, line := range []string{"run j", "pause j 1h", "mute j 2h"} {
		s.command(owner, line)
	}
	by := ", by Person " + owner
	for _, line := range []string{"why j", "history j"} {
		s.has(s.command(owner, line), "manual"+by, "paused until today 10:00"+by, "muted until today 11:00"+by)
	}
}

func TestAlertsThatEndedAndTheTimeWithoutOne(t *testing.T) {
	s := newScene(t)
	s.job("site", siteAlert)
	s.serve()
	s.look("up")
	s.pass(90 * time.Minute)
	s.look("payroll")
	s.pass(30 * time.Minute)
	s.look("up")
	s.has(s.command(owner, "alerts --since 30d"), "site (payroll)", "from today 10:30, for 30 minutes", "75.00%")
	s.has(s.command(owner, "alerts --since 1h"), "50.00%")
	s.lacks(s.command(member, "alerts --since 30d"), "payroll")
}

func TestAReminderIsPutOffAndTickedOff(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.chat("At ten", llmtest.Use("remind", args{"at": "2027-01-05 10:00", "text": "Call the vet"}))
	s.has(s.command(owner, "list"), "Reminders", "Call the vet")
	s.lacks(s.command(member, "list"), "Call the vet")
	s.until(10, 0)
	first, err := s.Slack.WaitButton(s.ctx, "later")
	s.must(err)
	s.must(s.Slack.Click(s.ctx, owner, first, "later"))
	s.waitPost("Put off until 11:00")
	s.has(s.click(owner, first, "later"), "dealt with already")

	s.until(11, 0)
	second, err := s.Slack.WaitButton(s.ctx, "done")
	s.must(err)
	s.must(s.Slack.Click(s.ctx, owner, second, "done"))
	s.waitPost("✅ Done")
	s.lacks(s.command(owner, "list"), "Call the vet")
}

func TestAnActionStartsItsJobOnceForThoseWhoMay(t *testing.T) {
	s := newScene(t)
	s.job("restart", saying("Restarted {{ event.key }}"))
	s.job("site", siteAlert+"delivery.to = '#general'\nactions.restart = { label = 'Restart', job = 'restart' }")
	s.serve()
	s.look("db")
	p := s.waitPost("Down: db")
	s.has(fmt.Sprint(p.Confirms), "restart")
	s.has(s.click(member, p, "action.restart"), "only an owner may press")
	s.has(s.click(owner, p, "action.restart"), "restart is starting")
	equal(s, "the result's thread", s.waitPost("Restarted db").Thread, p.TS)
	s.serve()
	s.has(s.click(owner, p, "action.restart"), "pressed this button already")
	equal(s, "results", len(s.Slack.Saying("Restarted")), 1)
	equal(s, "presses on the post", strings.Count(s.waitPost("Down: db").Text, "pressed Restart"), 1)
	s.has(s.command(owner, "history restart"), "action, by ")
}
