package source_test

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
)

// links gives every job that is asked for, and has the one called "event" wait for a heartbeat.
type links struct{ refusal error }

func (links) Jobs(ids []string) (peers []source.Peer) {
	for _, id := range ids {
		peers = append(peers, source.Peer{ID: id, Queues: id == "event"})
	}
	return peers
}

func (l links) MayTellOf(string, string) error { return l.refusal }

func (l links) MustBePublic() map[string]error {
	if l.refusal == nil {
		return nil
	}
	return map[string]error{"#ops": l.refusal}
}

type oneChannel struct {
	post.Channels
	history post.History
}

func (c *oneChannel) History(context.Context, string, time.Time) (post.History, error) {
	return c.history, nil
}

func TestASearchResultIsNewOnceByItsLink(t *testing.T) {
	w := watch(t, `kind = "search"; query = "kettles"`)
	found := []search.Hit{{Title: "A", Link: "https://a.example"}}
	w.world.Search = func(_ context.Context, query string) ([]search.Hit, error) {
		equal(t, "query", query, "kettles")
		return found, nil
	}
	w.look().has("map(s.new, .title)", "A").handle()
	found = []search.Hit{{Title: "B", Link: "https://b.example"}, {Title: "A, reworded", Link: "https://a.example"}}
	w.look().has("map(s.new, .title)", "B")
}

func TestAChannel(t *testing.T) {
	w := watch(t, `kind = "slack"; channel = "#ops"`)
	w.look().fails("not connected to Slack")
	channel := &oneChannel{history: post.History{Public: true, Messages: []post.Said{{TS: "1.1", User: "U2", Text: "down"}}}}
	w.world.Channels = channel
	w.world.Links = links{errors.New("it is private")}
	w.look().has("[s.new[0].user, s.new[0].text]", "U2, down").handle()
	channel.history.Messages[0].Replies = 3
	w.look().has("[len(s.new), s.items[0].replies]", "0, 3")
	channel.history.Messages = append(channel.history.Messages, post.Said{TS: "1.2", Text: "waits"})
	w.look().has("len(s.new)", "1")
	channel.history.Public = false
	w.look().fails("it is private").has("len(s.items) + len(s.new)", "0").handle()
	w.world.Links = links{}
	w.look().has("map(s.new, .text)", "waits")
}

// digestOf returns a watcher of the jobs "a" and "event", and a way to store a run that begins now.
func digestOf(t *testing.T, keys string) (*watcher, func(...store.Run)) {
	t.Helper()
	w := watch(t, `kind = "results"; jobs = ["a", "event"]%s`, keys)
	db, err := store.Open(t.Context(), t.TempDir(), "")
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	w.world.DB = db
	w.world.Links = links{}
	return w, func(runs ...store.Run) {
		assert.NoError(t, db.Write(t.Context(), func(tx *store.Tx) {
			for _, run := range runs {
				run.Trigger = record.ByHand
				if run.ID == 0 {
					run.ID = tx.AddRun(run)
					run.StartedAt = w.world.Now
				}
				tx.SaveRun(run)
			}
		}))
	}
}

func posted(job, text string, post int64) store.Run {
	return store.Run{Run: record.Run{Job: job, Text: text, Verdict: record.Verdict{Outcome: record.Posted}}, Post: post}
}

func TestNoResultIsLostBetweenDigests(t *testing.T) {
	const week = 7 * 24 * time.Hour
	w, save := digestOf(t, "")
	start := w.world.Now
	save(store.Run{Run: record.Run{Job: "a"}, Waiting: true}, posted("a", "first", 1), posted("other", "not asked for", 2))
	w.world.Now = start.Add(time.Minute)
	w.look().has("map(s.new, .text)", "first").handle()

	slow := posted("a", "slow", 3)
	slow.ID, slow.StartedAt = 1, start
	save(slow, posted("a", "first", 4))
	w.world.Now = start.Add(week)
	w.look().has("map(s.new, .text)", "slow, first").handle()

	var burst []store.Run
	for i := range 1200 {
		burst = append(burst, posted("a", strconv.Itoa(i), int64(10+i)))
	}
	save(burst...)
	for _, want := range []string{"1200", "0"} {
		w.world.Now = w.world.Now.Add(week)
		w.look().has("len(s.new)", want).handle()
	}
}

func TestAFailedLookLosesNoResult(t *testing.T) {
	w, save := digestOf(t, `; filter = "int(item.text) > 0"`)
	w.look()
	save(posted("a", "no number", 1))
	w.world.Now = w.world.Now.Add(72 * time.Hour)
	w.look().fails("filter")
	w.edit(`kind = "results"; jobs = ["a"]`)
	w.look().has("map(s.new, .text)", "no number")
}

func TestAHeartbeatsPostIsOneResult(t *testing.T) {
	w, save := digestOf(t, "")
	save(posted("event", "both", 1), posted("event", "both", 1), posted("a", "both", 1))
	w.look().has("map(s.new, .job)", "a")
}

func TestResultsThatMayQuoteAPrivateChannel(t *testing.T) {
	w, _ := digestOf(t, "")
	channel := &oneChannel{}
	w.world.Channels = channel
	w.world.Links = links{errors.New("it is private")}
	w.look().fails("it is private")
	channel.history.Public = true
	w.look().has("s.ok", "true")
}
