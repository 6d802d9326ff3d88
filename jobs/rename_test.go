package jobs_test

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/store"
)

func (w *world) rename(from, to string) {
	w.t.Helper()
	w.must(os.Rename(filepath.Join(w.dir, "manifests", from+".toml"), filepath.Join(w.dir, "manifests", to+".toml")))
}

func TestStateFollowsARenameAndACopyStartsAfresh(t *testing.T) {
	lines := []string{lists, `when = "len(site.new) > 0"`, says, `delivery.dedupeKey = "len(site.items)"`}
	w := newWorld(t)
	w.job("old", lines...)
	w.start()
	w.show("old", `[{"id": 1}]`, "posted")
	w.change(func(tx *store.Tx) { tx.Pause("old", store.Forever(), "") })

	w.crash()
	w.remove("old")
	w.job("new", append([]string{`# Renamed.`, `description = "Items"`}, lines...)...)
	w.start()
	w.run("new", "silent/when")
	w.show("new", `[{"id": 2}]`, "silent/duplicate")
	w.wantRecords("new", "posted", "silent/when", "silent/duplicate")

	w.job("copy", lines...)
	w.reload()
	w.run("copy", "posted")
	w.read(func(r *store.Reader) {
		if r.Job("new").PausedUntil.IsZero() || !r.Job("copy").PausedUntil.IsZero() {
			t.Errorf("the jobs stand so: %+v", r.Jobs())
		}
	})
}

func TestARenameWaitsForTheRunInHandAndKeepsItsEvents(t *testing.T) {
	w := newWorld(t)
	w.job("old", asks, `webhook.tokenEnv = "HOOK"`, `delivery.cooldown = "1h"`)
	called, release := w.holdModel("news")
	w.start()
	for range 3 {
		_, err := w.engine.Hook(w.ctx, w.find("old"), "event", "")
		w.must(err)
	}
	w.await(called)
	w.rename("old", "new")
	w.must(w.engine.Reload(w.ctx))
	release()
	w.settle()
	w.wantRecords("new", "posted", "silent/cooldown", "silent/cooldown")
}

func TestAOneOffThatHasRunStaysDoneUnderAnyName(t *testing.T) {
	w := newWorld(t)
	w.job("a", says, `schedule.at = "2027-01-05 17:30"`)
	w.start()
	w.advance(time.Hour)
	for _, names := range [][2]string{{"a", "b"}, {"b", "a"}} {
		w.rename(names[0], names[1])
		w.reload()
		w.advance(time.Minute)
	}
	w.wantPosts("hello")

	w.remove("a")
	w.job("other", `payload = { kind = "message", text = "other" }`, `schedule.at = "2027-01-05 17:30"`)
	w.reload()
	w.wantPosts("hello", "other")
}

func TestADeletedDatabaseStopsTheServerAndIsTold(t *testing.T) {
	w := newWorld(t)
	if w.database != "" {
		t.Skip("only SQLite has a file")
	}
	w.job("news", hourly, says)
	w.start()
	w.must(os.RemoveAll(w.engine.Folders().State))
	w.nanos.Add(int64(time.Hour))
	if err := w.server.Settle(w.ctx); !errors.Is(err, store.ErrNotLeader) || w.server.Err() == nil {
		t.Errorf("the server goes on: %v", err)
	}
	w.crash()
	w.wantNotices("has been deleted")
	w.wantPosts("hello")
}

func TestGitCleanLeavesTheStateAndTheNotes(t *testing.T) {
	w := newWorld(t)
	git := func(args ...string) string {
		out, err := exec.Command("git", append([]string{"-C", w.dir, "-c", "user.name=T", "-c", "user.email=t@example.com"}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("git %v: %v: %s", args, err, out)
		}
		return string(out)
	}
	w.job("news", says)
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "Start")
	w.write("notes/todo.md", "- [ ] Renew the passport")
	w.start()
	w.run("news", "posted")
	assert.Equal(t, "git's status", git("status", "--porcelain"), "")
	git("clean", "-fdxq")
	w.run("news", "posted")
	w.crash()
	git("clean", "-fdxq")
	w.start()
	w.wantRecords("news", "posted", "posted")
	_, err := os.Stat(filepath.Join(w.dir, "notes", "todo.md"))
	w.must(err)
}

func TestARenameWithAnEditKeepsThePauseAndTheItems(t *testing.T) {
	w := newWorld(t)
	w.job("old", hourly, lists, `when = "len(site.new) > 0"`, says)
	w.job("other", hourly, `sources.s = { kind = "command", run = "echo a" }`, says)
	w.site.serve(http.StatusOK, `[{"id": 1}]`)
	w.start()
	w.wantRecords("old", "posted")
	w.must(w.engine.Holds().Pause(w.ctx, owner, store.Forever(), "old", "other"))
	w.remove("old")
	w.remove("other")
	w.job("new", hourly, lists, `when = "len(site.new) > 0"`, `payload = { kind = "message", text = "edited" }`)
	w.job("unrelated", hourly, `sources.s = { kind = "command", run = "echo b" }`, says)
	w.reload()
	w.advance(time.Hour)
	assert.Equal(t, "the renamed job", w.last("new").Label(), "skipped/paused")
	assert.Equal(t, "the unrelated job", w.last("unrelated").Label(), "posted")
	w.run("new", "silent/when")
}
