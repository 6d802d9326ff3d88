package app_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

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
		call := s.talk(slacktest.Message{Text: question}, fmt.Sprintf("%s(%d)", answer, turn))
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
	s.has(s.calls()[0].Prompt(), summaryText, "(100)")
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
	s.Model.Script(func(call llmtest.Call) llmtest.Reply { return llmtest.Say("got " + call.Last()[len(call.Last())-5:]) })
	s.serve()
	s.waitPost("got msg-2")
	s.must(s.Slack.Redeliver(s.ctx, s.send(slacktest.Message{Text: "msg-3"})))
	s.waitPost("got msg-3")
	s.serve()
	s.send(slacktest.Message{Text: "msg-4"})
	s.waitPost("got msg-4")
	var got []string
	for _, p := range s.Slack.Posts() {
		got = append(got, p.Text)
	}
	equal(s, "answers", strings.Join(got, ", "), "Noted., got msg-1, got msg-2, got msg-3, got msg-4")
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
