package app_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
)

// The README's first screen quotes this scene, so that it shows what Vigil really prints.
func TestTheREADMEsScene(t *testing.T) {
	const address, news = "https://example.com/tickets", "Saturday's tickets are on sale, from $40."
	s := newScene(t)
	page := s.site("text/html", "<main><h1>Spring concert</h1><p>Saturday: sold out</p></main>")
	s.settings(`allowHosts = ["127.0.0.1"]` + "\n")
	s.serve()

	wish := "Look at " + page.url + " every 15 minutes, and tell me if I can get in on Saturday."
	s.talk(slacktest.Message{Text: wish}, "Have a look.", llmtest.Use("editConfig", args{
		"summary": "Watch for Saturday's tickets",
		"files": []args{{"path": "manifests/tickets.toml", "content": `model = "cheap"
reuse = "12h"
schedule.every = "15m"
payload = { kind = "agentTurn", tools = ["fetch"], message = "Can I get in on Saturday? See ` + page.url + `" }
`}},
	}))
	proposal := s.waitPost("Proposal:")
	s.Model.Forget()
	s.Model.Script(func(call llmtest.Call) llmtest.Reply {
		switch {
		case !call.AfterTool():
			return llmtest.Use("fetch", args{"url": page.url})
		case strings.Contains(call.Last(), "from $40"):
			return llmtest.Say(news)
		default:
			return llmtest.Say("NO_REPLY")
		}
	})
	s.decide(proposal, "approve")
	for range 47 {
		s.pass(15 * time.Minute)
	}
	equal(s, "model calls in 48 looks", len(s.calls()), 2)
	why := s.command(owner, "why tickets")

	onSale := "<main><h1>Spring concert</h1><p>Saturday: from $40</p></main>"
	page.page.Store(&onSale)
	s.pass(15 * time.Minute)

	told := s.waitPost(news)
	prices := slices.Concat([]int{100, 80, 70, 85}, slices.Repeat([]int{95, 99}, 19))
	fewer := newScene(t).fares("Tell me of the fare only under $90", prices...)

	said := strings.Join([]string{wish, proposal.Text, why, told.Text, fewer.Text}, "\n")
	said = strings.NewReplacer(page.url, address, "*", "", "`", "").Replace(said)
	readme, err := os.ReadFile("../../../README.md")
	s.must(err)
	// The scene's lines are the indented ones of its block.
	block := regexp.MustCompile("(?s)```text\n(.*?)```").FindSubmatch(readme)
	if block == nil {
		t.Fatalf("the README lacks the scene:\n%s", said)
	}
	for _, line := range regexp.MustCompile(`(?m)^ +(.+)$`).FindAllSubmatch(block[1], -1) {
		s.has(said, string(line[1]))
	}
}
