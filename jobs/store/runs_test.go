package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func waitingRun(job string, slot time.Time) store.Run {
	return store.Run{
		Run:     record.Run{Job: job, Trigger: record.BySchedule, ScheduledAt: slot, Verdict: record.Pending.For(record.Running, message.Quote(""))},
		Waiting: true, Due: slot,
	}
}

func finishedRun(job string, slot time.Time, outcome record.Outcome, reason record.Reason) store.Run {
	return store.Run{Run: record.Run{Job: job, Trigger: record.BySchedule, ScheduledAt: slot, Verdict: outcome.For(reason, message.Message{})}}
}

func runIDs(runs []store.Run) []int64 { return each(runs, func(r store.Run) int64 { return r.ID }) }

func TestRunKeepsEveryField(t *testing.T) {
	db := storetest.Open(t)
	run := waitingRun("新聞", at(0))
	run.Event, run.Forced, run.Usage = `{"n":1}`, true, record.NewUsage(0, 0, 0, 0, 0)
	save := func(what string) {
		write(t, db, func(w *store.Tx) { w.SaveRun(run) })
		if run.Outcome != record.Pending {
			run.Event = ""
		}
		read(t, db, func(r *store.Reader) { equal(t, what, value(r.Run(run.ID)), run) })
	}
	write(t, db, func(w *store.Tx) {
		run.ID = w.AddRun(run)
		equal(t, "as added", value(w.Run(run.ID)), run)
		equal(t, "an unknown id", found(w.Run(run.ID+1)), false)
	})

	run.StartedAt, run.Due, run.Verdict = at(time.Millisecond), at(time.Minute), record.Pending.For(record.Retry, message.Quote("status 503"))
	run.Effects, run.Starts, run.Retries, run.Usage = true, 3, 2, record.NewUsage(100, 10, 5, 105, 0)
	save("waiting for a retry, with no known price")

	run.Verdict, run.Model, run.Text, run.Post = record.Posted.For("", message.Quote("done")), "openai/small", "台股上漲", 7
	run.Usage, run.Waiting, run.Due = record.NewUsage(200, 20, 10, 105, 0.0125), false, time.Time{}
	save("finished, which drops the event")
}

func TestSlotHasOneRecord(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		byHand := waitingRun("news", at(0))
		byHand.Trigger = record.ByHand
		added := each([]store.Run{waitingRun("news", at(0)), waitingRun("news", at(0)), waitingRun("mail", at(0)), byHand, byHand},
			func(run store.Run) bool { return w.AddRun(run) != 0 })
		equal(t, "added", added, []bool{true, false, true, true, true})
	})
}

func TestListsOfRuns(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		for _, job := range []string{"news", "mail", "never run"} {
			w.SaveScheduleState(job, store.ScheduleState{})
		}
		done := w.AddRun(finishedRun("news", at(0), record.Silent, record.When))
		first, second := w.AddRun(waitingRun("news", at(time.Hour))), w.AddRun(waitingRun("news", at(2*time.Hour)))
		event := w.AddRun(finishedRun("mail", at(0), record.Pending, record.Heartbeat))

		equal(t, "history", runIDs(w.History("news", 10)), []int64{second, first, done})
		equal(t, "limited history", runIDs(w.History("news", 1)), []int64{second})
		equal(t, "waiting", runIDs(w.WaitingRuns("news")), []int64{first, second})
		equal(t, "count", w.CountWaitingRuns("news"), 2)
		equal(t, "queued events", runIDs(w.QueuedEvents()), []int64{event})
		equal(t, "latest", w.LatestRuns(), map[string]store.Run{"news": value(w.Run(second)), "mail": value(w.Run(event))})
	})
}

func TestSettleRunsReachesOnlyThoseThatWaitForThePost(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		add := func(job string, outcome record.Outcome, reason record.Reason, post int64) int64 {
			run := finishedRun(job, at(0), outcome, reason)
			run.ID, run.Post, run.Detail.Message = w.AddRun(run), post, message.Quote("own")
			w.SaveRun(run)
			return run.ID
		}
		ids := []int64{
			add("a", record.Pending, record.Delivery, 1), add("b", record.Pending, record.QuietHours, 1),
			add("c", record.Failed, record.Delivery, 1), add("d", record.Pending, record.Delivery, 2), add("e", record.Pending, record.Delivery, 3),
		}
		w.SettleRuns(1, record.Posted.For("", message.Quote("")))
		w.SettleRuns(2, record.Failed.For(record.Delivery, message.Quote("no such channel")))
		equal(t, "verdicts", each(ids, func(id int64) string { run, _ := w.Run(id); return run.Label() + ": " + run.Detail.String() }),
			[]string{"posted: own", "posted: own", "failed/delivery: own", "failed/delivery: no such channel", "pending/delivery: own"})
	})
}

func TestPartsOfAJobsStateAreSavedApart(t *testing.T) {
	want := store.JobState{
		ID: "news", ScheduleState: store.ScheduleState{Timing: "every 1h", Since: at(0), LastSlot: at(time.Hour), VanishedAt: at(day)}, PausedUntil: store.Forever(),
		Progress: store.Progress{FirstRun: at(0), LastPost: at(time.Minute), Failures: 2, FailedAt: record.Source, Alarm: "down", State: map[string]any{"price": 1.5}},
	}
	write(t, storetest.Open(t), func(w *store.Tx) {
		equal(t, "never seen", w.Job("news"), store.JobState{})
		w.SaveProgress("news", want.Progress)
		w.Pause("news", want.PausedUntil, "")
		w.SaveScheduleState("news", want.ScheduleState)
		equal(t, "jobs", w.Jobs(), map[string]store.JobState{"news": want})

		want.PausedUntil, want.Progress = time.Time{}, store.Progress{}
		w.Pause("news", time.Time{}, "")
		w.SaveProgress("news", store.Progress{})
		equal(t, "resumed", w.Job("news"), want)
	})
}

func TestSourceStatesAreEachJobsOwn(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		w.SaveSourceState("news", "feed", json.RawMessage(`{"n":1}`))
		w.SaveSourceState("news", "feed", json.RawMessage(`{"n":"\u0000"}`))
		w.SaveSourceState("mail", "feed", json.RawMessage(`{"n":3}`))
		equal(t, "states", w.SourceStates("news"), map[string]json.RawMessage{"feed": json.RawMessage(`{"n":"\u0000"}`)})
	})
}
