package jobs_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	atOffice   = `runsOn = "office"`
	readsWhere = `sources.s = { kind = "command", run = "echo $WHERE" }`
	saysText   = `payload = { kind = "message", text = "{{ s.text }}" }`
)

func newWorldWithWorkers(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	if w.database == "" {
		t.Skip("workers need PostgreSQL: run it through .ci/with-postgres")
	}
	return w
}

// testWorker is a worker named office, in this process.
type testWorker struct {
	*jobs.Engine
	dir string
	// stop ends it without a wait for work in hand.
	stop func()
}

// worker starts one on a copy of the manifests, with these other files, by path and text. Its commands see WHERE.
func (w *world) worker(where string, files ...string) testWorker {
	w.t.Helper()
	dir := w.t.TempDir()
	w.must(os.CopyFS(filepath.Join(dir, "manifests"), os.DirFS(filepath.Join(w.dir, "manifests"))))
	for i := 0; i < len(files); i += 2 {
		w.must(os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600))
	}
	environ := []string{"PATH=" + os.Getenv("PATH"), "WHERE=" + where, workspace.DatabaseURLVar + "=" + w.database}
	var log logBuffer
	engine, err := jobs.Open(w.ctx, jobs.Config{Dir: dir, Environ: environ, Log: &log, OwnFilesOnly: true})
	w.must(err)
	ctx, cancel := context.WithCancel(w.ctx)
	ended := make(chan error, 1)
	go func() { ended <- engine.Work(ctx, jobs.WorkOptions{Name: "office", Slots: 2, Hurry: ctx}) }()
	stop := sync.OnceFunc(func() {
		cancel()
		w.must(<-ended)
		w.must(engine.Close())
	})
	w.t.Cleanup(stop)
	w.eventually("the worker", func() bool { return strings.Contains(log.String(), "msg=working") })
	return testWorker{engine, dir, stop}
}

// eventually polls, since workers go by the real clock.
func (w *world) eventually(what string, done func() bool) {
	w.t.Helper()
	for !done() {
		select {
		case <-time.After(10 * time.Millisecond):
		case <-w.ctx.Done():
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (w *world) has(name string) bool {
	_, err := os.Stat(filepath.Join(w.dir, name))
	return err == nil
}

func (w *world) queryText(query string) (text string) {
	w.t.Helper()
	conn, err := pgx.Connect(w.ctx, w.database)
	w.must(err)
	w.must(conn.QueryRow(w.ctx, query).Scan(&text))
	w.must(conn.Close(w.ctx))
	return text
}

// orders returns all that is in the queue.
func (w *world) orders() string {
	return w.queryText(`SELECT COALESCE(string_agg(river_job::text, ''), '') FROM river_job`)
}

func TestWorkersNeedPostgreSQL(t *testing.T) {
	w := newWorld(t)
	w.database = ""
	w.job("reads", atOffice, readsWhere, saysText)
	w.job("acts", atOffice, `payload = { kind = "command", run = "touch ran" }`)
	w.start()
	w.wantIn(w.run("reads", "failed/source").Detail.String(), "PostgreSQL")
	w.wantIn(w.run("acts", "failed/command").Detail.String(), "PostgreSQL")
	w.wantIn(fmt.Sprint(w.engine.Snapshot().Advice()), "needs PostgreSQL")
	if w.has("ran") {
		t.Error("the leader ran the command")
	}
}

func TestWorkersReadAndRunWithTheirOwnFilesAndSecrets(t *testing.T) {
	w := newWorldWithWorkers(t)
	w.job("local", says)
	w.job("site", atOffice, `sources.s = { kind = "http", url = "SITE", headers = { X-Key = "${PIN}" } }`,
		`payload = { kind = "message", text = "{{ s.json.pin }} {{ s.json.n + 1 }}" }`)
	w.job("acts", atOffice, `payload = { kind = "command", run = 'echo "$WHERE $PIN"; cat here', cwd = "manifests" }`)
	w.job("fails", atOffice, `payload = { kind = "command", run = 'printf "no $PIN\000" >&2; exit 3', cwd = "elsewhere/.." }`)
	w.job("unset", atOffice, `sources.s = { kind = "http", url = "${NOWHERE}" }`, saysText)
	w.site.serve(http.StatusOK, `{"pin": 86753091, "n": 2}`)
	w.start()
	w.run("local", "posted")
	const sessions = `SELECT COUNT(*)::text FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'vigil'`
	if n := w.queryText(sessions); n != "0" {
		t.Errorf("the leader has %s sessions for workers before any job needs one", n)
	}
	w.wantNotIn(fmt.Sprint(w.engine.Snapshot().Advice()), "PIN", "NOWHERE", "folder")

	w.worker("east", ".env", "PIN=86753091", "manifests/here", "its own")
	w.run("site", "posted")
	w.run("acts", "posted")
	w.wantPosts("hello", "[secret] 3", "east [secret]\nits own")
	w.wantIn(w.run("fails", "failed/command").Detail.String(), "3", "no [secret]")
	w.wantIn(w.run("unset", "failed/source").Detail.String(), "NOWHERE is not set", "worker office")
	w.must(w.engine.Checks().Command(t.Context(), w.find("acts")))
	if left := w.orders(); left != "" {
		t.Errorf("the queue still holds %s", left)
	}
	running, missing, err := w.engine.Workers(w.ctx)
	if err != nil || len(running) != 1 || running[0].Name != "office" || running[0].Slots != 2 || len(missing) > 0 {
		t.Errorf("the workers are %v, and missing are %v: %v", running, missing, err)
	}
}

func TestWorkersKeepWhatASourceRemembers(t *testing.T) {
	w := newWorldWithWorkers(t)
	var unchanged, refused atomic.Int64
	feed := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		switch {
		case unchanged.Load() > 0:
			refused.Add(1)
			out.Header().Set("Retry-After", "120")
			out.WriteHeader(http.StatusTooManyRequests)
		case r.Header.Get("If-None-Match") == `"1"`:
			unchanged.Add(1)
			out.WriteHeader(http.StatusNotModified)
		default:
			out.Header().Set("ETag", `"1"`)
			_, _ = fmt.Fprint(out, `<rss><channel><item><guid>a</guid><title>Fish &amp; chips</title><pubDate>Mon, 04 Jan 2027 09:00:00 GMT</pubDate></item></channel></rss>`)
		}
	}))
	defer feed.Close()
	lines := []string{`when = "s.changed"`, fmt.Sprintf(`sources.s = { kind = "feed", url = %q }`, feed.URL), says}
	w.job("news", lines...)
	w.start()
	w.run("news", "silent/when")

	// The same feed is no news when a worker reads it, though that machine's zone is another.
	w.job("news", append(lines, atOffice)...)
	w.reload()
	w.worker("east", workspace.SettingsPath, `timezone = "America/Lima"`)
	w.run("news", "silent/when")
	if unchanged.Load() != 1 {
		t.Error("the worker's request was not conditional")
	}
	w.run("news", "failed/source")
	summaries, err := w.engine.Look(w.ctx, w.find("news"), w.find("news").Sources)
	w.must(err)
	if f := fault.Of(summaries[0].Err); !f.Retryable || f.RetryAfter != 2*time.Minute || refused.Load() != 1 {
		t.Errorf("after %d refusals the fault is %+v", refused.Load(), f)
	}
	if cause := fault.Of(summaries[0].Err).Cause; cause.In(message.English) == cause.In("zh-TW") {
		t.Errorf("%q is no longer a message", cause)
	}
}

func TestWorkersServeTryAndLook(t *testing.T) {
	w := newWorldWithWorkers(t)
	w.job("where", atOffice, readsWhere, saysText)
	w.job("agenda", atOffice, `sources.s = { kind = "calendar", path = "a.ics" }`, says)
	w.start()
	w.worker("east", "a.ics", "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20270201T170000Z\nSUMMARY:Dentist\nEND:VEVENT\nEND:VCALENDAR\n")
	tried, err := w.engine.Try(w.ctx, w.find("where"), jobs.TryOptions{})
	if err != nil || tried.Text != "east" {
		t.Errorf("the trial gives %q: %v", tried.Text, err)
	}
	w.replies(llmtest.Use("look", map[string]string{"job": "agenda", "day": "2027-02-02"}), llmtest.Say("Done."))
	w.must(w.engine.Conversations().Hear(w.ctx, store.Turn{Session: store.MainSession(owner), Speaker: owner, Direct: true, Channel: owner, TS: "1.1", Text: "What is on?"}))
	w.settle()
	w.wantIn(fmt.Sprint(w.lastCall()), "Dentist", "01:00:00+08:00")
}

func TestWorkersThatAreAbsentOrDifferStartNothing(t *testing.T) {
	w := newWorldWithWorkers(t)
	acts := fmt.Sprintf(`payload = { kind = "command", run = "touch %s/ran" }`, w.dir)
	w.job("acts", atOffice, `timeout = "1500ms"`, acts)
	w.job("broken", atOffice, `timeout = "1500ms"`, acts)
	w.job("reads", atOffice, `sources.s = { kind = "command", run = "true", timeout = "200ms" }`, saysText)
	w.start()
	w.queue("acts")
	w.eventually("the order", func() bool { return w.orders() != "" })
	w.wantNotIn(w.orders(), "touch", w.dir)
	w.wantIn(w.run("reads", "failed/source").Detail.String(), "no worker named office")
	w.wantIn(w.last("acts").Detail.String(), "no worker named office")
	if _, missing, err := w.engine.Workers(w.ctx); err != nil || missing["office"] == nil {
		t.Errorf("missing are %v: %v", missing, err)
	}

	// The database holds a good version of the broken file, which is not the worker's to use.
	w.worker("east", "manifests/acts.toml", atOffice+"\n"+acts, "manifests/broken.toml", "not TOML")
	w.queue("broken")
	w.wantIn(w.run("acts", "failed/command").Detail.String(), "office", "manifests/acts.toml", "differs")
	w.wantIn(w.last("broken").Detail.String(), "manifests/broken.toml")
	if w.has("ran") || w.orders() != "" {
		t.Errorf("a command ran (%t), or the queue holds %q", w.has("ran"), w.orders())
	}
}

func TestWorkersThatCatchUpTakeTheWork(t *testing.T) {
	w := newWorldWithWorkers(t)
	w.job("where", atOffice, readsWhere, saysText)
	w.start()
	behind := w.worker("east", "manifests/where.toml", says)
	w.queue("where")
	w.eventually("a refusal", func() bool { return w.queryText(`SELECT (last_value > 1)::text FROM river_job_id_seq`) == "true" })
	w.must(os.Rename(filepath.Join(w.dir, "manifests/where.toml"), filepath.Join(behind.dir, "manifests/where.toml")))
	w.must(behind.Reload(w.ctx))
	w.settle()
	w.wantPosts("east")
}

func TestWorkersThatStopLeaveReadsToOthersButNotCommands(t *testing.T) {
	w := newWorldWithWorkers(t)
	hangsInTheEast := fmt.Sprintf(`touch %s/$0-$WHERE; [ $WHERE = west ] || sleep 600; echo $WHERE`, w.dir)
	w.job("reads", atOffice, fmt.Sprintf(`sources.s = { kind = "command", run = ["sh", "-c", %q, "read"] }`, hangsInTheEast), saysText)
	w.job("acts", atOffice, fmt.Sprintf(`payload = { kind = "command", run = ["sh", "-c", %q, "act"] }`, hangsInTheEast))
	w.start()
	east := w.worker("east")
	w.queue("reads")
	w.queue("acts")
	w.eventually("both to start", func() bool { return w.has("read-east") && w.has("act-east") })
	w.worker("west")
	east.stop()
	w.settle()
	w.wantRecords("reads", "posted")
	w.wantRecords("acts", "failed/interrupted")
	if w.has("act-west") {
		t.Error("the command ran again")
	}
}

func TestWorkersStopACommandWhoseRunHasEnded(t *testing.T) {
	w := newWorldWithWorkers(t)
	w.job("acts", atOffice, fmt.Sprintf(`payload = { kind = "command", run = 'cd %s; trap "touch stopped" TERM; touch started; sleep 600 & wait' }`, w.dir))
	w.start()
	w.worker("east")
	w.queue("acts")
	w.eventually("the command", func() bool { return w.has("started") })
	w.restartAfter(time.Second)
	w.eventually("its end", func() bool { return w.has("stopped") })
	w.wantRecords("acts", "failed/interrupted")
}
