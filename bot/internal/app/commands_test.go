package app_test

import (
	"regexp"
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
	for _, line := range []string{"help", "list", "show 早報", "status", "why 早報", "history 早報", "usage", "memory", "pause 早報 週五", "resume all", "new", "undo", "why 晚報", "nonsense"} {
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
