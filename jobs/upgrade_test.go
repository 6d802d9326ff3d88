package jobs_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// inherit gives the world a dump from store/testdata, the files that it was made with, and a clock a minute later.
func (w *world) inherit(fixture string) {
	w.database = ""
	dump, err := os.ReadFile(filepath.Join("store", "testdata", fixture))
	w.must(err)
	w.must(os.Mkdir(filepath.Join(w.dir, store.Folder), 0o700))
	db, err := sql.Open("sqlite", filepath.Join(w.dir, store.Folder, "vigil.db"))
	w.must(err)
	_, err = db.ExecContext(w.ctx, string(dump))
	w.must(errors.Join(err, db.Close()))

	w.open()
	w.read(func(r *store.Reader) {
		for path, text := range r.Files() {
			if path != workspace.SettingsPath {
				w.write(path, text)
			}
		}
		w.nanos.Store(r.LatestRuns()["night"].StartedAt.Add(time.Minute).UnixNano())
	})
	w.crash()
	settings, err := os.ReadFile(filepath.Join(w.dir, workspace.SettingsPath))
	w.must(err)
	w.write(workspace.SettingsPath, strings.Replace(string(settings), "Asia/Taipei", "UTC", 1))
	w.write("notes/todo.md", "- [ ] Pay the invoice\n")
}

func (w *world) wantMessagesInAnyOrder(want ...string) {
	w.t.Helper()
	var got []string
	for _, m := range w.chat.all() {
		got = append(got, m.Text)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		w.t.Fatalf("the messages are %q, want %q", got, want)
	}
}

func TestAnUpgradePostsNothingByItself(t *testing.T) {
	w := newWorld(t)
	w.inherit("format-1.sql")
	w.start()
	w.restartAfter(time.Minute)
	w.wantMessagesInAnyOrder()
	w.wantCalls(0)
}

// The fixture is what the first release left when it was killed, in TestUpgrade of bot/internal/dev/e2e.
func TestWhatTheReleaseLeftWaitingIsCarriedOutOnce(t *testing.T) {
	w := newWorld(t)
	w.inherit("format-1-waiting.sql")
	w.model.Script(func(call llmtest.Call) llmtest.Reply {
		last := call.Last()
		for _, mark := range []string{"«event»", "«thought»", "«asked»"} {
			if strings.Contains(last, mark) {
				return llmtest.Say(mark)
			}
		}
		return llmtest.Say("NO_REPLY")
	})
	w.start()
	atOnce := []string{"«asked»", "«thought»", "«thought»", "«unsure»"}
	w.wantMessagesInAnyOrder(atOnce...)

	w.restartAfter(2 * time.Hour)
	w.run("heartbeat", "posted")
	w.restartAfter(time.Hour)
	w.wantMessagesInAnyOrder(append(atOnce, "«held»", "«event»")...)
	w.wantRecords("think", "posted", "posted")
	w.wantRecords("event", "posted")
	w.wantRecords("night", "posted")
}
