package slack

import (
	"fmt"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

func TestFind(t *testing.T) {
	slackTime := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	r := newRig(t, slacktest.Options{PageSize: 2, Now: func() time.Time { return slackTime }})
	find := func(m post.Part) string {
		ts, err := r.client.Find(r.ctx, m, slackTime.Add(5*time.Minute)) // this machine's clock is ahead
		r.ok(err)
		return ts
	}
	crowd := func(thread string) {
		for range 5 {
			r.send(post.Part{Key: "other", Channel: slacktest.Private, Thread: thread, Text: "same"})
		}
	}
	first := post.Part{Key: "1/0", Channel: slacktest.Private, Text: "same"}
	top := r.send(first).TS
	crowd("")
	crowd(top)
	equal(t, find(first), top)

	second := post.Part{Key: "1/1", Channel: slacktest.Private, Thread: top, Text: "same"}
	equal(t, find(second), "")
	reply := r.send(second).TS
	equal(t, find(second), reply)

	_, err := r.client.Find(r.ctx, post.Part{Channel: slacktest.Closed}, slackTime)
	assert.Contains(t, faultOf(t, err).Hint.String(), "invite")
}

func TestMissed(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	r := newRig(t, slacktest.Options{PageSize: 2, Now: func() time.Time { return now }})
	dm := slacktest.DM(slacktest.Owner)
	old := r.send(post.Part{Channel: dm, Text: "an old post"}).TS
	r.say(slacktest.Message{Text: "heard", Thread: old})
	r.say(slacktest.Message{Text: "heard too"})

	since := now.Add(time.Minute)
	now = now.Add(time.Hour)
	var want []view.Incoming
	for _, m := range []slacktest.Message{{Text: "one"}, {Text: "two", Thread: old}, {Text: "three", Thread: old, Subtype: "thread_broadcast"}, {Text: "four"}} {
		want = append(want, view.Incoming{User: slacktest.Owner, Channel: dm, TS: r.say(m), Thread: m.Thread, Text: m.Text, Direct: true})
		r.send(post.Part{Channel: dm, Thread: want[0].TS, Text: "the bot's"})
		r.say(slacktest.Message{User: slacktest.Member, Text: "another's"})
	}
	got, err := r.client.Missed(r.ctx, slacktest.Owner, since, isOwner)
	r.ok(err)
	equal(t, got, Missed{Heard: want})
}

func TestHowFarBackMissedLooksForReplies(t *testing.T) {
	for name, test := range map[string]struct {
		age          time.Duration
		later, heard int
	}{
		"an old thread in a quiet channel":     {age: 10 * threadAge, later: minThreads - 1, heard: 1},
		"an old thread in a busy channel":      {age: 10 * threadAge, later: minThreads},
		"a recent thread in a busy channel":    {age: threadAge - time.Hour, later: maxThreads - 1, heard: 1},
		"a recent thread in a flooded channel": {age: time.Hour, later: maxThreads},
	} {
		t.Run(name, func(t *testing.T) {
			now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
			r := newRig(t, slacktest.Options{Now: func() time.Time { return now }})
			thread := r.say(slacktest.Message{Text: "first"})
			for range test.later {
				r.say(slacktest.Message{Text: "later"})
			}
			since := now.Add(test.age)
			now = since.Add(time.Minute)
			r.say(slacktest.Message{Text: "a reply", Thread: thread})
			got, err := r.client.Missed(r.ctx, slacktest.Owner, since, isOwner)
			r.ok(err)
			equal(t, len(got.Heard), test.heard)
		})
	}
}

func isOwner(user string) bool { return user == slacktest.Owner }

func TestWhatWasMissedInAChannel(t *testing.T) {
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
	r := newRig(t, slacktest.Options{PageSize: 2, Now: func() time.Time { return now }})
	say := func(user, thread, text string) string {
		return r.say(slacktest.Message{Channel: slacktest.General, User: user, Thread: thread, Text: text})
	}
	const owner, stranger = slacktest.Owner, slacktest.Stranger
	posted := r.send(post.Part{Channel: slacktest.General, Text: "a post"}).TS
	asked, chat := say(owner, "", mention+"old"), say(stranger, "", mention+"chat")
	since := now.Add(time.Minute)
	now = now.Add(time.Hour)
	say(owner, chat, "before")
	say(owner, posted, "under")
	say(owner, chat, mention+"join")
	say(owner, asked, "more")
	say(owner, chat, "after")
	say(owner, chat, "<@U1> aside")
	say(owner, "", "talk")
	say(stranger, posted, "barred")
	r.send(post.Part{Channel: slacktest.General, Text: "own"})

	got, err := r.client.Missed(r.ctx, slacktest.General, since, isOwner)
	r.ok(err)
	var heard []string
	for _, m := range got.Heard {
		heard = append(heard, fmt.Sprint(m.Text, " ", m.Mentioned))
	}
	equal(t, heard, []string{"under false", "join true", "more false", "after true", "@U1 aside false"})
	equal(t, len(got.Said), 8)
	equal(t, []string{got.Said[0].Text, got.Said[7].Text}, []string{"before", "barred"})
	equal(t, got.Said[0].Public, true)

	r.say(slacktest.Message{Channel: slacktest.General, User: slacktest.Bot, Subtype: "channel_join"})
	say(owner, "", "welcome")
	got, err = r.client.Missed(r.ctx, slacktest.General, since, isOwner)
	r.ok(err)
	equal(t, []int{len(got.Heard), len(got.Said)}, []int{0, 1})
}

func TestMissedKeepsTheNewestOfTooMany(t *testing.T) {
	r := newRig(t, slacktest.Options{})
	for i := range maxRead + 1 {
		r.say(slacktest.Message{Channel: slacktest.General, Text: fmt.Sprint(i)})
	}
	got, err := r.client.Missed(r.ctx, slacktest.General, time.Time{}, isOwner)
	r.ok(err)
	equal(t, fmt.Sprint(got.More, len(got.Said), " ", got.Said[0].Text), "true 10000 1")
}
