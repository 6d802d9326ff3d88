package store_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestFactIsZeroUntilSet(t *testing.T) {
	const seen = store.Fact[map[string]int]("seen")
	write(t, storetest.Open(t), func(w *store.Tx) {
		equal(t, "never set", seen.Get(&w.Reader), nil)
		seen.Set(w, map[string]int{"a": 1})
		seen.Set(w, map[string]int{"b": 2})
		equal(t, "replaced", seen.Get(&w.Reader), map[string]int{"b": 2})
	})
}

func TestMarkHoldsUntilItExpires(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		end := at(time.Hour)
		equal(t, "first", w.Mark(store.Mark{Key: "down"}, at(0), end), true)
		equal(t, "second", w.Mark(store.Mark{Key: "down"}, at(time.Minute), at(day)), false)
		equal(t, "just before the end", w.Marked(store.Mark{Key: "down"}, end.Add(-time.Millisecond)), true)
		equal(t, "at the end, which the second did not move", w.Marked(store.Mark{Key: "down"}, end), false)
		equal(t, "once expired", w.Mark(store.Mark{Key: "down"}, end, store.Forever()), true)
		equal(t, "in a century", w.Marked(store.Mark{Key: "down"}, at(36500*day)), true)
		equal(t, "another name", w.Marked(store.Mark{Key: "up"}, at(0)), false)
		equal(t, "unmarked twice", []bool{w.Unmark(store.Mark{Key: "down"}), w.Unmark(store.Mark{Key: "down"}), w.Marked(store.Mark{Key: "down"}, end)}, []bool{true, false, false})
	})
}

func TestFilesKeepTheirBytes(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		want := map[string]string{"manifests/新聞.toml": "a\x00\xff\r\n", "prompts/empty.md": ""}
		for path, content := range want {
			w.SaveFile(path, "earlier")
			w.SaveFile(path, content)
		}
		w.SaveFile("gone", "x")
		w.DeleteFile("gone")
		equal(t, "files", w.Files(), want)

		equal(t, "never good", w.LastGood("a.toml") == nil, true)
		for _, content := range []string{"one", "one", "two"} {
			w.SaveLastGood("a.toml", map[string]string{"a.toml": content})
			equal(t, "last good", w.LastGood("a.toml"), map[string]string{"a.toml": content})
		}
	})
}

func TestChangesSince(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		all := []store.Change{{ID: 1, At: at(0)}, {ID: 2, Path: "a.toml", Author: "U1", Diff: "+x", At: at(time.Hour)}, {ID: 3, At: at(day)}}
		for _, c := range all {
			w.AddChange(c)
		}
		equal(t, "changes", w.Changes(at(time.Hour)), all[1:])
	})
}

func TestTalliesAddUpByJobAndKind(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		news := record.Tally{Job: "news", Kind: record.IsolatedWork, Runs: 3, Saved: 2, Calls: 1, Usage: record.NewUsage(2_000_000_000, 40, 10, 0, 0.25)}
		chat := record.Tally{Kind: record.ChatWork, Calls: 1, Usage: record.NewUsage(50, 0, 5, 55, 0)}
		for _, on := range []store.Day{"2027-01-04", "2027-01-05", "2027-01-05", "2027-01-06"} {
			w.AddTally(on, news)
		}
		w.AddTally("2027-01-05", chat)
		equal(t, "tallies", w.Tallies("2027-01-05"), []record.Tally{chat, news.Plus(news).Plus(news)})
	})
}

func TestChargesAreByDayAndScope(t *testing.T) {
	today := store.DayOf(at(0).In(time.FixedZone("", -10*3600)))
	equal(t, "the date in the time's own zone", today, "2027-01-04")
	write(t, storetest.Open(t), func(w *store.Tx) {
		reserved := store.Charge{Tokens: 4000, USD: 0.5}
		w.AddCharge(today, "", reserved)
		w.AddCharge(today, "news", reserved)
		w.AddCharge(today, "news", store.Charge{Tokens: 100, USD: 0.125}.Plus(reserved, -1))
		equal(t, "charges", []store.Charge{w.Charged(today, ""), w.Charged(today, "news"), w.Charged("2027-01-05", "")},
			[]store.Charge{reserved, {Tokens: 100, USD: 0.125}, {}})
	})
}

func TestProposalMovesOnce(t *testing.T) {
	write(t, storetest.Open(t), func(w *store.Tx) {
		a := store.Approval{Action: store.EditFiles, Token: "a", Asker: "U1", Summary: "Add news", Changes: json.RawMessage(`[{"path":"a"}]`), Status: store.Proposed, Undoes: 9, ChangedAt: at(0)}
		b := store.Approval{Action: store.EditFiles, Token: "b", Changes: json.RawMessage(`[]`), Status: store.Approved, ChangedAt: at(time.Minute)}
		a.ID, b.ID = w.AddApproval(a), w.AddApproval(b)
		equal(t, "as added", value(w.Approval("a")), a)
		equal(t, "an unknown token", found(w.Approval("c")), false)

		equal(t, "first click", w.MoveApproval(a.ID, store.Proposed, store.Approved, at(time.Hour)), true)
		equal(t, "second click", w.MoveApproval(a.ID, store.Proposed, store.Rejected, at(day)), false)
		a.Status, a.ChangedAt = store.Approved, at(time.Hour)
		equal(t, "approved", w.Approvals(store.EditFiles, store.Approved), []store.Approval{a, b})
		equal(t, "proposed", w.Approvals(store.EditFiles, store.Proposed), nil)
	})
}

func TestNotesAreTheirOwners(t *testing.T) {
	db := storetest.Open(t)
	notes := []store.Note{
		{ID: 1, Owner: "U1", Kind: store.Watch, Text: "the contract", CreatedAt: at(0), Expires: at(2 * day)},
		{ID: 2, Owner: "U1", Kind: store.Watch, Text: "the parcel", CreatedAt: at(0), Expires: at(3 * day)},
		{ID: 3, Owner: "U1", Kind: store.FactNote, Text: "likes tea", CreatedAt: at(0)},
		{ID: 4, Owner: "U2", Kind: store.Watch, Text: "the visa", CreatedAt: at(0), Expires: at(day)},
	}
	write(t, db, func(w *store.Tx) {
		equal(t, "no expiry yet", w.NextExpiry(), time.Time{})
		for _, n := range notes {
			w.AddNote(n)
		}
		equal(t, "watches", w.Notes("U1", store.Watch, 9), []store.Note{notes[1], notes[0]})
		equal(t, "limited", w.Notes("U1", store.Watch, 1), notes[1:2])
		equal(t, "next expiry", w.NextExpiry(), at(day))
		equal(t, "expired", w.ExpiredNotes(at(2*day)), []store.Note{notes[3], notes[0]})

		equal(t, "deleted by another", w.DeleteNote("U2", 1), false)
		equal(t, "recalled", recalled(w.SearchWords("U1", "contract", 9)), []string{"the contract"})
		equal(t, "deleted twice", []bool{w.DeleteNote("U1", 1), w.DeleteNote("U1", 1)}, []bool{true, false})
		equal(t, "recalled once forgotten", recalled(w.SearchWords("U1", "contract", 9)), nil)
		equal(t, "left", w.Notes("U1", store.Watch, 9), notes[1:2])
	})
}
