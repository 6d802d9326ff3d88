package jobs_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	owner       = "U0OWNER000"
	providerKey = "key-for-the-fake"
	day         = 24 * time.Hour

	// Lines from which the tests' manifests are made.
	says   = `payload = { kind = "message", text = "hello" }`
	asks   = `payload = { kind = "agentTurn", message = "Anything new?" }`
	hourly = `schedule.cron = "0 * * * *"`
	reads  = `sources.site = { kind = "http", url = "SITE" }`
	lists  = `sources.site = { kind = "http", url = "SITE", items = "site.json", id = "item.id" }`
)

// world is a workspace on a driven clock, with a provider, a web site and a chat of its own.
// It begins on Tuesday, 2027-01-05, at 09:00 UTC, which is 17:00 in its zone.
type world struct {
	t        testing.TB
	ctx      context.Context
	dir      string
	database string
	nanos    atomic.Int64
	model    *llmtest.Server
	site     *site
	chat     *messenger
	log      logBuffer
	engine   *jobs.Engine
	server   *jobs.Server
}

// newWorld makes the test parallel. Settings are lines to add to settings.toml.
func newWorld(t *testing.T, settings ...string) *world {
	t.Helper()
	t.Parallel()
	return worldOf(t, settings...)
}

func worldOf(t testing.TB, settings ...string) *world {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	w := &world{t: t, ctx: ctx, dir: t.TempDir(), database: storetest.URL(t), model: llmtest.New(), site: newSite(t), chat: newMessenger()}
	t.Cleanup(w.model.Close)
	t.Cleanup(w.crash)
	w.nanos.Store(time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC).UnixNano())
	w.settings(settings...)
	return w
}

func (w *world) settings(lines ...string) {
	w.t.Helper()
	w.write(workspace.SettingsPath, fmt.Sprintf(`timezone = "Asia/Taipei"
owners = [%q]
providers.fake = { baseURL = %q, apiKeyEnv = "FAKE_KEY" }
models.smart = { id = "fake/big", price = { input = 2.0, cachedInput = 0.5, output = 10.0 } }
models.cheap = { id = "fake/small", price = { input = 0.1, output = 0.5 } }
`, owner, w.model.URL)+strings.Join(lines, "\n"))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// write saves a file, with the site's address in place of SITE. It takes effect at the next reload.
func (w *world) write(path, text string) {
	w.t.Helper()
	path = filepath.Join(w.dir, path)
	w.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.ReplaceAll(text, "SITE", w.site.URL)), 0o600)))
}

func (w *world) job(id string, lines ...string) {
	w.t.Helper()
	w.write("manifests/"+id+".toml", strings.Join(lines, "\n")+"\n")
}

func (w *world) remove(id string) {
	w.t.Helper()
	w.must(os.Remove(filepath.Join(w.dir, "manifests", id+".toml")))
}

func (w *world) now() time.Time { return time.Unix(0, w.nanos.Load()).UTC() }

// open opens the engine, which runs nothing.
func (w *world) open() {
	w.t.Helper()
	environ := []string{"PATH=" + os.Getenv("PATH"), "FAKE_KEY=" + providerKey, workspace.DatabaseURLVar + "=" + w.database}
	var err error
	w.engine, err = jobs.Open(w.ctx, jobs.Config{Dir: w.dir, Environ: environ, Now: w.now, Log: &w.log, LogLevel: slog.LevelDebug})
	w.must(err)
}

// launch starts a server, and does not wait for its work.
func (w *world) launch() {
	w.t.Helper()
	if w.engine == nil {
		w.open()
	}
	var err error
	w.server, err = w.engine.Start(w.ctx, jobs.Host{Messenger: w.chat})
	w.must(err)
}

// start starts a server on files that must have no errors, and lets it do all that is due.
func (w *world) start() {
	w.t.Helper()
	w.launch()
	if problems := w.engine.Snapshot().Problems; len(problems) > 0 {
		w.t.Fatalf("the files have errors: %v", problems)
	}
	w.settle()
}

func (w *world) settle() {
	w.t.Helper()
	w.must(w.server.Settle(w.ctx))
}

func (w *world) reload() {
	w.t.Helper()
	w.must(w.engine.Reload(w.ctx))
	w.settle()
}

// advance moves the clock in one jump, as sleep does, and lets the server do what is then due.
func (w *world) advance(d time.Duration) {
	w.t.Helper()
	w.nanos.Add(int64(d))
	w.settle()
}

func (w *world) steps(n int, each time.Duration) {
	w.t.Helper()
	for range n {
		w.advance(each)
	}
}

// crash ends the server without waiting for work in hand, and closes the engine.
func (w *world) crash() {
	if w.server != nil {
		ended, end := context.WithCancel(w.ctx)
		end()
		w.server.Stop(ended)
	}
	if w.engine != nil {
		if err := w.engine.Close(); err != nil {
			w.t.Error(err)
		}
	}
	w.server, w.engine = nil, nil
}

func (w *world) restartAfter(downtime time.Duration) {
	w.t.Helper()
	w.crash()
	w.nanos.Add(int64(downtime))
	w.launch()
	w.settle()
}

func (w *world) find(id string) *workspace.Job {
	w.t.Helper()
	job, err := w.engine.Snapshot().Find(id)
	w.must(err)
	return job
}

// queue asks for a run by hand, and does not wait for it.
func (w *world) queue(id string) {
	w.t.Helper()
	_, err := w.engine.RunNow(w.ctx, w.find(id), "", false)
	w.must(err)
}

// run runs a job by hand, and checks the label of its record.
func (w *world) run(id, want string) record.Run {
	w.t.Helper()
	w.queue(id)
	w.settle()
	got := w.last(id)
	if got.Label() != want {
		w.t.Fatalf("%s is %s (%s), want %s", id, got.Label(), got.Detail.String(), want)
	}
	return got
}

func (w *world) read(look func(*store.Reader)) {
	w.t.Helper()
	w.must(w.engine.DB().Read(w.ctx, look))
}

func (w *world) change(change func(*store.Tx)) {
	w.t.Helper()
	w.must(w.engine.Change(w.ctx, change))
}

// records returns a job's records, oldest first.
func (w *world) records(id string) (all []record.Run) {
	w.t.Helper()
	w.read(func(r *store.Reader) {
		for _, run := range slices.Backward(r.History(id, 5000)) {
			all = append(all, run.Run)
		}
	})
	return all
}

func (w *world) last(id string) record.Run {
	w.t.Helper()
	all := w.records(id)
	if len(all) == 0 {
		w.t.Fatalf("%s has no record", id)
	}
	return all[len(all)-1]
}
