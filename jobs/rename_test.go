package jobs_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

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

func TestADeletedStateFolderLosesNothing(t *testing.T) {
	w := newWorld(t)
	if w.database != "" {
		t.Skip("PostgreSQL keeps nothing there")
	}
	w.job("news", says, `delivery.cooldown = "1h"`)
	w.start()
	w.run("news", "posted")
	w.must(os.RemoveAll(filepath.Join(w.dir, store.Folder)))
	w.settle()
	w.wantNotices("nothing lost")
	w.restartAfter(time.Minute)
	w.run("news", "silent/cooldown")
}
