package app_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/llmtest"
)

func TestAMissedMessageIsFetchedOnceHistoryWorksAgain(t *testing.T) {
	s := newScene(t)
	s.serve()
	s.chat("Hello")
	s.replies(llmtest.Say("Here at last."))
	s.Slack.Offline(true)
	s.must(s.Slack.WaitDisconnected(s.ctx))
	if _, err := s.Slack.Say(s.ctx, slacktest.Message{Text: "Anyone?"}); !errors.Is(err, slacktest.ErrUndelivered) {
		t.Fatalf("a message to a bot that is away: %v", err)
	}
	s.Slack.Revoke(slacktest.BotToken)
	s.Slack.Offline(false)
	for tick := ticks(s); !strings.Contains(s.log.String(), "cannot be fetched yet"); {
		tick()
	}
	s.Slack.Restore(slacktest.BotToken)
	s.waitPost("Here at last.")
}

func relay(channel string) string {
	return `onMessage = "` + channel + `"` + "\n" + `payload = { kind = "message", text = "{{ job.id }} heard {{ event.text }}" }`
}

// unheard has someone write while the bot has no socket.
func (s *scene) unheard(m slacktest.Message) string {
	s.t.Helper()
	s.clock.Add(time.Second)
	ts, err := s.Slack.Say(s.ctx, m)
	if !errors.Is(err, slacktest.ErrUndelivered) {
		s.t.Fatalf("a message to a bot that is away: %v", err)
	}
	return ts
}

// caughtUp returns once the bot has dealt with what it missed, for which a stranger's DM waits.
func (s *scene) caughtUp() {
	s.t.Helper()
	s.send(slacktest.Message{User: stranger, Text: "hello"})
	s.settle()
}

// texts returns what the posts that contain part say, in order.
func (s *scene) texts(part string) string {
	var lines []string
	for _, p := range s.Slack.Saying(part) {
		line, _, _ := strings.Cut(p.Text, "\n")
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func inGeneral(thread, text string) slacktest.Message {
	return slacktest.Message{Channel: slacktest.General, Thread: thread, Text: text}
}

func TestMissedMessagesStartTheirJobOnceAndInOrder(t *testing.T) {
	for name, c := range map[string]struct{ leave, back func(*scene) }{
		"stopped": {(*scene).stop, (*scene).serve},
		"offline": {
			func(s *scene) { s.Slack.Offline(true); s.must(s.Slack.WaitDisconnected(s.ctx)) },
			func(s *scene) { s.Slack.Offline(false); s.must(s.Slack.WaitConnected(s.ctx)) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.job("j", relay("#general"))
			s.serve()
			first := s.send(inGeneral("", "1"))
			s.settle()
			c.leave(s)
			s.unheard(inGeneral("", "2"))
			s.unheard(inGeneral(first, "3"))
			s.unheard(slacktest.Message{Channel: slacktest.Markets, Text: "elsewhere"})
			s.unheard(inGeneral("", "4"))
			c.back(s)
			s.send(inGeneral("", "5"))
			s.settle()
			s.serve()
			s.caughtUp()
			equal(s, "posts", s.texts("heard"), "j heard 1; j heard 2; j heard 3; j heard 4; j heard 5")
		})
	}
}

func TestWhatCameBeforeAJobIsOldNews(t *testing.T) {
	s := newScene(t)
	s.job("old", relay("#markets"))
	s.serve()
	s.caughtUp()
	s.send(inGeneral("", "before"))
	s.stop()
	s.unheard(inGeneral("", "still before"))
	s.unheard(slacktest.Message{Channel: slacktest.Markets, Text: "news"})
	s.job("new", relay("#general"))
	s.must(os.Rename(filepath.Join(s.Dir, "manifests/old.toml"), filepath.Join(s.Dir, "manifests/renamed.toml")))
	s.serve()
	s.caughtUp()
	equal(s, "posts", s.texts("heard"), "renamed heard news")
}

func TestWhatCameBeforeAnUpgradeIsOldNews(t *testing.T) {
	s := newScene(t)
	s.job("j", relay("#general"))
	s.serve()
	s.caughtUp()
	s.must(jobs.Fact[*struct{}]("audience").Set(s.ctx, s.bot.Engine, nil)) // An earlier release kept none.
	s.stop()
	s.unheard(inGeneral("", mention+"hello"))
	s.serve()
	s.caughtUp()
	equal(s, "posts", len(s.Slack.Posts()), 0)
	equal(s, "calls", len(s.calls()), 0)
}

func TestMissedMentionsAndRepliesAreAnswered(t *testing.T) {
	s := newScene(t)
	s.serve()
	asked := s.send(inGeneral("", mention+"first"))
	chat := s.send(inGeneral("", "among people"))
	s.send(inGeneral(chat, "not for the bot"))
	s.settle()
	s.stop()
	s.unheard(inGeneral(asked, "and then"))
	s.unheard(inGeneral(chat, mention+"join us"))
	s.unheard(inGeneral(chat, "and say why"))
	s.unheard(inGeneral(chat, "<@"+member+"> yours"))
	s.unheard(slacktest.Message{User: stranger, Channel: slacktest.General, Text: mention + "barred"})
	s.unheard(slacktest.Message{Channel: slacktest.Private, Text: mention + "in private"})
	s.replies(llmtest.Say("Answered."))
	for range 2 {
		s.serve()
		s.caughtUp()
	}
	var asks string
	for _, call := range s.calls() {
		_, own, _ := strings.Cut(call.Last(), "\n"+owner+": ") // The thread's other messages come before.
		asks += own + "\n"
	}
	for _, text := range []string{"and then", "join us", "and say why", "in private"} {
		equal(s, "times that the model is asked "+text, strings.Count(asks, text), 1)
	}
	equal(s, "in order", strings.Index(asks, "join us") < strings.Index(asks, "and say why"), true)
	s.lacks(asks, "first", "not for the bot", "yours", "barred")
}

func TestALongAbsenceIsTold(t *testing.T) {
	s := newScene(t)
	s.job("j", relay("#general"))
	s.serve()
	s.caughtUp()
	s.stop()
	s.unheard(inGeneral("", "too old"))
	s.clock.Add(8 * 24 * time.Hour)
	s.unheard(inGeneral("", "recent"))
	for range 2 {
		s.serve()
		s.caughtUp()
	}
	equal(s, "posts", s.texts("heard"), "j heard recent")
	equal(s, "notices", len(s.Slack.Saying("more than 7 days")), 1)
}

func TestAHistoryThatCannotBeReadIsToldOnceAndHoldsUpNoOther(t *testing.T) {
	s := newScene(t)
	s.job("j", relay("#general"))
	s.serve()
	s.caughtUp()
	for _, text := range []string{"1", "2"} {
		s.stop()
		s.unheard(inGeneral("", text))
		s.Slack.FailReads(slacktest.MissingScope)
		s.serve()
		s.caughtUp()
	}
	equal(s, "posts", s.texts("heard"), "j heard 1; j heard 2")
	equal(s, "notices", len(s.Slack.Saying("cannot be fetched")), 1)
	s.has(s.texts("cannot be fetched"), "lacks a scope", "reinstall")
}

func TestAChannelThatCannotBeHeardIsToldOnceUntilItWorks(t *testing.T) {
	s := newScene(t)
	s.job("fine", relay("#General"))
	s.job("byid", relay(slacktest.Private))
	s.job("off", "enabled = false\n"+relay("#unused"))
	s.job("uninvited", relay("#closed"))
	s.serve()
	s.has(s.waitPost("cannot hear #closed").Text, "uninvited", "/invite @Vigil")
	s.serve()
	s.job("typo", relay("#nosuch"))
	s.waitPost("cannot hear #nosuch")
	equal(s, "notices", len(s.Slack.Posts()), 2)

	s.Slack.SetChannel(slacktest.Channel{ID: slacktest.Closed, Name: "closed", Joined: true})
	s.send(slacktest.Message{Channel: slacktest.Closed, Text: "welcome"})
	s.waitPost("uninvited heard welcome")
	s.Slack.SetChannel(slacktest.Channel{ID: slacktest.Closed, Name: "closed"})
	s.job("any", ask)
	s.must(s.Slack.Wait(s.ctx, func() bool { return len(s.Slack.Saying("cannot hear #closed")) == 2 }))
}

func TestASecondJobOnAChannelGetsNoOldNews(t *testing.T) {
	s := newScene(t)
	s.job("old", relay("#general"))
	s.serve()
	s.caughtUp()
	s.stop()
	s.unheard(inGeneral("", "news"))
	s.job("new", relay("#general"))
	s.serve()
	s.caughtUp()
	equal(s, "posts", s.texts("heard"), "old heard news")
}

func TestAMessageIsStillKnownAfterDaysAway(t *testing.T) {
	s := newScene(t)
	s.job("j", relay("#general"))
	s.serve()
	s.caughtUp()
	s.send(inGeneral("", "news"))
	s.settle()
	s.stop()
	s.clock.Add(6 * 24 * time.Hour)
	s.serve()
	s.caughtUp()
	equal(s, "posts", s.texts("heard"), "j heard news")
}
