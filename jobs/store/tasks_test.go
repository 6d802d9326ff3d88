package store_test

import (
	"cmp"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func waitingTurn(channel, ts string, when time.Time) store.Turn {
	return store.Turn{Session: store.MainSession(channel), Speaker: "U1", Channel: channel, TS: ts, At: when, Waiting: true, Due: when}
}

func TestMessageMakesOneTurn(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		want := waitingTurn("D1", "1.5", at(0))
		want.Direct, want.Thread, want.Text = true, "1.0", "你好"
		equal(t, "added", w.AddTurn(want), true)
		got, _ := w.TurnAt("D1", "1.5")
		want.ID = got.ID
		equal(t, "as added", got, want)

		want.Effects, want.Starts, want.Waiting, want.Due = true, 2, false, time.Time{}
		w.SaveTurn(want)
		equal(t, "added again", w.AddTurn(waitingTurn("D1", "1.5", at(time.Minute))), false)
		equal(t, "answered", value(w.Turn(want.ID)), want)
		equal(t, "the same ts elsewhere", w.AddTurn(waitingTurn("D2", "1.5", at(0))), true)
	})
}

// heads gives the lanes' next tasks by kind and name.
func heads(w *store.Tx, now time.Time) map[string]head {
	all := map[string]head{}
	for _, task := range w.Tasks(now, 0) {
		lane := string(task.Kind) + " " + task.Name
		all[lane] = cmp.Or(all[lane], head{task.ID, task.Due})
	}
	return all
}

type head struct {
	ID  int64
	Due time.Time
}

func TestTasksAreTheHeadOfEachLane(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		w.AddRun(finishedRun("news", at(-day), record.Silent, record.When))
		retrying := w.AddRun(waitingRun("news", at(time.Hour)))
		w.AddRun(waitingRun("news", at(0))) // keeps its place behind
		w.AddRun(waitingRun("later", at(time.Hour)))
		manual := waitingRun("later", at(0))
		manual.Trigger = record.ByHand
		byHand := w.AddRun(manual)

		held := w.AddPost(heldPost("news", "U1", "held", at(time.Hour)))
		retryable := w.AddPost(jobPost("news", "U1", "passes the held one", at(0)))
		stuck := w.AddPost(jobPost("news", "U2", "backing off", at(time.Hour)))
		w.AddPost(jobPost("news", "U2", "keeps its place behind", at(0)))

		w.AddTurn(waitingTurn("D1", "1800000002.000100", at(0)))
		w.AddTurn(waitingTurn("D1", "1800000001.000900", at(time.Second))) // missed, and fetched afterwards
		missed := value(w.TurnAt("D1", "1800000001.000900")).ID

		equal(t, "now", heads(w, at(0)), map[string]head{
			"run news": {retrying, at(time.Hour)}, "run later": {byHand, at(0)},
			"post U1": {retryable, at(0)}, "post U2": {stuck, at(time.Hour)}, "turn main:D1": {missed, at(time.Second)},
		})
		equal(t, "the held post at its time", heads(w, at(time.Hour))["post U1"], head{held, at(time.Hour)})
		w.EndWaits()
		equal(t, "with the waits ended", heads(w, at(0)), map[string]head{
			"run news": {ID: retrying}, "run later": {ID: byHand}, "post U1": {ID: retryable}, "post U2": {ID: stuck}, "turn main:D1": {ID: missed},
		})
	})
}
