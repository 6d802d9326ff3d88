package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/delta"

	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// fromDump returns a workspace whose SQLite database is a dump in testdata. Each is of a released
// format, and never changes. TestMakeFixture in bot/internal/dev/e2e makes the dump for a new one.
func fromDump(t *testing.T, name string) site {
	dump, err := os.ReadFile(filepath.Join("testdata", name))
	assert.NoError(t, err)
	s := site{dir: t.TempDir()}
	assert.NoError(t, os.Mkdir(filepath.Dir(s.file()), 0o700))
	_, err = s.raw(t).ExecContext(t.Context(), string(dump))
	assert.NoError(t, err)
	return s
}

// fixtureTime is what the clock showed while TestMakeFixture ran.
func fixtureTime() time.Time { return time.Date(2027, 1, 5, 23, 30, 0, 0, time.UTC) }

func TestFormat1OpensWhole(t *testing.T) {
	read(t, openWhole(t, "format-1.sql"), func(r *store.Reader) {
		equal(t, "the calls", each(r.Tallies(store.DayOf(fixtureTime())), func(t record.Tally) int { return t.Calls }), []int{6, 7, 1})
		equal(t, "the charge", r.Charged(store.DayOf(fixtureTime()), "todo").Tokens, 110)
		equal(t, "the messages after the summary", len(r.Transcript(store.MainSession("U0OWNER000"), 100).Recent), 4)
		equal(t, "the turn", value(r.TurnAt("DU0OWNER000", "1799191800.000001")).Text, "Watch for the 合約.")
		equal(t, "the proposal", value(r.Approval("edit-5hllbnpxml")).Status, store.Proposed)
	})
}

func TestFormat2OpensWhole(t *testing.T) {
	made := fixtureTime()
	read(t, openWhole(t, "format-2.sql"), func(r *store.Reader) {
		equal(t, "the alerts", each(r.Alerts(), func(a store.Alert) string { return a.Job + " " + a.Key + " " + string(a.State) }), []string{"disk sda firing"})
		equal(t, "the next reminder", r.NextAlertDue(), made.Add(30*time.Minute))
		opening := value(r.Post(r.Alerts()[0].Post))
		equal(t, "the alert's post", []any{opening.Text, opening.Alert, opening.Footer}, []any{"The disk is full.", true, "disk"})
		equal(t, "the post by its token", value(r.PostWith(opening.Token)).ID, opening.ID)
		equal(t, "the points", r.Points("disk", "used", time.Time{}), []store.Point{{Time: made, Value: 91.5}})
		equal(t, "the silence", strings.Contains(string(r.Silence("calm")), `"until":"2027-01-06T00:00:00Z"`), true)
		equal(t, "the turn", value(r.TurnAt("DU0OWNER000", "1799191800.000002")).Text, "Watch for the 合約.")
		equal(t, "the fingerprint", r.Job("todo").Fingerprint != "", true)
		equal(t, "the explanation", r.LatestRuns()["calm"].Detail.ID() != "", true)
		equal(t, "the charge", r.Charged(store.DayOf(made), "todo").Tokens > 0, true)
	})
}

func TestFormat3OpensWhole(t *testing.T) {
	const owner = "U0OWNER000"
	made := fixtureTime()
	read(t, openWhole(t, "format-3.sql"), func(r *store.Reader) {
		equal(t, "the alerts", each(r.Alerts(), func(a store.Alert) string { return a.Job + " " + a.Key + " " + a.Text }), []string{"disk sda The disk is full."})
		equal(t, "the ended alerts", each(r.EndedAlerts(made), func(a store.EndedAlert) string { return a.Job + " " + a.Text }), []string{"site The site is down."})
		equal(t, "the mutes", r.Mutes("site"), store.Mutes{{Job: "site", From: made, Until: made.Add(2 * time.Hour), By: owner}})
		equal(t, "who asked for the run", r.LatestRuns()["site"].By, owner)
		equal(t, "the points", r.Points("disk", "used", time.Time{}), []store.Point{{Time: made, Value: 91.5}})
		sent, _ := r.SentFileData(1)
		assert.Contains(t, string(sent), "Oolong")
		inputs := r.InputIDs("site", made)
		equal(t, "the number of inputs", len(inputs), 2)
		content, err := delta.Decode(value(r.Input(inputs[0])).Data, nil)
		assert.NoError(t, err)
		assert.Contains(t, string(content), `"text":"down"`)
	})
}

// openWhole opens a fixture, and checks what those of all formats have in common.
func openWhole(t *testing.T, fixture string) *store.DB {
	const owner = "U0OWNER000"
	made := fixtureTime()
	s := fromDump(t, fixture)
	before := s.rows(t)
	db := s.open(t)
	after := s.rows(t)
	after["proposals"] = after["approvals"]
	for table, rows := range before {
		if !strings.HasPrefix(table, "river_") && (rows == 0 || after[table] < rows) {
			t.Errorf("%s had %d rows, and has %d", table, rows, after[table])
		}
	}
	read(t, db, func(r *store.Reader) {
		equal(t, "the last slot", r.Job("todo").LastSlot, made)
		equal(t, "the last post", r.Job("todo").Progress.LastPost, made)
		equal(t, "the source's state", len(r.SourceStates("todo")["list"]) > 0, true)
		equal(t, "the dedupe key", r.Marked(store.Mark{Kind: store.DedupeMark, Job: "todo", Key: "ddcfbb3956f17e84f2b40eced9dfe650"}, made), true)
		run := r.LatestRuns()["todo"]
		equal(t, "the record", []string{run.Label(), run.Model, run.Text}, []string{"posted", "fake/big", "The invoice is open."})
		equal(t, "the explanation has words", run.Detail.InOr(message.English, "") != "", true)
		equal(t, "the held post", value(r.Post(r.LatestRuns()["night"].Post)).Text, "Held until morning.")
		equal(t, "the outbox", r.Outbox(), store.Outbox{Held: 1})
		equal(t, "the summary", r.Transcript(store.MainSession(owner), 100).Summary, "The owner waits for a contract.")
		equal(t, "the watch", each(r.Notes(owner, store.Watch, 10), func(n store.Note) string { return n.Text }), []string{"The 合約 arrives."})
		equal(t, "the hits for a word", len(r.SearchWords(owner, "invoice", 10)), 1)
		equal(t, "the messages with no vector", len(r.Unembedded("fake/embed", 10)), 0)
		equal(t, "the file", r.Files()["prompts/USER.md"], "Answer in English.\n")
		equal(t, "the last good version", len(r.LastGood("manifests/todo.toml")) > 0, true)
		equal(t, "the change", each(r.Changes(time.Time{}), func(c store.Change) string { return c.Path }), []string{"prompts/USER.md"})
	})
	lockLeader(t, db)
	write(t, db, func(w *store.Tx) {
		again := store.Run{Run: record.Run{Job: "todo", Trigger: record.BySchedule, ScheduledAt: made}}
		equal(t, "a second record for a slot", w.AddRun(again), 0)
		again.ScheduledAt = made.Add(time.Hour)
		equal(t, "a new id for the next slot", w.AddRun(again) > 2, true)
	})
	return db
}
