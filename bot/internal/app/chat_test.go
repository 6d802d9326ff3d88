package app_test

import (
	"archive/zip"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

const (
	beat      = "model = \"cheap\"\npayload.kind = \"heartbeat\"\n"
	checklist = "# Heartbeat checklist\n\n- Check for urgent mail\n- Check for upcoming meetings\n- Check for unmerged PRs\n"
	ask       = "payload = { kind = \"agentTurn\", message = \"Look around.\" }\n"
)

func TestChatIsKeptAcrossARestartUntilNew(t *testing.T) {
	s := newScene(t)
	s.write("prompts/USER.md", "<!-- a comment -->\n請用繁體中文")
	s.serve()
	s.chat("My cat is called Doufu.")
	s.serve()
	call := s.chat("What is my cat called?")
	s.has(call.Prompt(), "Doufu")
	s.has(call.Messages[0].Text, "請用繁體中文")
	s.lacks(call.Prompt(), "a comment")

	s.command(owner, "new")
	s.lacks(s.chat("And now?").Prompt(), "Doufu")
	s.has(s.chat("Look it up", llmtest.Use("recall", args{"query": "cat"})).Last(), "Doufu")
}

func TestPromptsStaySmallAndTheirStartStaysTheSame(t *testing.T) {
	assert.Long(t)
	question := strings.Repeat("how should we order the remaining work on the billing release, with the migration still in review? ", 2)
	answer := strings.Repeat("Start with the migration, since all else depends on the new schema and its review is the slowest step. ", 7)
	s := newScene(t)
	s.write("prompts/HEARTBEAT.md", checklist)
	s.job("heartbeat", beat)
	s.job("isolated", ask)
	s.serve()
	atMost := func(what string, tokens, limit int) {
		if tokens > limit {
			t.Errorf("%s takes %d tokens; the limit is %d", what, tokens, limit)
		}
	}
	atMost("the first beat", s.run("heartbeat").InputTokens, 400)

	var previous llmtest.Call
	var late, rewrites int
	for turn := 1; turn <= 100; turn++ {
		call := s.talk(slacktest.Message{Text: fmt.Sprintf("%s[%d]", question, turn)}, fmt.Sprintf("%s(%d)", answer, turn))
		if turn == 1 {
			atMost("the first turn", call.Tokens, 1500)
		} else if kept := len(previous.Messages) - 1; len(call.Messages) < kept || !slices.Equal(call.Messages[:kept], previous.Messages[:kept]) {
			rewrites++
		}
		if previous = call; turn >= 50 {
			late += call.Tokens
		}
	}
	atMost("the mean of turns 50 to 100", late/51, 6000)
	atMost("a beat after 100 turns", s.run("heartbeat").InputTokens, 1600)
	s.has(s.calls()[0].Prompt(), summaryText, "[99]", "[100]")
	atMost("an isolated job", s.run("isolated").InputTokens, 200)
	if rewrites == 0 || rewrites > 8 {
		t.Errorf("the prompt's start changed %d times in 100 turns; want a few big steps", rewrites)
	}
}

func TestASummaryThatFailsLeavesThePromptBounded(t *testing.T) {
	s := newScene(t)
	s.settings("chat.contextTokens = 500")
	s.serve()
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if isSummary(call) {
			return llmtest.Fail(400)
		}
		return llmtest.Say(strings.Repeat("word ", 100))
	})
	for turn := range 20 {
		s.send(slacktest.Message{Text: fmt.Sprintf("question %d.", turn)})
		_, err := s.Slack.WaitPosts(s.ctx, turn+1)
		s.must(err)
	}
	s.settle()
	calls := s.calls()
	if growth := calls[19].Tokens - calls[0].Tokens; growth > 500 {
		t.Errorf("the prompt grew by %d tokens, past its cap", growth)
	}
	s.has(calls[19].Prompt(), "question 18.")
}

func TestMissedMessagesAreAnsweredOnceAndInOrder(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.chat("msg-0")
	s.stop()
	for _, text := range []string{"msg-1", "msg-2"} {
		if _, err := s.Slack.Say(s.ctx, slacktest.Message{Text: text}); !errors.Is(err, slacktest.ErrUndelivered) {
			t.Fatalf("a message to a bot that is away: %v", err)
		}
	}
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		return llmtest.Say("got " + strings.Join(regexp.MustCompile(`msg-\d`).FindAllString(call.Last(), -1), " "))
	})
	s.serve()
	s.waitPost("msg-2")
	s.must(s.Slack.Redeliver(s.ctx, s.send(slacktest.Message{Text: "msg-3"})))
	s.waitPost("got msg-3")
	s.serve()
	s.send(slacktest.Message{Text: "msg-4"})
	s.waitPost("got msg-4")
	var got []string
	for _, p := range s.Slack.Posts() {
		got = append(got, p.Text)
	}
	equal(s, "answers", strings.Join(got, ", "), "Noted., got msg-1 msg-2, got msg-3, got msg-4")
}

func TestAPersonSeesThatTheBotIsWorkingAndNeverWaitsForABeat(t *testing.T) {
	s := newScene(t)
	s.write("prompts/HEARTBEAT.md", checklist)
	s.serve()
	beating, answer := make(chan struct{}), make(chan struct{})
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if call.Model == "small" {
			close(beating)
			<-call.Gone
		} else {
			<-answer
		}
		return llmtest.Say("Here.")
	})
	s.must(s.Write("manifests/heartbeat.toml", beat+`schedule.every = "30m"`))
	<-beating // the watcher has loaded it
	ts := s.send(slacktest.Message{Text: "Are you there?"})
	s.must(s.Slack.Wait(s.ctx, func() bool { return len(s.Slack.Reactions(ts)) == 1 }))
	close(answer)
	s.waitPost("Here.")
	s.must(s.Slack.Wait(s.ctx, func() bool { return len(s.Slack.Reactions(ts)) == 0 }))
}

func TestAProvidersFailureIsToldWithItsCure(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.replies(llmtest.Use("remind", args{"at": "1h", "text": "Stretch"}), llmtest.Reply{Status: 401, Text: "bad key " + rig.Key})
	s.send(slacktest.Message{Text: "Remind me to stretch"})
	told := s.waitPost("could not answer").Text
	s.has(told, "401", "vigil secret set FAKE_KEY")
	s.lacks(told+s.log.String(), rig.Key)
	s.lacks(s.command(owner, "memory"), "Stretch")
	s.has(s.chat("Again, please").Prompt(), "Remind me to stretch")
}

func TestAYesHasTheLatestPostToReferTo(t *testing.T) {
	s := newScene(t)
	s.job("offer", ask)
	s.job("public", ask+`delivery.to = "#markets"`)
	s.serve()
	s.run("offer", llmtest.Say("Shall I book the table?"))
	s.run("public", llmtest.Say("Rates are up."))
	call := s.chat("yes")
	s.has(call.Last(), "Shall I book the table?")
	s.lacks(call.Prompt(), "Rates are up.")
	s.lacks(s.chat("thanks").Prompt(), "book the table")
}

func TestThreads(t *testing.T) {
	s := newScene(t)
	s.job("news", ask+`delivery.to = "#markets"`)
	s.serve()
	s.run("news", llmtest.Say("Rates are up."))
	root := s.waitPost("Rates are up.")

	call := s.talk(slacktest.Message{User: member, Channel: root.Channel, Thread: root.TS, Text: "By how much?"}, "A quarter point.")
	s.has(call.Prompt(), "Rates are up.", "Look around.")
	equal(s, "the answer's thread", s.waitPost("A quarter point.").Thread, root.TS)
	s.has(s.talk(slacktest.Message{Channel: root.Channel, Thread: root.TS, Text: "Since when?"}, "Today.").Prompt(), "By how much?", "A quarter point.")

	s.Model.Forget()
	chatter := s.send(slacktest.Message{Channel: slacktest.General, Text: "Lunch?"})
	s.send(slacktest.Message{User: member, Channel: slacktest.General, Thread: chatter, Text: "Yes."})
	s.send(slacktest.Message{User: stranger, Channel: root.Channel, Thread: root.TS, Text: mention + "hello"})
	s.settle()
	equal(s, "calls for what was not meant for the bot", len(s.calls()), 0)

	s.lacks(s.talk(slacktest.Message{Channel: slacktest.General, Text: mention + "what is new?"}, "Not much.").Prompt(), "By how much?")
	equal(s, "answers to one mention", len(s.Slack.Saying("Not much.")), 1)
	if s.waitPost("Not much.").Thread == "" {
		t.Error("a mention was not answered in its thread")
	}
}

func TestTheShellAsksEachTime(t *testing.T) {
	s := newScene(t)
	s.settings(`chat.tools = ["shell"]`)
	s.serve()
	request := func(file string) slacktest.Post {
		s.replies(llmtest.Use("shell", args{"command": "echo made > " + file}), llmtest.Say("Finished "+file))
		s.send(slacktest.Message{Text: "Make " + file})
		return s.waitPost("echo made > " + file)
	}

	first, before := request("one"), len(s.Slack.Ephemeral())
	s.must(s.Slack.Click(s.ctx, member, first, "approve"))
	s.has(s.answerAfter(before), "Only an owner")
	equal(s, "the file before consent", s.read("one"), "")
	s.must(s.Slack.Click(s.ctx, owner, first, "approve"))
	s.waitPost("Finished one")
	equal(s, "the file after consent", s.read("one"), "made\n")

	s.must(s.Slack.Click(s.ctx, owner, request("two"), "reject"))
	s.waitPost("Finished two")
	s.has(s.calls()[1].Last(), "rejected")

	third := request("three")
	s.send(slacktest.Message{Text: "Never mind"})
	s.waitPost("Finished three")
	s.must(s.Slack.Click(s.ctx, owner, third, "approve"))
	s.waitPost("no longer open")
	equal(s, "files that were not approved", s.read("two")+s.read("three"), "")
}

func TestATurnThatMayHaveHadAnEffectIsNotRepeated(t *testing.T) {
	s := newScene(t)
	s.serve()
	hanging := make(chan struct{})
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if call.AfterTool() {
			close(hanging)
			<-call.Gone
		}
		return llmtest.Use("writeFile", args{"path": "todo.md", "content": "- [ ] milk"})
	})
	s.send(slacktest.Message{Text: "Add milk"})
	<-hanging
	s.must(s.bot.Crash())
	s.Model.Forget()
	s.serve()
	s.waitPost("a part may have been done")
	equal(s, "calls after the restart", len(s.calls()), 0)
	equal(s, "the note", s.read("notes/todo.md"), "- [ ] milk")
}

func TestOwnersCanChatWhenTheBudgetIsSpent(t *testing.T) {
	s := newScene(t)
	s.settings("budget.dailyTokens = 10")
	s.serve()
	s.chat("Hello")
	s.send(slacktest.Message{User: member, Text: "Hello"})
	equal(s, "where the refusal went", s.waitPost("could not answer").Channel, slacktest.DM(member))
	equal(s, "where the notice went", s.waitPost("A member's message").Channel, slacktest.DM(owner))
}

func TestLinesThatComeDuringATurnAreAnsweredTogetherAndOnceAcrossACrash(t *testing.T) {
	s := newScene(t)
	s.serve()
	first, release, second := make(chan struct{}), make(chan struct{}), make(chan struct{})
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		if strings.Contains(call.Last(), "line-1") {
			close(first)
			<-release
		} else {
			close(second)
			<-call.Gone
		}
		return llmtest.Say("First.")
	})
	s.send(slacktest.Message{Text: "line-1"})
	<-first
	s.send(slacktest.Message{Text: "line-2"})
	s.send(slacktest.Message{Text: "line-3", File: "list.txt", FileType: "text/plain", FileData: "coffee beans"})
	close(release)
	<-second
	s.waitPost("First.")
	s.must(s.bot.Crash())
	s.replies(llmtest.Say("The rest."))
	s.serve()
	s.pass(time.Minute) // If the crash came before Slack's answer, the first reply is looked for after a wait.
	s.waitPost("The rest.")
	s.settle()
	equal(s, "calls after the restart", len(s.calls()), 1)
	s.has(s.calls()[0].Last(), "line-2\nline-3", "coffee beans")
	equal(s, "answers", len(s.Slack.Posts()), 2)
	equal(s, "copies of the file", strings.Count(s.chat("Which?", llmtest.Use("readFile", args{"path": "."})).Last(), "list.txt"), 1)
}

func TestAVoiceClipIsHeardAndShown(t *testing.T) {
	const listener = `chat.transcriptionModel = "fake/ears"`
	for name, c := range map[string]struct{ settings, transcription, heard string }{
		"by Slack":             {listener, `{"status": "complete", "preview": {"content": "買咖啡豆"}}`, "買咖啡豆"},
		"by a model":           {listener, `{"status": "processing"}`, "買牛奶"},
		"past Slack's preview": {listener, `{"status": "complete", "preview": {"content": "買", "has_more": true}}`, "買牛奶"},
		"by nothing":           {"", `{"status": "none"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.settings(c.settings)
			s.serve()
			s.replies(llmtest.Say("Noted."))
			s.send(slacktest.Message{File: "audio.m4a", FileType: "audio/mp4", FileData: "買牛奶", FileFields: `{"subtype": "slack_audio", "transcription": ` + c.transcription + `}`})
			if c.heard == "" {
				s.has(s.waitPost("could not hear").Text, "transcriptionModel")
				s.settle()
				equal(s, "posts and calls", [2]int{len(s.Slack.Posts()), len(s.calls())}, [2]int{1, 0})
				return
			}
			s.has(s.waitPost("Noted.").Text, c.heard)
			s.has(s.calls()[0].Last(), "[voice] "+c.heard)
			s.has(s.chat("And then?").Prompt(), "[voice] "+c.heard)
		})
	}
}

func TestAFileIsReadForAWeekByItsSenderAlone(t *testing.T) {
	s := newScene(t)
	s.write("notes/todo.md", "my diary")
	s.serve()
	long := strings.Repeat("A clause of the usual sort, which says little.\n", 1500) + "The penalty is 15%."
	first := s.talk(slacktest.Message{Text: "Sum it up", File: "terms.txt", FileType: "text/plain", FileData: long}, "Long.")
	s.has(first.Last(), "<data>terms.txt</data>", "1501 lines. Read on with offset")
	s.lacks(first.Last(), "15%")
	s.talk(slacktest.Message{File: "shot.png", FileType: "image/png", FileData: "pixels"}, "A picture.")
	s.talk(slacktest.Message{User: member, File: "mine.txt", FileType: "text/plain", FileData: "the member's own"}, "Short.")

	s.serve()
	s.pass(6 * 24 * time.Hour)
	end := llmtest.Use("readFile", args{"path": "terms.txt", "offset": 1500})
	later := s.chat("And the penalty?", end)
	s.has(later.Last(), "15%")
	s.has(s.calls()[0].Last(), "] terms.txt", "] shot.png")
	equal(s, "images that were not asked for", len(later.Files), 0)
	equal(s, "images that were asked for", len(s.chat("Look again", llmtest.Use("readFile", args{"path": "shot.png"})).Files), 1)

	mine, diary := llmtest.Use("readFile", args{"path": "mine.txt"}), llmtest.Use("readFile", args{"path": "todo.md"})
	members := s.talk(slacktest.Message{User: member, Text: "Read"}, "For the member.", end, diary, mine).Prompt()
	s.has(members, "the member's own")
	s.lacks(members, "15%", "my diary")
	s.lacks(s.chat("Read", mine).Prompt(), "the member's own")
	inChannel := slacktest.Message{Channel: slacktest.General, Text: mention + "read", File: "a.txt", FileType: "text/plain", FileData: "a"}
	s.lacks(s.talk(inChannel, "For the channel.", end, diary).Prompt(), "15%", "my diary", "shot.png")

	s.pass(24 * time.Hour)
	s.lacks(s.chat("Once more", end).Prompt(), "15%", "] terms.txt")
}

func TestAWordFileIsReadOrRefusedWithItsCure(t *testing.T) {
	s := newScene(t)
	s.serve()
	var file strings.Builder
	archive := zip.NewWriter(&file)
	body, err := archive.Create("word/document.xml")
	s.must(err)
	_, err = fmt.Fprint(body, `<document xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><body><p><r><t>違約金</t></r></p></body></document>`)
	s.must(errors.Join(err, archive.Close()))
	word := slacktest.Message{File: "合約.docx", FileType: "application/octet-stream", FileData: file.String()}
	s.has(s.talk(word, "Read.").Last(), "<data>合約.docx</data>", "違約金")

	word.FileData = "not a zip"
	s.has(s.talk(word, "Unread.").Last(), "could not be read")
	s.has(s.waitPost("I could not read").Text, "合約.docx", "PDF")
}

func TestWhatIsLeftOutOfAForwardOrAThreadCanBeRead(t *testing.T) {
	s := newScene(t)
	s.serve()
	filler := strings.Repeat("nothing much happened here ", 130)
	forward := `[{"is_share": true, "text": "` + strings.Repeat(filler+`\n`, 20) + `The invoice is overdue."}]`
	call := s.talk(slacktest.Message{Text: "What now?", Attachments: forward}, "Pay.", llmtest.Use("readFile", args{"path": "forwarded.txt", "offset": 20}))
	s.lacks(s.calls()[0].Prompt(), "overdue")
	s.has(call.Last(), "overdue")

	root := s.send(slacktest.Message{User: member, Channel: slacktest.General, Text: "The deploy failed."})
	for _, text := range []string{"It was step four. " + filler, filler, filler, filler} {
		s.send(slacktest.Message{User: member, Channel: slacktest.General, Thread: root, Text: text})
	}
	call = s.talk(slacktest.Message{Channel: slacktest.General, Thread: root, Text: mention + "why?"}, "Four.", llmtest.Use("readFile", args{"path": "thread.txt"}))
	s.has(s.calls()[0].Last(), "The deploy failed.", `readFile "thread.txt"`)
	s.lacks(s.calls()[0].Prompt(), "step four")
	s.has(call.Last(), "step four")
}

func TestATurnHasAsManyStepsAsTheSettingsSay(t *testing.T) {
	s := newScene(t)
	s.settings("chat.maxSteps = 3")
	s.serve()
	recall := llmtest.Use("recall", args{"query": "cat"})
	last := s.chat("Look hard", recall, recall)
	equal(s, "calls barred at the second and the last step", [2]bool{s.calls()[1].NoCalls, last.NoCalls}, [2]bool{false, true})
	s.has(strings.Join(last.Tools, " "), "recall")
}
