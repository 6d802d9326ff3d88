package slack

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/post"
)

func decision() []post.Button {
	return []post.Button{{Action: post.Approve, Label: "Approve", Value: "7"}, {Action: post.Reject, Label: "Reject", Value: "7"}}
}

func TestOnlyMentionPings(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	got := r.send(post.Part{
		Channel: slacktest.General, Thread: "1.5", Text: "# News\n**<!channel>** & [more](https://example.com)",
		Mention: []string{"@here", "U123", "S456"}, Buttons: decision(),
	})
	equal(t, got, slacktest.Post{
		Channel: slacktest.General, Thread: "1.5", TS: got.TS,
		Fallback: "<!here> <@U123> <!subteam^S456> News &lt;!channel&gt; &amp; more",
		Content: slacktest.Content{
			Text:    "<!here> <@U123> <!subteam^S456>\n# News\n**&lt;!channel>** & [more](https://example.com)",
			Blocks:  []string{"section", "markdown", "actions"},
			Buttons: []slacktest.Button{{Action: "approve", Label: "Approve", Value: "7"}, {Action: "reject", Label: "Reject", Value: "7"}},
		},
	})
}

func TestBadMessagesAreNotSent(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	for want, m := range map[string]post.Part{
		"delivery.mention": {Text: "hi", Mention: []string{"U1><!here"}},
		"no text":          {Text: " \n"},
	} {
		_, err := r.client.Send(r.ctx, m)
		assert.Contains(t, faultOf(t, err).Error(), want)
	}
	equal(t, r.slack.Calls("chat.postMessage"), 0)
}

func TestEveryPartOfALongPostIsAccepted(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	const lines = 3000
	var shown strings.Builder
	for _, part := range r.client.Split(strings.Repeat("a < b 字\n", lines)) {
		got := r.send(post.Part{Channel: slacktest.General, Text: part})
		equal(t, got.Blocks, []string{"markdown"})
		shown.WriteString(got.Text)
	}
	equal(t, strings.Count(shown.String(), "a &lt; b 字"), lines)
}

func TestRefusedBlocksFallBack(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := post.Part{Channel: slacktest.General, Text: "<!here> " + strings.Repeat("word ", 1000) + "end", Buttons: decision()}

	r.slack.Fail(slacktest.InvalidBlocks)
	got := r.send(m)
	equal(t, got.Blocks, []string{"section", "section", "actions"})
	assert.Contains(t, got.Text, "<\u200b!here>", "end")

	r.slack.Fail(slacktest.InvalidBlocks, slacktest.InvalidBlocks)
	got = r.send(m)
	equal(t, got.Blocks, nil)
	assert.Contains(t, got.Text, "&lt;!here&gt;", "end")
}

func TestSendFaults(t *testing.T) {
	type verdict struct {
		Retryable, Ambiguous bool
		RetryAfter           time.Duration
	}
	fail := func(f slacktest.Fault) func(*slacktest.Server) { return func(s *slacktest.Server) { s.Fail(f) } }
	become := func(c slacktest.Channel) func(*slacktest.Server) {
		c.ID = slacktest.General
		return func(s *slacktest.Server) { s.SetChannel(c) }
	}
	for name, test := range map[string]struct {
		arrange func(*slacktest.Server)
		want    verdict
		words   string
	}{
		"429":         {fail(slacktest.RateLimited), verdict{Retryable: true, RetryAfter: time.Second}, "limiting"},
		"503":         {fail(slacktest.Unavailable), verdict{Retryable: true, Ambiguous: true}, "503"},
		"403":         {fail(slacktest.Forbidden), verdict{Retryable: true, Ambiguous: true}, "403"},
		"404":         {fail(slacktest.NotFound), verdict{Retryable: true, Ambiguous: true}, "404"},
		"unlisted":    {fail(slacktest.Unlisted), verdict{Retryable: true, Ambiguous: true}, "not_yet_documented"},
		"lost answer": {fail(slacktest.Lost), verdict{Retryable: true, Ambiguous: true}, "did not arrive"},
		"refused":     {(*slacktest.Server).Close, verdict{Retryable: true}, "cannot reach Slack"},
		"revoked":     {func(s *slacktest.Server) { s.Revoke(slacktest.BotToken) }, verdict{Retryable: true}, "secret set SLACK_BOT_TOKEN"},
		"not joined":  {become(slacktest.Channel{}), verdict{}, slacktest.General + ": the bot is not in the channel: invite the bot: /invite @Vigil"},
		"hidden":      {become(slacktest.Channel{Private: true}), verdict{}, "/invite @Vigil"},
		"archived":    {become(slacktest.Channel{Joined: true, Archived: true}), verdict{}, "unarchive"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slacktest.Options{})
			test.arrange(r.slack)
			_, err := r.client.Send(r.ctx, post.Part{Channel: slacktest.General, Text: "hi"})
			f := faultOf(t, err)
			equal(t, verdict{f.Retryable, f.Ambiguous, f.RetryAfter}, test.want)
			assert.Contains(t, f.Error(), test.words)
		})
	}
}

func TestMissingScopeIsNamed(t *testing.T) {
	r := newRig(t, manifestWithout(t, "chat:write"))
	_, err := r.client.Send(r.ctx, post.Part{Channel: slacktest.General, Text: "hi"})
	equal(t, faultOf(t, err).Retryable, false)
	assert.Contains(t, err.Error(), "chat:write", "reinstall")
}

func TestStateTellsOfARefusedToken(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := post.Part{Channel: slacktest.General, Text: "hi"}
	r.slack.Revoke(slacktest.BotToken)
	_, err := r.client.Send(r.ctx, m)
	equal(t, r.client.State().Problem, faultOf(t, err).Error())
	r.slack.Restore(slacktest.BotToken)
	r.send(m)
	equal(t, r.client.State().Problem, "")
}

func TestAStuckPostIsUnclearAndFound(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.slack.Fail(slacktest.Stuck)
	m := post.Part{Key: "k", Channel: slacktest.General, Text: "hi"}
	ctx, giveUp := context.WithCancel(r.ctx)
	failed := make(chan error)
	go func() {
		_, err := r.client.Send(ctx, m)
		failed <- err
	}()
	kept, err := r.slack.WaitPost(r.ctx, "hi")
	r.ok(err)
	giveUp()
	equal(t, faultOf(t, <-failed).Ambiguous, true)
	ts, err := r.client.Find(r.ctx, m, time.Now())
	r.ok(err)
	equal(t, ts, kept.TS)
}

func TestPacingIsByChannelAndSparesReplies(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	r.client.unpaced = false
	m := post.Part{Channel: slacktest.General, Text: "hi"}
	r.send(m)
	// Book the channel's next hours, far past the context's deadline.
	for range 1000 {
		r.client.pacers[slacktest.General].ReserveN(time.Now(), postBurst)
	}
	_, err := r.client.Send(r.ctx, m)
	f := faultOf(t, err)
	equal(t, []bool{f.Retryable, f.Ambiguous}, []bool{true, false})

	m.Reply = true
	r.send(m)
	r.send(post.Part{Channel: slacktest.Markets, Text: "hi"})
	equal(t, len(r.slack.Posts()), 3)
}

func TestResolve(t *testing.T) {
	r := newRig(t, slacktest.Options{PageSize: 1})
	for target, want := range map[string]string{
		"#Markets": slacktest.Markets, "#private": slacktest.Private, "#" + slacktest.General: slacktest.General,
		"C123": "C123", "channel:G123": "G123", "D123": "D123", "U123": "DU123", "user:U123": "DU123",
	} {
		got, err := r.client.Resolve(r.ctx, target)
		r.ok(err)
		equal(t, got, want)
	}
	equal(t, []int{r.slack.Calls("users.conversations"), r.slack.Calls("conversations.open")}, []int{3, 1})

	for target, want := range map[string]string{"#closed": "/invite @Vigil", "markets": `"#name"`, "user:C1": `"#name"`, "": `"#name"`, post.Owner: "no owner is paired yet"} {
		_, err := r.client.Resolve(r.ctx, target)
		assert.Contains(t, faultOf(t, err).Error(), want)
		equal(t, faultOf(t, err).Retryable, target == post.Owner)
	}
}

func TestANameFollowsItsNewChannel(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	old, err := r.client.Resolve(r.ctx, "#markets")
	r.ok(err)
	r.slack.SetChannel(slacktest.Channel{ID: old, Name: "markets-old", Joined: true, Archived: true})
	r.slack.SetChannel(slacktest.Channel{ID: "C0NEW", Name: "markets", Joined: true})
	_, err = r.client.Send(r.ctx, post.Part{Channel: old, Text: "hi"})
	assert.Contains(t, faultOf(t, err).Cause.String(), "#markets: the channel is archived")
	got, err := r.client.Resolve(r.ctx, "#markets")
	r.ok(err)
	equal(t, got, "C0NEW")
}

func BenchmarkSend(b *testing.B) {
	r := newRig(b, slacktest.Options{})
	m := post.Part{Key: "k", Channel: slacktest.General, Text: strings.Repeat("Rates are **up** when `a < b`. ", 30)}
	for b.Loop() {
		_, err := r.client.Send(b.Context(), m)
		r.ok(err)
	}
}

func TestABlockMismatchIsFinal(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	m := post.Part{Channel: slacktest.General, Text: "a"}
	ts := r.send(m).TS
	r.slack.Fail(slacktest.BlockMismatch)
	equal(t, faultOf(t, r.client.Update(r.ctx, ts, m)).Retryable, false)
}

func TestAButtonCanAskFirst(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	sent := r.send(post.Part{Channel: slacktest.General, Text: "Down.", Buttons: []post.Button{
		{Action: post.Why, Label: "Why"},
		{Action: post.Run, Label: "Restart", Confirm: "Restart the API?"},
		{Action: post.Pause, Label: strings.Repeat("長", 70), Confirm: strings.Repeat("a", 301)},
	}})
	equal(t, sent.Confirms, []string{"Restart the API?", strings.Repeat("a", 299) + "…"})
}
