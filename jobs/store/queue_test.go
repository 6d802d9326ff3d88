package store_test

import (
	"context"
	"log/slog"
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
	for _, task := range w.Tasks(now) {
		all[string(task.Kind)+" "+task.Name] = head{task.ID, task.Due}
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
		passing := w.AddPost(jobPost("news", "U1", "passes the held one", at(0)))
		stuck := w.AddPost(jobPost("news", "U2", "backing off", at(time.Hour)))
		w.AddPost(jobPost("news", "U2", "keeps its place behind", at(0)))

		w.AddTurn(waitingTurn("D1", "1800000002.000100", at(0)))
		w.AddTurn(waitingTurn("D1", "1800000001.000900", at(time.Second))) // missed, and fetched afterwards
		missed := value(w.TurnAt("D1", "1800000001.000900")).ID

		equal(t, "now", heads(w, at(0)), map[string]head{
			"run news": {retrying, at(time.Hour)}, "run later": {byHand, at(0)},
			"post U1": {passing, at(0)}, "post U2": {stuck, at(time.Hour)}, "turn main:D1": {missed, at(time.Second)},
		})
		equal(t, "the held post at its time", heads(w, at(time.Hour))["post U1"], head{held, at(time.Hour)})
		w.EndWaits()
		equal(t, "with the waits ended", heads(w, at(0)), map[string]head{
			"run news": {ID: retrying}, "run later": {ID: byHand}, "post U1": {ID: passing}, "post U2": {ID: stuck}, "turn main:D1": {ID: missed},
		})
	})
}

func startQueue(t testing.TB, db *store.DB, lead *store.Lead, work func(context.Context, store.Task)) *store.Queue {
	t.Helper()
	queue, err := db.StartQueue(context.WithoutCancel(t.Context()), lead, slog.New(slog.DiscardHandler), work)
	must(t, err)
	t.Cleanup(func() { must(t, queue.Stop(context.WithoutCancel(t.Context()))) })
	return queue
}

// receive fails well before the queue's own polling would hide a lost wake-up.
func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case v := <-from:
		return v
	case <-time.After(20 * time.Second):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

func someTasks(n int) []store.Task {
	kinds := []store.TaskKind{store.RunTask, store.TurnTask, store.PostTask, store.ChoreTask}
	tasks := make([]store.Task, n)
	for i := range tasks {
		tasks[i] = store.Task{Lane: store.Lane{Kind: kinds[i%len(kinds)], Name: "新聞"}, ID: int64(i)}
	}
	return tasks
}

func TestQueueWorksSideBySideUntilStopped(t *testing.T) {
	db := storetest.Open(t)
	tasks := someTasks(200)
	started, ended := make(chan store.Task, len(tasks)), make(chan store.Task, len(tasks))
	queue := startQueue(t, db, takeLead(t, db), func(ctx context.Context, task store.Task) {
		started <- task
		<-ctx.Done()
		ended <- task
	})
	must(t, queue.Add(t.Context(), nil))
	must(t, queue.Add(t.Context(), tasks))
	got := make([]store.Task, len(tasks))
	for range tasks {
		task := receive(t, started)
		got[task.ID] = task
	}
	equal(t, "started", got, tasks)
	must(t, queue.Stop(t.Context()))
	equal(t, "ended when Stop returns", len(ended), len(tasks))
}

func TestQueueWakesForEveryTask(t *testing.T) {
	db := storetest.Open(t)
	started := make(chan store.Task, 1)
	queue := startQueue(t, db, takeLead(t, db), func(_ context.Context, task store.Task) {
		if started <- task; task.ID == 0 {
			panic("a fault in one task")
		}
	})
	for id := range int64(200) {
		must(t, queue.Add(t.Context(), []store.Task{{Lane: store.Lane{Kind: store.RunTask}, ID: id}}))
		equal(t, "task", receive(t, started).ID, id)
	}
}
