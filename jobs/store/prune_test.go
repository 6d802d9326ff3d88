package store_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

// liveADay leaves a row in every table that background work adds to.
func liveADay(w *store.Tx, now time.Time) {
	name := now.Format(time.DateOnly)
	w.SaveScheduleState("news", store.ScheduleState{LastSlot: now})
	for i := range 20 {
		w.AddRun(finishedRun("news", now.Add(time.Duration(i)*time.Minute), record.Silent, record.When))
	}
	w.SaveSending(w.AddPost(jobPost("news", "U1", "post", now)), store.Sending{Channel: "D1", TS: name})
	w.AddMessage(store.ChatMessage{Session: store.ToldSession("U1"), Owner: "U1", Role: store.Told, Job: "news", At: now, Text: "台股上漲 again"})
	w.SaveVectors("m", w.Unembedded("m", 1), [][]float32{{1}})
	w.AddTurn(store.Turn{Channel: "D1", TS: name, At: now})
	w.Mark(store.Mark{Key: name}, now, now.Add(day))
	w.AddCharge(store.DayOf(now), "", store.Charge{Tokens: 1})
	w.AddChange(store.Change{Path: name, At: now})
	w.AddApproval(store.Approval{Action: store.EditFiles, Token: name, Changes: json.RawMessage(`[]`), Status: store.Applied, ChangedAt: now})
	w.SaveScheduleState(name, store.ScheduleState{VanishedAt: now})
	w.AddRun(finishedRun(name, now, record.Posted, ""))
	w.SaveSourceState(name, "feed", json.RawMessage(`{}`))
	w.SaveLastGood(name, nil)
}

func TestDatabaseStopsGrowing(t *testing.T) {
	s := newSite(t)
	db := s.open(t)
	now := at(0)
	live := func() map[string]int {
		for range 12 {
			now = now.Add(4 * day)
			write(t, db, func(w *store.Tx) { liveADay(w, now) })
			assert.NoError(t, db.Prune(t.Context(), now, 7*day))
		}
		return s.rows(t)
	}
	settled := live()
	equal(t, "rows, seven weeks later", live(), settled)
}

func TestPruneKeepsWhatIsStillNeeded(t *testing.T) {
	db := storetest.Open(t)
	var queued, waiting, latest, unsent int64
	write(t, db, func(w *store.Tx) {
		w.SaveScheduleState("yearly", store.ScheduleState{LastSlot: at(0)})
		w.SaveSourceState("yearly", "feed", json.RawMessage(`{}`))
		w.SaveScheduleState("on another branch", store.ScheduleState{VanishedAt: at(71 * day)})
		w.AddRun(finishedRun("yearly", at(-day), record.Posted, ""))
		queued, waiting = w.AddRun(finishedRun("yearly", at(1*day), record.Pending, record.Heartbeat)), w.AddRun(waitingRun("yearly", at(2*day)))
		latest = w.AddRun(finishedRun("yearly", at(3*day), record.Posted, ""))
		unsent = w.AddPost(jobPost("yearly", "U1", "unsent", at(0)))
		w.AddTurn(waitingTurn("D1", "unanswered", at(0)))
		w.AddTurn(store.Turn{Channel: "D1", TS: "answered this week", At: at(93 * day)})
		say(w, "U1", "transcript")
		w.AddMessage(store.ChatMessage{Session: store.ToldSession("U2"), Owner: "U2", Role: store.Told, Job: "yearly", At: at(0), Text: "its post is gone"})
		w.AddNote(store.Note{Owner: "U1", Kind: store.FactNote, Text: "fact", CreatedAt: at(0)})
		w.AddTally(store.DayOf(at(0)), record.Tally{Runs: 1})
		w.Mark(store.Mark{Key: "for good"}, at(0), store.Forever())
		w.AddApproval(store.Approval{Action: store.EditFiles, Token: "not applied", Changes: json.RawMessage(`[]`), Status: store.Approved, ChangedAt: at(0)})
		w.SaveFile("a.toml", "broken")
		w.SaveLastGood("a.toml", map[string]string{"a.toml": "good"})
	})
	assert.NoError(t, db.Prune(t.Context(), at(100*day), day))
	read(t, db, func(r *store.Reader) {
		equal(t, "runs", runIDs(r.History("yearly", 9)), []int64{latest, waiting, queued})
		equal(t, "old posts in recall", r.SearchText("U2", "gone", 9), nil)
		for what, kept := range map[string]bool{
			"jobs": len(r.Jobs()) == 2, "source state": len(r.SourceStates("yearly")) == 1, "unsent post": found(r.Post(unsent)),
			"unanswered turn": found(r.TurnAt("D1", "unanswered")), "recent turn": found(r.TurnAt("D1", "answered this week")),
			"transcript and note": len(r.SearchWords("U1", "transcript fact", 9)) == 2, "totals": len(r.Tallies("")) == 1,
			"mark": r.Marked(store.Mark{Key: "for good"}, at(100*day)), "approved proposal": found(r.Approval("not applied")), "last good": r.LastGood("a.toml") != nil,
		} {
			equal(t, what+" kept", kept, true)
		}
	})
}

func TestQuietRecordsCrowdOutNoResult(t *testing.T) {
	db := storetest.Open(t)
	write(t, db, func(w *store.Tx) {
		result := finishedRun("busy", at(-time.Second), record.Silent, record.NoDelivery)
		result.ID = w.AddRun(result)
		result.Text, result.StartedAt = "for the digest", at(0)
		w.SaveRun(result)
		for i := range store.QuietRecords + 1 {
			w.AddRun(finishedRun("busy", at(time.Duration(i)*time.Second), record.Silent, record.When))
		}
	})
	assert.NoError(t, db.Prune(t.Context(), at(day), 30*day))
	read(t, db, func(r *store.Reader) { equal(t, "results", len(r.Results("busy", at(0), 9)), 1) })
}

func TestPruneCapsQuietRecords(t *testing.T) {
	db := storetest.Open(t)
	const extra = 700 // more than one batch
	write(t, db, func(w *store.Tx) {
		w.AddRun(finishedRun("busy", at(-time.Second), record.Failed, record.Source))
		w.AddRun(finishedRun("calm", at(0), record.Silent, record.When))
		for i := range store.QuietRecords + extra {
			w.AddRun(finishedRun("busy", at(time.Duration(i)*time.Second), []record.Outcome{record.Silent, record.Skipped}[i%2], ""))
		}
	})
	assert.NoError(t, db.Prune(t.Context(), at(day), 30*day))
	read(t, db, func(r *store.Reader) {
		runs := r.History("busy", 2*store.QuietRecords)
		equal(t, "the oldest", each(runs[store.QuietRecords-1:], func(run store.Run) string { return fmt.Sprint(run.Outcome, " ", run.ScheduledAt.Sub(at(0))) }),
			[]string{"silent 11m40s", "failed -1s"})
		equal(t, "another job's", len(r.History("calm", 9)), 1)
	})
}
