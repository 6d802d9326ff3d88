package app_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
)

func TestCommandsAnswerInTheOwnersLanguageAndTheModelInEnglish(t *testing.T) {
	s := newScene(t)
	s.settings(`language = "zh-TW"`)
	s.job("早報", `schedule.cron = "0 8 * * 1-5"`+"\n"+ask)
	s.serve()
	code := regexp.MustCompile("(?s)```.*?```|`[^`]*`")
	english := regexp.MustCompile(`(?i)\b(the|is|are|and|of|to|it|every|next|runs|today|tomorrow|paused)\b`)
	for _, line := range []string{"help", "list", "show 早報", "status", "why 早報", "history 早報", "usage", "memory", "pause 早報 週五", "resume all", "new", "undo", "why 晚報", "nonsense",
		"lsit", "version", "doctor", "quiet", "quiet 2小時", "quiet off", "mute 早報 1h", "why 早報", "unmute 早報", "discard 早報", "replay 早報", "why 早報 --about 台積電", "alerts --since 7d"} {
		answer := s.command(owner, line)
		if word := english.FindString(code.ReplaceAllString(answer, "")); word != "" {
			t.Errorf("%s has the word %q:\n%s", line, word, answer)
		}
	}
	s.has(s.command(owner, "list"), "週一至週五 08:00", "明天 08:00")
	s.has(s.chat("有哪些工作？", llmtest.Use("command", args{"line": "list"})).Last(), "at 08:00, Monday to Friday")
}

func TestNoAnswerShowsASecret(t *testing.T) {
	const secret = "sk-live-9f8e7d6c"
	s := newScene(t)
	s.write(".env", "MY_KEY="+secret)
	s.job("costs", `description = "Uses `+secret+`"`+"\n"+`when = '"`+secret+`" == ""'`+"\n"+ask)
	s.serve()
	for _, line := range []string{"list", "show costs", "try costs", "why " + secret} {
		s.lacks(s.command(owner, line), secret)
	}
}

func TestAScheduleThatHasEndedIsDone(t *testing.T) {
	s := newScene(t)
	s.job("tick", `schedule = { every = "1d", until = "2027-01-06" }`+"\n"+`payload = { kind = "message", text = "Tick" }`)
	s.serve()
	for range 3 {
		s.pass(24 * time.Hour)
	}
	equal(s, "posts", len(s.Slack.Posts()), 2)
	s.has(s.command(owner, "list"), "until Wednesday 6 January 2027", "done")
}

func TestUsageSuggestsReuseFromRecordsAndNothingFromWords(t *testing.T) {
	s := newScene(t)
	s.replies(llmtest.Say("NO_REPLY"))
	s.job("pages", `schedule.cron = "30 * * * *"`+"\n"+ask)
	s.job("recap", `payload = { kind = "systemEvent", text = "Summarise today" }`)
	s.serve()
	s.run("recap", llmtest.Say("A quiet day."))
	s.run("pages", llmtest.Say("News."))
	s.lacks(s.command(owner, "usage"), "reuse", "make it an isolated")
	s.run("pages")
	s.run("pages")
	s.has(s.command(owner, "usage"), `pages: set reuse = "4h"`, "2 of its last 3")
}

func TestAnUnknownCommandNamesTheNearestThatMayBeGiven(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.has(s.command(owner, "lsit"), `did you mean "list"?`)
	s.has(s.command(owner, "doctr"), `did you mean "doctor"?`)
	s.lacks(s.command(member, "doctr"), "did you mean")
}

func TestDoctorAndVersionInSlack(t *testing.T) {
	s := newScene(t)
	s.job("todo", ask+`sources.list = { kind = "file", path = "gone.md" }`)
	s.git("init", "--quiet")
	s.git("commit", "--quiet", "--allow-empty", "--message", "Start")
	s.serve()
	s.has(s.command(owner, "doctor"), "🔴 source list of todo", "🟢 Slack: bot token", "browser")
	s.has(s.command(member, "doctor"), "only an owner")
	s.has(s.command(owner, "version"), "vigil ")
	s.has(s.command(owner, "status"), "Version", "at commit "+s.git("rev-parse", "--short=12", "HEAD"))
}

func TestUsageSaysWhatChatsTokensWentOn(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.lacks(s.command(owner, "usage"), "chat's tokens")
	s.chat("Hello")
	answer := s.command(owner, "usage")
	s.has(answer, "What chat's tokens went on", "in 1 call,")
	s.lacks(answer, "chat.contextTokens", "shorten")

	s.write("prompts/USER.md", strings.Repeat("I keep bees on the roof. ", 300))
	s.chat(strings.Repeat("Tell me more of that. ", 400))
	s.has(s.command(owner, "usage"), "in 2 calls,", "chat.contextTokens = 3000", "shorten prompts/USER.md")
}

func TestTryShowsASourcesRemarks(t *testing.T) {
	s := newScene(t)
	feed := s.site("application/rss+xml", `<rss version="2.0"><channel><item><title>One</title><pubDate>next Whitsun</pubDate></item></channel></rss>`)
	s.job("news", ask+`sources.news = { kind = "feed", url = "`+feed.url+`" }`)
	s.serve()
	s.has(s.command(owner, "try news"), "next Whitsun")
}

func TestReplayAndWhyAbout(t *testing.T) {
	const job = `sources.s = { kind = "file", path = "state.txt" }` + "\n" + `payload = { kind = "message", text = "Now {{ s.text }}" }` + "\n"
	s := newScene(t)
	s.job("site", job+`when = 's.text != "all is well"'`)
	s.serve()
	s.has(s.command(owner, "replay site"), "no history")
	for _, state := range []string{"a small leak", "all is well", "a big fire"} {
		s.look(state)
		s.pass(time.Minute)
	}
	s.has(s.command(owner, "why site --about big fire"), "It was posted")
	s.has(s.command(owner, "why site —about is well"), "That run posted nothing")
	s.has(s.command(owner, "why site --about flood"), "Nothing that it has read")
	s.has(s.command(member, "why site --about big fire"), "only its own owner")
	s.has(s.command(member, "replay site"), "only an owner")

	s.job("site", job+`when = 's.text contains "fire"'`)
	s.has(s.command(owner, "replay site --since 1day"), "Posts: 2; with the job as it is now, 1.", "posted, and would not be now", "Now a small leak")
	s.has(s.command(owner, "replay site --since soon"), "not a length of time")
	equal(s, "posts", len(s.Slack.Posts()), 2)
}
