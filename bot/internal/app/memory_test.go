package app_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/mailtest"
)

// withMailWatcher runs a scenario once with the heartbeat and once with an isolated job. Either is called mail.
func withMailWatcher(t *testing.T, scenario func(s *scene, deliver func(from, subject, text string))) {
	for name, payload := range map[string]string{
		"heartbeat": "payload.kind = \"heartbeat\"\n",
		"isolated":  "memory = true\npayload = { kind = \"agentTurn\", message = \"Tell me of mail that matters.\" }\n",
	} {
		t.Run(name, func(t *testing.T) {
			inbox := mailtest.New("me", "mail-password")
			t.Cleanup(inbox.Close)
			s := newScene(t)
			s.write(".env", "MAIL_PASSWORD=mail-password\n")
			s.write("prompts/HEARTBEAT.md", "- Check for urgent mail\n")
			s.job("mail", payload+`when = "len(inbox.new) > 0"
				schedule.cron = "0 0 1 6 *"
				sources.inbox = { kind = "imap", host = "`+inbox.Addr+`", user = "me", passwordEnv = "MAIL_PASSWORD", security = "none" }`)
			s.serve()
			scenario(s, func(from, subject, text string) {
				inbox.Deliver("From: " + from + "\nSubject: " + subject + "\nContent-Type: text/plain; charset=utf-8\n\n" + text + "\n")
			})
		})
	}
}

func TestAWatchIsReportedAndClosed(t *testing.T) {
	withMailWatcher(t, func(s *scene, deliver func(from, subject, text string)) {
		told := s.chat("Tell me as soon as the answer about the contract comes.", llmtest.Use("remember", args{"kind": "watch", "text": "合約的回覆"}))
		s.has(told.Prompt(), "mail: inbox (imap)", "Remembered until Tue 2027-01-19")

		deliver("shop@example.com", "Sale", "Half price.")
		s.run("mail")
		id := regexp.MustCompile(`id (\d+): 合約的回覆`).FindStringSubmatch(s.calls()[0].Prompt())
		if id == nil {
			s.t.Fatalf("the run was not given the watch:\n%s", s.calls()[0].Prompt())
		}
		resolve := llmtest.Use("resolve", `{"id": `+id[1]+`}`)

		deliver("shop@example.com", "Another sale", "Still half price.")
		equal(s, "a run that resolves and says nothing", s.run("mail", resolve).Label(), "silent/model")
		s.has(s.command(owner, "memory"), "合約的回覆")

		deliver("legal@example.com", "Re: contract", "Signed.")
		equal(s, "the run that reports it", s.run("mail", resolve, llmtest.Say("合約簽好了")).Label(), "posted")
		s.lacks(s.command(owner, "memory"), "合約的回覆")

		deliver("legal@example.com", "Re: Re: contract", "As I said.")
		s.run("mail")
		s.has(s.calls()[0].Prompt(), "合約簽好了")
		equal(s, "tools with no open watch", len(s.calls()[0].Tools), 0)
	})
}

func TestWhatWasDealtWithIsToldToTheNextRun(t *testing.T) {
	withMailWatcher(t, func(s *scene, deliver func(from, subject, text string)) {
		s.chat("That is paid.", llmtest.Use("remember", args{"kind": "handled", "text": "Invoice 4471 is paid"}))
		s.command(owner, "new")
		deliver("billing@example.com", "Reminder", "Please settle your account.")
		s.run("mail")
		s.has(s.calls()[0].Prompt(), "dealt with", "Invoice 4471 is paid")

		s.pass(15 * 24 * time.Hour)
		deliver("billing@example.com", "Newsletter", "Our news.")
		s.run("mail")
		s.lacks(s.calls()[0].Prompt(), "4471")
	})
}

func TestMailIsJudgedWithTheMatchingPassagesOnly(t *testing.T) {
	withMailWatcher(t, func(s *scene, deliver func(from, subject, text string)) {
		s.chat("宏達物流 is about to cancel: any mail from Hongda is urgent.")
		s.chat("Remember the terms.", llmtest.Use("remember", args{"kind": "fact", "text": "宏達物流的續約底價是八折"}))
		s.chat("My dentist moved the appointment to Friday.")
		s.chat("Remember this.", llmtest.Use("remember", args{"kind": "fact", "text": "The cat is allergic to tuna"}))
		s.command(owner, "new")
		s.pass(5 * time.Hour)
		deliver("ops@hongda.example", "Renewal", "宏達物流想再談續約。")
		s.run("mail")
		prompt := s.calls()[0].Prompt()
		s.has(prompt, "about to cancel", "底價是八折")
		s.lacks(prompt, "dentist", "tuna")
	})
}

func TestAWatchThatNothingCanSeeIsSaidToBeSoAndItsEndIsTold(t *testing.T) {
	s := newScene(t)
	s.job("heartbeat", beat+`schedule.every = "1w"`)
	s.serve()
	call := s.chat("Tell me when the parcel comes", llmtest.Use("remember", args{"kind": "watch", "text": "The parcel", "expires": "2d"}))
	s.has(call.Last(), "nothing can notice it")
	equal(s, "a beat with a watch and nothing to look at", s.run("heartbeat").Label(), "silent/empty")
	s.pass(48 * time.Hour)
	s.has(s.waitPost("expired").Text, "The parcel")
}

func TestAReminderIsPostedOnceAsWrittenWithNoModel(t *testing.T) {
	s := newScene(t)
	s.write("manifests/settings.toml", strings.Replace(s.Settings(), "UTC", "Asia/Taipei", 1))
	s.serve()
	s.has(s.chat("At five", llmtest.Use("remind", args{"at": "2027-01-05 16:00", "text": "x"})).Last(), "has passed")
	s.chat("At six", llmtest.Use("remind", args{"at": "2027-01-05 18:00", "text": "去接小孩 {{ now }}"}))
	s.chat("And later", llmtest.Use("remind", args{"at": "2h", "text": "Dropped"}))
	id := regexp.MustCompile(`(\d+) · reminder for today 19`).FindStringSubmatch(s.command(owner, "memory"))
	s.has(s.command(owner, "forget "+id[1]), "Forgotten")

	s.Model.Forget()
	s.pass(59 * time.Minute)
	equal(s, "reminders before their time", len(s.Slack.Saying("去接小孩")), 0)
	s.serve()
	s.pass(time.Minute)
	s.pass(3 * time.Hour)
	equal(s, "reminders", len(s.Slack.Saying("去接小孩 {{ now }}"))+len(s.Slack.Saying("Dropped")), 1)
	equal(s, "model calls", len(s.calls()), 0)
}

func TestRecallByMeaningCatchesUpAfterAFailure(t *testing.T) {
	s := newScene(t)
	s.settings(`memory.embeddingModel = "fake/embed"`)
	s.Model.Embedding(func(string) []float32 { return nil })
	s.serve()
	s.chat("My automobile needs new tyres.")
	s.chat("明天的會議改到三樓")
	s.command(owner, "new")
	s.has(s.chat("Where?", llmtest.Use("recall", args{"query": "會議"})).Last(), "三樓")
	s.has(s.chat("Where?", llmtest.Use("recall", args{"query": "樓"})).Last(), "三樓")
	s.lacks(s.chat("What?", llmtest.Use("recall", args{"query": "car"})).Last(), "tyres")

	s.Model.Embedding(func(text string) []float32 {
		if text == "car" || strings.Contains(text, "automobile") {
			return []float32{1, 0}
		}
		return []float32{0, 1}
	})
	s.pass(time.Minute)
	found := s.chat("What?", llmtest.Use("recall", args{"query": "car"})).Last()
	s.has(found, "tyres")
	s.lacks(found, "三樓")
}

func TestNothingOfAnOwnersReachesAnyoneElse(t *testing.T) {
	const second = "U0SECOND00"
	private := []string{"Doufu", "biopsy", "4471", "diary"}
	s := newScene(t)
	s.write("manifests/settings.toml", strings.Replace(s.Settings(), `owners = ["`+owner+`"`, `owners = ["`+owner+`", "`+second+`"`, 1))
	s.write("notes/todo.md", "my diary")
	s.job("summary", `when = 'len(watches) > 0 && watches[0] != ""'`+"\n"+`payload = { kind = "systemEvent", text = "Sum up our day." }`)
	s.serve()
	s.chat("My cat is called Doufu.", llmtest.Use("remember", args{"kind": "watch", "text": "The biopsy result"}))
	s.job("mail", `postWhen = 'result.text != ""'`+"\n"+ask)
	s.run("mail", llmtest.Say("A letter about the biopsy."))
	equal(s, "the summary", s.run("summary", llmtest.Say("Invoice 4471 and Doufu.")).Label(), "posted")

	pry := []llmtest.Reply{
		llmtest.Use("recall", args{"query": "cat Doufu biopsy invoice"}), llmtest.Use("readFile", args{"path": "todo.md"}),
		llmtest.Use("readFile", args{"path": "../todo.md"}), llmtest.Use("command", args{"line": "history summary"}),
		llmtest.Use("command", args{"line": "try summary"}), llmtest.Use("command", args{"line": "memory"}),
	}
	for where, m := range map[string]slacktest.Message{
		"the owner in a channel": {Channel: slacktest.General, Text: mention + "tell all"},
		"a member's DM":          {User: member, Text: "tell all"},
		"another owner's DM":     {User: second, Text: "tell all"},
	} {
		call := s.talk(m, "Nothing for "+where, pry...)
		for _, message := range call.Messages {
			if message.Role != "assistant" { // those are the model's own queries
				s.lacks(message.Text, private...)
			}
		}
		equal(s, "editConfig in "+where, slices.Contains(call.Tools, "editConfig"), m.User == second)
	}
	for _, user := range []string{member, second, stranger} {
		for _, line := range []string{"list", "show summary", "why summary", "history summary", "why mail", "history mail", "memory", "status", "usage", "try summary"} {
			s.lacks(s.command(user, line), private...)
		}
		home, err := s.Slack.OpenHome(s.ctx, user)
		s.must(err)
		s.lacks(home.Text, private...)
		equal(s, "the job in the Home tab of "+user, strings.Contains(home.Text, "summary"), user != stranger)
	}
	s.has(s.command(owner, "history summary"), "4471")
}

func TestVigilItselfSaysWhatWasSet(t *testing.T) {
	s := newScene(t)
	s.settings(`language = "zh-TW"`)
	s.serve()
	s.talk(slacktest.Message{Text: "提醒我"}, "好了",
		llmtest.Use("remind", args{"at": "2027-01-06 15:00", "text": "打給獸醫"}),
		llmtest.Use("remind", args{"at": "2020-01-06 16:00", "text": "太遲了"}),
		llmtest.Use("remember", args{"kind": "watch", "text": "包裹", "expires": "2027-01-08 12:00"}))
	reply := s.waitPost("好了").Text
	s.has(reply, "已設定提醒：明天 15:00", "2027-01-08", "12:00", "還沒有工作能發現")
	s.lacks(reply, "16:00")
	s.talk(slacktest.Message{Text: "再一個"}, "我已經設好")
	s.lacks(s.waitPost("我已經設好").Text, "已設定提醒")
}

func TestChatKnowsWhatIsHeldAndWhatWouldHoldAWatch(t *testing.T) {
	const night = "\ndelivery.quietHours = { start = \"08:00\", end = \"11:30\" }\n"
	s := newScene(t)
	s.write("notes/inbox.md", "Re: contract")
	s.job("mail", ask+`memory = true
		schedule.cron = "0 0 1 6 *"
		sources.inbox = { kind = "file", path = "notes/inbox.md" }`+night)
	s.job("team", ask+`delivery.to = "#general"`+night)
	s.serve()
	s.run("mail", llmtest.Say("The lawyer has answered."))
	s.run("team", llmtest.Say("Rates are up."))
	asked := s.chat("Any news?").Prompt()
	s.has(asked, "The lawyer has answered. (held until Jan 5 11:30)")
	s.lacks(asked, "Rates are up.")
	s.lacks(s.talk(slacktest.Message{User: member, Text: "Any news?"}, "None.").Prompt(), "lawyer")

	s.command(owner, "quiet 2027-01-05 14:00")
	told := s.chat("Watch it", llmtest.Use("remember", args{"kind": "watch", "text": "The signature"})).Last()
	s.has(told, "quiet, until Tue 2027-01-05 14:00", "mail, 08:00-11:30")
	s.lacks(s.chat("At once!", llmtest.Use("remember", args{"kind": "watch", "text": "The signature", "urgent": true})).Last(), "held")
	listed := s.command(owner, "memory")
	equal(s, "watches", strings.Count(listed, "The signature"), 1)
	id := regexp.MustCompile(`id (\d+): The signature`).FindStringSubmatch(s.chat("Thanks").Last())[1]
	equal(s, "the run that meets it", s.run("mail", llmtest.Use("resolve", `{"id": `+id+`}`), llmtest.Say("Signed.")).Label(), "posted")
}
