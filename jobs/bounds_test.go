package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

func TestSourcesThatHangDelayNoOtherJob(t *testing.T) {
	const hanging = 300
	w := newWorld(t)
	entered := make(chan struct{}, hanging)
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		entered <- struct{}{}
		<-r.Context().Done()
	}))
	defer stuck.Close()
	defer w.crash()
	for n := range hanging {
		w.job(fmt.Sprint("stuck", n), says, `schedule.every = "1h"`, fmt.Sprintf(`sources.site = { kind = "http", url = %q }`, stuck.URL))
	}
	w.job("other", asks, reads, `schedule.cron = "1 * * * *"`)
	w.answer("news")
	w.launch()
	for range hanging {
		w.await(entered)
	}

	w.nanos.Add(int64(time.Minute))
	w.engine.Wake()
	w.awaitPosts(1)
	w.wantPosts("news")
	for n := range hanging {
		w.wantRecords(fmt.Sprint("stuck", n), "pending/running")
	}
}

// panickingChannels panics when a source reads a channel.
type panickingChannels struct {
	*messenger
	post.Channels
}

func (panickingChannels) History(context.Context, string, time.Time) (post.History, error) {
	panic("a bug")
}

func TestAPanicInASourceFailsThatRunAlone(t *testing.T) {
	w := newWorld(t)
	w.job("buggy", says, `schedule.every = "1h"`, reads, `sources.room = { kind = "slack", channel = "#general" }`)
	w.job("other", says, `schedule.every = "1h"`, reads)
	w.open()
	var err error
	w.server, err = w.engine.Start(w.ctx, jobs.Host{Messenger: panickingChannels{messenger: w.chat}})
	w.must(err)
	w.settle()
	w.advance(time.Hour)
	w.wantRecords("buggy", "failed/source", "failed/source")
	w.wantIn(w.last("buggy").Detail.String(), "a bug in Vigil")
	w.wantRecords("other", "posted", "posted")
}

// depose takes the leader lock from a server without telling it.
func (w *world) depose() {
	elsewhere := w.t.TempDir()
	if w.database != "" {
		conn, err := pgx.Connect(w.ctx, w.database)
		w.must(err)
		_, err = conn.Exec(w.ctx, `SELECT pg_terminate_backend(pid, 20000) FROM pg_locks
			WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
		w.must(errors.Join(err, conn.Close(w.ctx)))
	}
	db, err := store.Open(w.ctx, elsewhere, w.database)
	w.must(err)
	w.t.Cleanup(func() { w.must(db.Close()) })
	lead, err := db.LockLeader(w.ctx)
	w.must(err)
	w.t.Cleanup(lead.Release)
	if w.database == "" { // The state folder gives way to one in which another leads.
		folder := filepath.Join(w.dir, store.Folder)
		w.must(os.Rename(folder, folder+".old"))
		w.must(os.Rename(filepath.Join(elsewhere, store.Folder), folder))
	}
}

func TestADeposedLeaderAcceptsNoWebhook(t *testing.T) {
	w := newWorld(t)
	w.job("hook", says, hourly, `webhook.tokenEnv = "HOOK"`)
	w.start()
	w.depose()
	if _, err := w.engine.Hook(w.ctx, w.find("hook"), "at once", ""); !errors.Is(err, store.ErrNotLeader) {
		t.Errorf("before it has noticed, the webhook got %v", err)
	}
	w.nanos.Add(int64(time.Hour))
	w.engine.Wake()
	w.await(w.server.Lost())
	if _, err := w.engine.Hook(w.ctx, w.find("hook"), "later", ""); !errors.Is(err, store.ErrNotLeader) {
		t.Errorf("once it has noticed, the webhook got %v", err)
	}
	if w.database != "" { // SQLite's file is one that nobody will read again.
		for _, run := range w.records("hook") {
			assert.Equal(t, "what started a run", run.Trigger, record.BySchedule)
		}
	}
}
