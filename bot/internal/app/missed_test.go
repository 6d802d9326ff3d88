package app_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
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
