package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// fromDump returns a workspace whose SQLite database is a dump in testdata. Each is of a released
// format, and never changes. TestMakeFixture in bot/internal/proof makes the database for a new one.
func fromDump(t *testing.T, name string) site {
	dump, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	s := site{dir: t.TempDir()}
	must(t, os.Mkdir(filepath.Dir(s.file()), 0o700))
	_, err = s.raw(t).ExecContext(t.Context(), string(dump))
	must(t, err)
	return s
}

func TestFormat1OpensWhole(t *testing.T) {
	const owner = "U0OWNER000"
	made := time.Date(2027, 1, 5, 23, 30, 0, 0, time.UTC)
	s := fromDump(t, "format-1.sql")
	before := s.rows(t)
	db := s.open(t)
	after := s.rows(t)
	for table, rows := range before {
		if !strings.HasPrefix(table, "river_") && (rows == 0 || after[table] < rows) {
			t.Errorf("%s had %d rows, and has %d", table, rows, after[table])
		}
	}
	read(t, db, func(r *store.Reader) {
		equal(t, "the last slot", r.Job("todo").LastSlot, made)
		equal(t, "the last post", r.Job("todo").Progress.LastPost, made)
		equal(t, "the source's state", len(r.SourceStates("todo")["list"]) > 0, true)
		equal(t, "the dedupe key", r.Marked("dedupe:todo:ddcfbb3956f17e84f2b40eced9dfe650", made), true)
		run := r.LatestRuns()["todo"]
		equal(t, "the record", []string{run.Label(), run.Model, run.Text}, []string{"posted", "fake/big", "The invoice is open."})
		equal(t, "the held post", value(r.Post(r.LatestRuns()["night"].Post)).Text, "Held until morning.")
		equal(t, "the outbox", r.Outbox(), store.Outbox{Held: 1})
		equal(t, "the turn", value(r.TurnAt("D"+owner, "1799191800.000001")).Text, "Watch for the 合約.")
		transcript := r.Transcript(store.MainSession(owner), 100)
		equal(t, "the summary", transcript.Summary, "The owner waits for a contract.")
		equal(t, "the messages after it", len(transcript.Recent), 4)
		equal(t, "the watch", each(r.Notes(owner, store.Watch, 10), func(n store.Note) string { return n.Text }), []string{"The 合約 arrives."})
		equal(t, "the hits for a word", len(r.SearchWords(owner, "invoice", 10)), 1)
		equal(t, "the messages with no vector", len(r.Unembedded("fake/embed", 10)), 0)
		equal(t, "the calls", each(r.Tallies(store.DayOf(made)), func(t record.Tally) int { return t.Calls }), []int{6, 7, 1})
		equal(t, "the charge", r.Charged(store.DayOf(made), "todo").Tokens, 110)
		equal(t, "the file", r.Files()["prompts/USER.md"], "Answer in English.\n")
		equal(t, "the last good version", len(r.LastGood("manifests/todo.toml")) > 0, true)
		equal(t, "the change", each(r.Changes(time.Time{}), func(c store.Change) string { return c.Path }), []string{"prompts/USER.md"})
		equal(t, "the proposal", value(r.Proposal("edit-5hllbnpxml")).Status, store.Proposed)
	})
	takeLead(t, db)
	write(t, db, func(w *store.Tx) {
		again := store.Run{Run: record.Run{Job: "todo", Trigger: record.BySchedule, ScheduledAt: made}}
		equal(t, "a second record for a slot", w.AddRun(again), 0)
		again.ScheduledAt = made.Add(time.Hour)
		equal(t, "a new id for the next slot", w.AddRun(again) > 2, true)
	})
}
