package store_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

// sentence draws Chinese and English-like words as often as a language does: a few very often, most rarely.
func sentence(rank *rand.Zipf, words int) string {
	var text strings.Builder
	for range words {
		if n := rank.Uint64(); n%2 == 0 {
			fmt.Fprintf(&text, "%c%c", rune(0x4e00+n%3001), rune(0x4e00+n*7%2999))
		} else {
			fmt.Fprintf(&text, " word%d ", n)
		}
	}
	return text.String()
}

func BenchmarkRecall(b *testing.B) {
	const messages, batch, dimensions = 50_000, 1000, 1536
	random := rand.New(rand.NewPCG(1, 2))
	rank := rand.NewZipf(random, 1.1, 2, 20_000)
	s := newSite(b)
	db := s.open(b)
	for range messages / batch {
		write(b, db, func(w *store.Tx) {
			for range batch {
				say(w, "U1", sentence(rank, 5+random.IntN(40)))
			}
			added := w.Unembedded("m", batch)
			w.SaveVectors("m", added, each(added, func(store.ChatMessage) []float32 { return randomVector(random, dimensions) }))
		})
	}
	if s.url != "" { // as the server does by itself, given the time that so many messages take
		_, err := s.raw(b).ExecContext(b.Context(), `VACUUM ANALYZE`)
		assert.NoError(b, err)
	}
	search := func(name string, want int, hits func(*store.Reader) int) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read(b, db, func(r *store.Reader) { equal(b, "hits", hits(r), want) })
			}
		})
	}
	search("question", 5, func(r *store.Reader) int { return len(r.SearchWords("U1", sentence(rank, 8), 5)) })
	search("page", 5, func(r *store.Reader) int { return len(r.SearchWords("U1", sentence(rank, 500), 5)) })
	search("absentText", 0, func(r *store.Reader) int { return len(r.SearchText("U1", "貓", 5)) })
	search("meaning", 5, func(r *store.Reader) int { return len(r.SearchMeaning("U1", "m", randomVector(random, dimensions), 5)) })
}

func BenchmarkSmallRead(b *testing.B) {
	db := storetest.Open(b)
	var id int64
	write(b, db, func(w *store.Tx) { id = w.AddRun(waitingRun("news", at(0))) })
	for b.Loop() {
		read(b, db, func(r *store.Reader) { r.Run(id); r.Job("news"); r.SourceStates("news") })
	}
}

func BenchmarkSmallWrite(b *testing.B) {
	db := storetest.Open(b)
	var id int64
	write(b, db, func(w *store.Tx) { id = w.AddRun(waitingRun("news", at(0))) })
	for b.Loop() {
		write(b, db, func(w *store.Tx) {
			run, _ := w.Run(id)
			run.Starts++
			w.SaveRun(run)
			w.AddCharge("2027-01-05", "", store.Charge{Tokens: 1})
		})
	}
}

// stepsOfARun are the writes that a run makes around its one model call.
func stepsOfARun(task store.Task) []func(*store.Tx) {
	const today = store.Day("2027-01-05")
	job := task.Name
	var run store.Run
	charge := func(w *store.Tx) {
		for _, scope := range []string{"", job} {
			w.Charged(today, scope)
			w.AddCharge(today, scope, store.Charge{Tokens: 1})
		}
	}
	return []func(*store.Tx){
		func(w *store.Tx) {
			run, _ = w.Run(task.ID)
			run.Starts++
			w.SaveRun(run)
			w.Job(job)
			w.SourceStates(job)
			w.ChatActivity("U1", at(0))
			w.Notes("U1", store.Watch, 9)
		},
		charge,
		func(w *store.Tx) { charge(w); w.AddTally(today, record.Tally{Job: job, Calls: 1}) },
		func(w *store.Tx) {
			run.Waiting, run.Post = false, w.AddPost(jobPost(job, "U1", "text", at(0)))
			w.SaveRun(run)
			w.SaveProgress(job, store.Progress{LastPost: run.ScheduledAt})
			w.SaveSourceState(job, "feed", json.RawMessage(`{}`))
		},
		func(w *store.Tx) { w.SaveSending(run.Post, store.Sending{Waiting: true, AmbiguousAt: at(0)}) },
		func(w *store.Tx) {
			w.SaveSending(run.Post, store.Sending{Channel: "D1", TS: fmt.Sprint(run.Post)})
			w.SettleRuns(run.Post, record.Posted.For("", message.Quote("")))
		},
	}
}

// BenchmarkHundredRuns measures all that the store does for runs that are due together.
func BenchmarkHundredRuns(b *testing.B) {
	db := storetest.Open(b)
	var running sync.WaitGroup
	for slot := at(0); b.Loop(); slot = slot.Add(time.Minute) {
		var tasks []store.Task
		write(b, db, func(w *store.Tx) {
			for i := range 100 {
				w.AddRun(waitingRun(fmt.Sprint("job", i), slot))
				w.SaveScheduleState(fmt.Sprint("job", i), store.ScheduleState{LastSlot: slot})
			}
			tasks = w.Tasks(slot, 0)
		})
		for _, task := range tasks {
			running.Go(func() {
				for _, step := range stepsOfARun(task) {
					if err := db.Write(b.Context(), step); err != nil {
						b.Error(err)
					}
				}
			})
		}
		running.Wait()
	}
}
