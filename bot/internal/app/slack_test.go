package app_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

func TestPairingMakesTheSenderOfTheCodeTheOwner(t *testing.T) {
	s := newScene(t)
	s.write("manifests/settings.toml", "# Mine.\n"+strings.Replace(s.Settings(), `"`+owner+`"`, "", 1))
	s.job("hello", "schedule.every = \"1d\"\npayload = { kind = \"message\", text = \"Kept for the owner\" }")
	s.serve()
	var code []string
	for tick := ticks(s); code == nil; tick() {
		code = regexp.MustCompile(`pairing code: (\w+)`).FindStringSubmatch(s.log.String())
	}
	s.send(slacktest.Message{User: stranger, Text: "AAAAAAAAAA"})
	s.send(slacktest.Message{User: stranger, Channel: slacktest.General, Text: mention + code[1]})
	s.settle()
	equal(s, "posts before pairing", len(s.Slack.Posts()), 1)
	hint := s.waitPost("pairing code")
	equal(s, "where the hint went", hint.Channel, slacktest.DM(stranger))
	s.lacks(hint.Text, code[1])
	s.has(s.command(stranger, "list"), "pairing code")

	s.send(slacktest.Message{Text: " " + strings.ToLower(code[1])})
	s.waitPost("Paired")
	equal(s, "where the waiting post went", s.waitPost("Kept for the owner").Channel, slacktest.DM(owner))
	s.has(s.read("manifests/settings.toml"), "# Mine.", `owners = ["`+owner+`"]`)

	s.send(slacktest.Message{User: stranger, Text: code[1]})
	s.serve()
	s.lacks(s.chat("Hello").Prompt(), strings.ToLower(code[1]))
	s.lacks(s.read("manifests/settings.toml"), stranger)
}

func TestWhoMayGiveWhichCommand(t *testing.T) {
	s := newScene(t)
	s.job("my job", `payload = { kind = "command", run = "echo ran >> ledger; echo done" }`)
	s.serve()
	for _, line := range []string{`run "my job"`, "pause all", "resume all", `try "my job"`, "undo", "usage", "memory", "forget 1"} {
		s.has(s.command(member, line), "only an owner")
		s.has(s.command(stranger, line), "private")
	}
	equal(s, "the ledger", s.read("ledger"), "")
	s.has(s.command(member, "list"), "my job")
	s.lacks(s.command(member, `show "my job"`)+s.command(member, "help"), "ledger", "undo")

	s.has(s.command(owner, "Run “my job” —force"), "my job: posted")
	s.has(s.command(owner, ""), "run JOB [--force]", "pause JOB [UNTIL]")
	s.has(s.command(owner, "lsit"), `did you mean "list"`)
	s.has(s.command(owner, `why "my jbo"`), `did you mean "my job"`)
	s.has(s.command(owner, "pause all 30"), "has no unit")
	s.has(s.command(owner, "status"), "1 loaded", "0 waiting")
}

func TestTheHomeTabsButtonsWork(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.serve()
	home, err := s.Slack.OpenHome(s.ctx, owner)
	s.must(err)
	s.has(home.Text, "stretch", "next today 10:00", "Usage in 7 days")

	s.must(s.Slack.ClickView(s.ctx, home, "pause", "stretch"))
	_, err = s.Slack.WaitView(s.ctx, "· paused until resumed")
	s.must(err)
	s.pass(time.Hour)
	s.must(s.Slack.ClickView(s.ctx, home, "why", "stretch"))
	_, err = s.Slack.WaitView(s.ctx, "the job is paused")
	s.must(err)
	s.must(s.Slack.ClickView(s.ctx, home, "run", "stretch"))
	s.waitPost("Stretch!")

	theirs, err := s.Slack.OpenHome(s.ctx, member)
	s.must(err)
	equal(s, "a member's buttons", fmt.Sprint(theirs.Buttons), "[{why Why stretch}]")
}

func TestFiveHundredJobsFitSlackWithTheFailingOneFirst(t *testing.T) {
	s := newScene(t)
	for i := range 500 {
		s.job(fmt.Sprintf("job-%03d", i), "description = \"每天早上提醒我起來伸展一下，順便看看今天的行事曆\"\n"+stretch)
	}
	s.job("zebra", ask)
	s.serve()
	s.run("zebra", llmtest.Fail(401))
	home, err := s.Slack.OpenHome(s.ctx, owner) // the fake refuses what is past Slack's limits
	s.must(err)
	s.has(home.Text, "501 jobs", "Usage in 7 days")
	if strings.Index(home.Text, "zebra") > strings.Index(home.Text, "job-000") {
		t.Error("the failing job is not first")
	}
}

func TestUsageNamesWhatWouldSaveMost(t *testing.T) {
	s := newScene(t)
	s.write("prompts/HEARTBEAT.md", checklist)
	s.job("heartbeat", "schedule.every = \"30m\"\npayload.kind = \"heartbeat\"")
	s.job("gated", "model = \"cheap\"\nwhen = \"hour == 3\"\nschedule.every = \"30m\"\n"+ask)
	s.replies(llmtest.Reply{Text: "HEARTBEAT_OK", Cached: 50})
	s.serve()
	s.pass(30 * time.Minute)
	s.chat("Hello")
	s.has(s.command(owner, "usage"), "heartbeat", "chat", "100 of", "2 of 4 runs needed no model", "Main session", `heartbeat: set model = "cheap"`, "heartbeat: add a when")
}

func TestTheAppAsksForNothingThatItDoesNotUse(t *testing.T) {
	s := newScene(t)
	s.job("stretch", stretch)
	s.job("public", ask+`delivery.to = "#markets"`)
	s.job("private", ask+`delivery.to = "#private"`)
	s.serve()
	for _, id := range []string{"public", "private"} {
		s.run(id, llmtest.Say("From "+id))
		root := s.waitPost("From " + id)
		s.talk(slacktest.Message{Channel: root.Channel, Thread: root.TS, Text: mention + "why?"}, "Because "+id)
	}
	s.talk(slacktest.Message{File: "a.txt", FileType: "text/plain", FileData: "A note"}, "Read.")
	s.decide(s.propose(earlier()), "approve")
	s.run("stretch")
	s.command(owner, "list")
	_, err := s.Slack.OpenHome(s.ctx, owner)
	s.must(err)
	equal(s, "unused scopes and events", fmt.Sprint(s.Slack.Unused()), "[]")
}
