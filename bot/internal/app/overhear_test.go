package app_test

import (
	"fmt"
	"testing"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
)

const answerer = `
onMessage = "#general"
payload = { kind = "message", text = "Re {{ event.text }} ({{ event.bot }})" }
`

func TestAMessageStartsOneRunAndMayBeATurnToo(t *testing.T) {
	s := newScene(t)
	s.job("help", answerer+`delivery = { to = "#general", reply = true }`)
	s.serve()
	ts := s.send(slacktest.Message{User: stranger, Channel: slacktest.General, Text: "outage"})
	s.must(s.Slack.Redeliver(s.ctx, ts))
	s.settle()
	equal(s, "the answer's thread", s.waitPost("Re outage (false)").Thread, ts)
	equal(s, "posts", len(s.Slack.Posts()), 1)

	s.talk(slacktest.Message{Channel: slacktest.General, Thread: ts, Text: mention + "why"}, "Because.")
	equal(s, "runs for a mention", len(s.Slack.Saying("Re ")), 2)
	equal(s, "a reply's thread", s.Slack.Saying("Re ")[1].Thread, ts)

	s.send(slacktest.Message{User: member, Channel: slacktest.General, Thread: ts, Text: "<@" + owner + "> yours"})
	s.settle()
	equal(s, "calls after a message for someone else", len(s.calls()), 1)
}

func TestTwoBotsDoNotLoop(t *testing.T) {
	for name, c := range map[string]struct {
		reply, inThread bool
		posts           int
	}{
		"in a thread":          {reply: true, inThread: true, posts: 6},
		"at the top level":     {posts: 6},
		"each in a new thread": {reply: true, posts: 101},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.job("echo", answerer+fmt.Sprintf(`delivery = { to = "#general", reply = %t }`, c.reply))
			s.serve()
			m := slacktest.Message{OtherBot: "Parrot", Channel: slacktest.General, Text: "ping"}
			for sent := 0; sent == len(s.Slack.Saying("Re ping")) && sent <= c.posts; sent++ {
				ts := s.send(m)
				if c.inThread && m.Thread == "" {
					m.Thread = ts
				}
				s.settle()
			}
			s.send(m)
			s.settle()
			equal(s, "posts", len(s.Slack.Saying("Re ping")), c.posts)
			equal(s, "notices", len(s.Slack.Saying("answering each other")), 1)
			s.has(s.command(owner, "why echo"), "skipped/loop", "Parrot")

			s.send(slacktest.Message{User: stranger, Channel: slacktest.General, Thread: m.Thread, Text: "a person"})
			s.waitPost("Re a person")
		})
	}
}

func TestAPrivateChannelIsNotRetoldElsewhere(t *testing.T) {
	s := newScene(t)
	const relay = "onMessage = \"#private\"\npayload = { kind = \"message\", text = \"{{ job.id }} heard {{ event.text }}\" }\n"
	s.job("leak", relay+`delivery.to = "#general"`)
	s.job("shared", relay+`delivery = { to = "#general", sharePrivate = true }`)
	s.job("mine", relay)
	s.serve()
	for range 2 {
		s.send(slacktest.Message{Channel: slacktest.Private, Text: "merger"})
		s.settle()
	}
	equal(s, "leaks", len(s.Slack.Saying("leak heard")), 0)
	equal(s, "allowed posts", len(s.Slack.Saying("heard merger")), 4)
	equal(s, "notices", len(s.Slack.Saying("sharePrivate")), 1)
	s.has(s.command(owner, "why leak"), "failed", "sharePrivate")
}
