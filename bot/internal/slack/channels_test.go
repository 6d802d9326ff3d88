package slack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

func TestHistory(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	r := newRig(t, slacktest.Options{PageSize: 2, Now: func() time.Time { return now }})
	say := func(m slacktest.Message) string {
		m.Channel = slacktest.General
		return r.say(m)
	}
	say(slacktest.Message{Text: "too old"})
	now = now.Add(time.Hour)
	lunch := say(slacktest.Message{Text: "lunch &amp; tea?"})
	say(slacktest.Message{Text: "yes", Thread: lunch})
	say(slacktest.Message{Text: "joined", Subtype: "channel_join"})
	r.send(post.Part{Channel: slacktest.General, Text: "the bot's own"})
	say(slacktest.Message{OtherBot: "Alerts", Attachments: `[{"title":"[FIRING] Disk","text":"90% full","fallback":"x","fields":[{"title":"host","value":"db1"}]}]`})
	say(slacktest.Message{OtherBot: "CI", Text: "Build *red*", Blocks: `[{"type":"header","text":{"type":"plain_text","text":"Build red"}},
		{"type":"section","fields":[{"type":"mrkdwn","text":"<https://ci.test/1|log>"}]},
		{"type":"actions","elements":[{"type":"button","text":{"type":"plain_text","text":"Retry"}}]}]`})

	got, err := r.client.History(r.ctx, "#general", now.Add(-time.Minute))
	r.ok(err)
	equal(t, got.Messages[0], post.Said{
		Channel: slacktest.General, TS: lunch, Public: true, User: slacktest.Owner, Name: "Person " + slacktest.Owner, Text: "lunch & tea?",
		Time: now, Link: "https://team.slack.test/archives/C0GENERAL0/p1799143200000000", Replies: 1,
	})
	var bots []string
	for _, said := range got.Messages[1:] {
		bots = append(bots, fmt.Sprint(said.Bot, " ", said.Name, ": ", said.Text))
	}
	equal(t, bots, []string{"true Alerts: [FIRING] Disk\n90% full\nhost: db1", "true CI: Build red\nlog (https://ci.test/1)"})
	equal(t, []bool{got.Public, got.More}, []bool{true, false})

	r.slack.SetChannel(slacktest.Channel{ID: slacktest.General, Name: "general", Joined: true, Private: true})
	got, err = r.client.History(r.ctx, "#general", now.Add(-time.Minute))
	r.ok(err)
	equal(t, []bool{got.Public, got.Messages[0].Public}, []bool{false, false})
}

func TestOnlyTheBotsChannelsAreRead(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	for target, want := range map[string]string{"U1": "only channels", "DU1": "only channels", "channel:DU1": "only channels", post.Owner: "only channels", "#closed": "/invite"} {
		_, err := r.client.History(r.ctx, target, time.Time{})
		assert.Contains(t, faultOf(t, err).Error(), want)
	}
}

func TestABusyChannelIsReadWholeAndInOrder(t *testing.T) {
	r := newRig(t, slacktest.Options{PageSize: 999})
	var texts []string
	for _, count := range []int{1300, maxRead, maxRead + 1} {
		for len(texts) < count {
			texts = append(texts, fmt.Sprint(len(texts)))
			r.say(slacktest.Message{Channel: slacktest.General, Text: texts[len(texts)-1]})
		}
		history, err := r.client.History(r.ctx, slacktest.General, time.Time{})
		r.ok(err)
		var got []string
		for _, said := range history.Messages {
			got = append(got, said.Text)
		}
		equal(t, slices.Equal(got, texts[max(0, count-maxRead):]), true)
		equal(t, history.More, count > maxRead)
	}
	equal(t, r.slack.Calls("users.info"), 1)
}

func TestALongReadWaitsOutTheRateLimit(t *testing.T) {
	r := newRig(t, slacktest.Options{PageSize: 1})
	r.client.timing.maxPageWait = time.Millisecond
	r.say(slacktest.Message{Channel: slacktest.General, Text: "a"})
	r.say(slacktest.Message{Channel: slacktest.General, Text: "b"})
	r.slack.FailReads(slacktest.RateLimited, slacktest.None, slacktest.RateLimited)
	_, err := r.client.History(r.ctx, slacktest.General, time.Time{})
	equal(t, faultOf(t, err).RetryAfter, time.Second) // With nothing read yet, waiting is left to the caller.
	history, err := r.client.History(r.ctx, slacktest.General, time.Time{})
	r.ok(err)
	equal(t, len(history.Messages), 2)
}

func TestALongThreadIsReadWhole(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	top := r.say(slacktest.Message{Channel: slacktest.General, Text: "first"})
	for i := range 1300 {
		r.say(slacktest.Message{Channel: slacktest.General, Thread: top, Text: fmt.Sprint(i)})
	}
	thread, err := r.client.Thread(r.ctx, slacktest.General, top)
	r.ok(err)
	equal(t, []string{thread[0].Text, thread[1].Text, thread[1300].Text, thread[1].Thread}, []string{"first", "0", "1299", top})
	equal(t, thread[0].Replies, 1300)
}

// follower follows three channels, and cannot store "fail".
type follower struct {
	bot
	overheard chan string
}

func (follower) Followed() []string { return []string{"#general", slacktest.Private, "#closed"} }

func (f follower) Overhear(_ context.Context, target string, said post.Said) error {
	f.overheard <- fmt.Sprintf("%s %s bot=%v public=%v thread=%s: %s", target, said.User, said.Bot, said.Public, said.Thread, said.Text)
	if said.Text == "fail" {
		return errors.New("the disk is full")
	}
	return nil
}

func TestWhatIsOverheard(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	f := follower{bot{hear: func(view.Incoming) error { return nil }}, make(chan string, 10)}
	r.listen(f)
	const general = slacktest.General
	for said, want := range map[slacktest.Message]string{
		{Channel: general, User: "U1", Text: mention}:                         "#general U1 bot=false public=true thread=: @" + slacktest.Bot,
		{Channel: slacktest.Private, User: "U1", Thread: "1.1", Text: "hi"}:   "C0PRIVATE0 U1 bot=false public=false thread=1.1: hi",
		{Channel: general, OtherBot: "CI", Attachments: `[{"fallback":"x"}]`}: "#general B0OTHER000 bot=true public=true thread=: x",
		{Channel: general, User: slacktest.Bot, Text: "own"}:                  "",
		{Channel: general, Text: "joined", Subtype: "channel_join"}:           "",
		{Channel: general, Text: "edited", Subtype: "message_changed"}:        "",
		{Channel: slacktest.Markets, Text: "not followed"}:                    "",
		{Text: "a DM"}: "",
	} {
		r.say(said)
		got := ""
		for len(f.overheard) > 0 {
			got += <-f.overheard
		}
		equal(t, got, want)
	}
	equal(t, r.slack.Calls("users.conversations"), 1)

	failed := make(chan error)
	go func() {
		_, err := r.slack.Say(r.ctx, slacktest.Message{Channel: general, Text: "fail"})
		failed <- err
	}()
	<-f.overheard
	r.say(slacktest.Message{Text: "next"}) // Acknowledgements are in order, so the other's would be here by now.
	r.slack.Cut()
	equal(t, errors.Is(<-failed, slacktest.ErrUndelivered), true)
}
