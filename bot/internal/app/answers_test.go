package app_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// siteAlert is open while state.txt names something that is down, which is its key.
const siteAlert = `
when = "s.text != 'up'"
sources.s = { kind = "file", path = "state.txt" }
payload = { kind = "message", text = "Down: {{ s.text }}" }
alert.key = "s.text == 'up' ? nil : s.text"
`

func (s *scene) look(state string) {
	s.t.Helper()
	s.must(s.Write("state.txt", state))
	s.run("site")
}

// click returns the answer to a click.
func (s *scene) click(user string, p slacktest.Post, action string) string {
	s.t.Helper()
	before := len(s.Slack.Ephemeral())
	s.must(s.Slack.Click(s.ctx, user, p, action))
	defer s.settle()
	return s.answerAfter(before)
}

func (s *scene) alertStates() string {
	s.t.Helper()
	alerts, err := s.bot.Alerts(s.ctx)
	s.must(err)
	var states []string
	for _, a := range alerts {
		states = append(states, a.Key+" "+string(a.State))
	}
	return strings.Join(states, ", ")
}

func TestAClickTakesItsOwnAlertAndNoLaterOne(t *testing.T) {
	s := newScene(t)
	s.job("site", siteAlert+"delivery.to = \"#general\"\nalert.escalate = { after = \"5m\", to = \"#markets\" }")
	s.serve()
	s.look("db")
	first := s.waitPost("Down: db")
	s.look("up")
	s.look("db")
	s.has(s.click(member, first, "ack"), "already over")
	s.pass(5 * time.Minute)
	posts := s.Slack.Saying("Down: db")
	equal(s, "two openings and an escalation", len(posts), 3)
	s.has(s.click(stranger, posts[2], "ack"), "private")
	equal(s, "the alerts", s.alertStates(), "db firing")

	s.has(s.click(member, posts[2], "ack"), "You have acknowledged")
	s.has(s.click(owner, posts[1], "ack"), "has already acknowledged")
	s.has(s.command(owner, "why site"), "site (db)", "acknowledged by")
	home, err := s.Slack.OpenHome(s.ctx, member)
	s.must(err)
	aboveTheJobs, _, _ := strings.Cut(home.Text, "1 job")
	s.has(aboveTheJobs, "site (db)")
}

func TestTheKeysOfAPrivateJobAreItsOwners(t *testing.T) {
	s := newScene(t)
	s.job("site", siteAlert)
	s.serve()
	s.has(s.command(owner, "alerts"), "No alert")
	s.look("payroll")
	s.look("web")
	s.has(s.command(owner, "alerts"), "site (payroll)", "site (web)")
	s.has(s.command(member, "ack site web"), "no open alert")
	s.has(s.command(owner, "ack site web"), "You have acknowledged")
	equal(s, "the alerts", s.alertStates(), "payroll firing, web acknowledged")
	s.lacks(s.command(member, "alerts")+s.command(member, "why site")+s.command(member, "ack site"), "payroll")
	equal(s, "the alerts", s.alertStates(), "payroll acknowledged, web acknowledged")
}

func TestAThreadSteersItsJobAndNothingElse(t *testing.T) {
	s := newScene(t)
	s.job("site", siteAlert+`delivery.to = "#general"`)
	s.job("secret-plan", stretch)
	s.serve()
	s.look("db")
	s.look("web")
	root := s.waitPost("Down: db")
	give := func(line string) string {
		t.Helper()
		call := s.talk(slacktest.Message{Channel: root.Channel, Thread: root.TS, Text: "Do it"}, "Done.", llmtest.Use("command", args{"line": line}))
		return call.Messages[len(call.Messages)-1].Text
	}
	for _, line := range []string{"pause all", "pause secret-plan", "pause secret-pla", "list", "memory", "run site", "why site", "help"} {
		result := give(line)
		s.has(result, "takes only ack, pause, resume, mute and unmute")
		s.lacks(result, "secret-plan")
	}
	give("ack site")
	equal(s, "the alerts", s.alertStates(), "db acknowledged, web firing")
	s.has(give("pause site 2h"), "site is paused until")
	s.has(give("resume site"), "site is resumed")
}

func TestFewerIsForTheJobsOwnerAndCountsOnce(t *testing.T) {
	s := newScene(t)
	s.job("news", ask+`delivery.to = "#general"`)
	s.serve()
	s.run("news", llmtest.Say("A singer has a new hat."))
	p := s.waitPost("new hat")
	s.has(s.click(member, p, "fewer"), "only the owner of news")
	s.has(s.click(owner, p, "fewer"), "less of this")
	s.has(s.click(owner, p, "fewer"), "already")
	s.lacks(fmt.Sprint(s.waitPost("new hat").Buttons), "fewer")
	s.run("news")
	s.has(s.calls()[0].Prompt(), "new hat")

	listed := regexp.MustCompile(`(\d+) · unwanted post · news`).FindAllStringSubmatch(s.command(owner, "memory"), -1)
	if len(listed) != 1 {
		t.Fatalf("memory lists %v", listed)
	}
	s.has(s.command(owner, "forget "+listed[0][1]), "Forgotten")
	s.run("news")
	s.lacks(s.calls()[0].Prompt(), "new hat")
}

func TestThePostsMenuSnoozesAndSaysWhy(t *testing.T) {
	s := newScene(t)
	s.job("my job", stretch)
	s.serve()
	s.run("my job")
	p := s.waitPost("Stretch!")
	s.must(s.Slack.Choose(s.ctx, member, p, "snooze 1d"))
	s.waitAnswer("only an owner")
	s.must(s.Slack.Choose(s.ctx, owner, p, "snooze 1d"))
	s.waitAnswer("my job is paused until tomorrow 09:00")
	s.must(s.Slack.Choose(s.ctx, member, p, "why"))
	s.waitAnswer("Why my job")
}

func TestShowAndUsageDrawCharts(t *testing.T) {
	s := newScene(t)
	s.job("site", "sources.s = { kind = \"file\", path = \"state.txt\" }\ntrack.latency = \"s.text\"\n"+ask)
	s.serve()
	s.look("10")
	s.pass(48 * time.Hour)
	s.look("30")
	chart := func(user, line string) []slacktest.Point {
		s.command(user, line)
		answers := s.Slack.Ephemeral()
		return answers[len(answers)-1].Chart
	}
	if days := chart(owner, "usage"); len(days) != 3 || days[0].Label != "01-05" || days[0].Value == 0 || days[1].Value != 0 {
		t.Errorf("the days are %v", days)
	}
	equal(s, "the tracked number", fmt.Sprint(chart(owner, "show site")), "[{01-05 09:00 10} {01-07 09:00 30}]")
	equal(s, "points that a member sees", len(chart(member, "show site")), 0)
}

func TestWhatComesWithAMessageReachesTheModel(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.has(s.talk(slacktest.Message{File: "a.txt", FileType: "text/plain", FileData: "clause three"}, "Read.").Prompt(), "clause three")

	s.stop()
	s.replies(llmtest.Say("Pay it."))
	forward := slacktest.Message{Attachments: `[{"is_share": true, "is_msg_unfurl": true, "text": "The invoice is overdue."}]`}
	if _, err := s.Slack.Say(s.ctx, forward); !errors.Is(err, slacktest.ErrUndelivered) {
		t.Fatalf("a message to a bot that is away: %v", err)
	}
	s.serve()
	s.waitPost("Pay it.")
	s.has(s.calls()[0].Prompt(), "invoice is overdue")
}

func TestAColourCodeCannotSplitASecret(t *testing.T) {
	s := newScene(t)
	s.write(".env", "API_TOKEN=abcdef123456\n")
	s.job("j", `payload = { kind = "command", run = '''printf 'got abcdef\033[1m123456' ''' }`)
	s.serve()
	s.run("j")
	s.lacks(s.waitPost("got ").Text+s.command(owner, "history j"), "abcdef123456")
}

func TestNoEnglishIsLeftInChinese(t *testing.T) {
	s := newScene(t)
	s.write("manifests/settings.toml", "language = \"zh-TW\"\n"+s.Settings())
	s.job("site", siteAlert)
	s.job("早報", "schedule.cron = \"0 8 * * 1-5\"\npayload = { kind = \"agentTurn\", message = \"摘要\" }")
	s.job("壞掉", "sources.s = { kind = \"file\", path = \"沒有\" }\npayload = { kind = \"message\", text = \"好\" }")
	s.serve()
	s.look("db")
	s.run("早報", llmtest.Say("今天下雨"))
	s.click(owner, s.waitPost("今天下雨"), "fewer")
	s.run("早報")
	s.run("壞掉")
	home, err := s.Slack.OpenHome(s.ctx, owner)
	s.must(err)
	said := []string{home.Text}
	for _, line := range []string{
		"list", "status", "why site", "why 壞掉", "history 早報", "run site", "try site", "try 壞掉", "alerts", "ack site", "ack 早報",
		"pause site 2h", "pause site 3", "resume all", "usage", "memory", "forget 99", "new", "undo", "why 沒有",
	} {
		said = append(said, s.command(owner, line))
	}
	for _, p := range s.Slack.Posts() {
		said = append(said, p.Text)
	}
	quoted := regexp.MustCompile("`[^`]*`")
	english := regexp.MustCompile(`[A-Za-z]{2,} [a-z]{2,} [a-z]{2,}`)
	for _, text := range said {
		equal(s, "English in "+text, english.FindString(quoted.ReplaceAllString(text, "")), "")
	}
}

func TestACommandOnAManifestWithEachMeansAllItsJobs(t *testing.T) {
	s := newScene(t)
	s.job("up", `payload = { kind = "message", text = "${each.n} is down" }
when = "true"
alert = {}
each.api.n = "API"
each.shop.n = "Shop"`)
	s.serve()
	s.lacks(s.command(owner, "list"), "never loaded")
	for _, name := range []string{"try", "run", "why", "show", "history", "ack"} {
		s.has(s.command(owner, name+" up"), "up/api", "up/shop")
	}
	s.has(s.command(owner, "pause up"), "up is paused")
	s.command(owner, "resume up/api")
	s.lacks(s.command(owner, "why up/api"), "paused")
	s.has(s.command(owner, "why up/shop"), "paused")
}
