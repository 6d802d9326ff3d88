package store_test

import (
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func jobPost(job, target, text string, due time.Time) store.Post {
	return store.Post{Kind: store.JobPost, Job: job, Owner: "U1", Target: target, Text: text, CreatedAt: due, Sending: store.Sending{Waiting: true, Due: due}}
}

func heldPost(job, target, text string, until time.Time) store.Post {
	p := jobPost(job, target, text, until)
	p.Held = true
	return p
}

func TestPostKeepsEveryField(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		want := heldPost("news", "#markets", "台股", at(0))
		want.Thread, want.Known = "1.5", true
		want.Extras = store.Extras{Mention: []string{"@here"}, Buttons: []post.Button{{Action: post.Why, Label: "Why", Value: "news"}}}
		want.ID = w.AddPost(want)
		got, _ := w.Post(want.ID)
		want.Token = got.Token
		equal(t, "as added", got, want)
		if other, _ := w.Post(w.AddPost(jobPost("news", "U1", "", at(0)))); got.Token == "" || other.Token == got.Token {
			t.Errorf("tokens %q and %q do not tell posts apart", got.Token, other.Token)
		}

		want.Held = false
		want.Sending = store.Sending{Attempts: 2, Failure: message.Quote("timeout"), PartsSent: 1, AmbiguousAt: at(time.Second), Channel: "C1", TS: "2.5", Waiting: true, Due: at(time.Minute)}
		w.SaveSending(want.ID, want.Sending)
		equal(t, "half sent", value(w.PostAt("C1", "2.5")), want)
		equal(t, "in another channel", found(w.PostAt("C2", "2.5")), false)
	})
}

func TestHeldPostsOfAJobArriveAsOne(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		morning := at(day)
		first := w.AddPost(heldPost("news", "U1", "one", morning))
		equal(t, "the second's id", w.AddPost(heldPost("news", "U1", "two", morning)), first)

		inThread, webhook := heldPost("news", "U1", "a thread", morning), heldPost("news", "U1", "a webhook", morning)
		inThread.Thread, webhook.Kind = "1.5", store.WebhookPost
		for _, p := range []store.Post{
			heldPost("mail", "U1", "another job", morning), heldPost("news", "U2", "another target", morning),
			heldPost("news", "U1", "another night", at(2*day)), jobPost("news", "U1", "urgent", morning), inThread, webhook,
		} {
			equal(t, "a post of its own", value(w.Post(w.AddPost(p))).Text, p.Text)
		}
		equal(t, "joined text", value(w.Post(first)).Text, "one\n\ntwo")

		w.SaveSending(first, store.Sending{Attempts: 1, Waiting: true, Due: morning})
		equal(t, "once sending has begun", value(w.Post(w.AddPost(heldPost("news", "U1", "late", morning)))).Text, "late")
	})
}

func TestUnknownPostsAreShownOnce(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		deliver := func(channel, text string) int64 {
			id := w.AddPost(jobPost("news", "U1", text, at(0)))
			w.SaveSending(id, store.Sending{Channel: channel, TS: text})
			return id
		}
		unknown := func(channel string, limit int) []string {
			return each(w.UnknownPosts(channel, limit), func(p store.Post) string { return p.Text })
		}
		deliver("D2", "elsewhere")
		deliver("D1", "one")
		second := deliver("D1", "two")
		deliver("D1", "three")
		equal(t, "the latest", unknown("D1", 2), []string{"two", "three"})
		w.MarkKnown("D1", second)
		equal(t, "after two were shown", unknown("D1", 9), []string{"three"})
		equal(t, "another channel", unknown("D2", 9), []string{"elsewhere"})
	})
}

func TestPostThatArrivesLateIsStillShown(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		late, early := w.AddPost(jobPost("news", "U1", "late", at(0))), w.AddPost(jobPost("mail", "D1", "early", at(0)))
		w.SaveSending(late, store.Sending{Channel: "D1", Attempts: 1, Waiting: true, Due: at(time.Minute)})
		w.SaveSending(early, store.Sending{Channel: "D1", TS: "1.0"})
		w.MarkKnown("D1", early)
		w.SaveSending(late, store.Sending{Channel: "D1", TS: "2.0"})
		equal(t, "unknown", each(w.UnknownPosts("D1", 9), func(p store.Post) string { return p.Text }), []string{"late"})
	})
}

func TestOutboxCountsWhatIsNotDelivered(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		equal(t, "empty", w.Outbox(), store.Outbox{})
		w.AddPost(heldPost("news", "U1", "held", at(day)))
		w.AddPost(jobPost("news", "U1", "fresh", at(0)))
		w.SaveSending(w.AddPost(jobPost("news", "U1", "stuck", at(0))), store.Sending{Failure: message.Quote("rate limited"), Waiting: true})
		w.SaveSending(w.AddPost(jobPost("news", "U1", "given up", at(0))), store.Sending{Failure: message.Quote("unknown channel")})
		equal(t, "outbox", w.Outbox(), store.Outbox{Waiting: 2, Held: 1, Problem: message.Text{Message: message.Quote("rate limited")}})
	})
}
