package source_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"go.uber.org/goleak"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/web"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// token is the value of the secret TOKEN. Addresses and JSON each have to escape it.
const token = `s3cr&t/"value"`

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

// compile compiles a source's keys, which begin on the file's second line.
func compile(t testing.TB, name, keys string) (*source.Source, []manifest.Problem) {
	t.Helper()
	const rest = "\n[schedule]\nevery = '1h'\n[payload]\nkind = 'message'\ntext = 'x'"
	job, doc, problems := manifest.DecodeJob("job.toml", "[sources."+name+"]\n"+strings.ReplaceAll(keys, "; ", "\n")+rest, source.Kinds())
	if len(problems) > 0 {
		return nil, problems
	}
	return source.Compile(name, job.Sources[name], doc)
}

// watcher does for one source, named s, what a job's runs do.
type watcher struct {
	t testing.TB
	*source.Source
	world source.World
	// saved is the state as the database holds it.
	saved []byte
	// kept is the page that is stored beside it.
	kept []byte
}

// watch compiles keys, which "; " separates.
func watch(t testing.TB, keys string, args ...any) *watcher {
	t.Helper()
	client := web.NewClient()
	t.Cleanup(client.Close)
	env := secret.New([]string{"PATH=" + os.Getenv("PATH"), "BOT=bot-token"}, map[string]string{"TOKEN": token, "PIN": "12345678"}, nil, []string{"BOT"})
	now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.FixedZone("", 8*3600))
	w := &watcher{t: t, saved: []byte("{}"), world: source.World{Dir: t.TempDir(), Now: now, Env: env, Web: client, Owner: "U1"}}
	w.edit(keys, args...)
	return w
}

// edit replaces the keys and keeps the state, as a reload does.
func (w *watcher) edit(keys string, args ...any) {
	w.t.Helper()
	var problems []manifest.Problem
	if w.Source, problems = compile(w.t, "s", fmt.Sprintf(keys, args...)); len(problems) > 0 {
		w.t.Fatal(problems)
	}
	w.UsedBy(source.Usage{Anywhere: func(path string) bool { return path != "s.json" }, When: only(), Template: only(), Model: true})
}

// only stands for expressions that read these fields, and no others.
func only(paths ...string) func(string) bool {
	return func(path string) bool { return slices.Contains(paths, path) }
}

// when makes it a job whose `when` reads these fields, and whose payload is a model's turn or not.
func (w *watcher) when(model bool, paths ...string) {
	w.UsedBy(source.Usage{Anywhere: only(paths...), When: only(paths...), Template: only(), Model: model})
}

func (w *watcher) write(path, content string) {
	w.t.Helper()
	path = filepath.Join(w.world.Dir, path)
	_ = os.Remove(path) // Some file systems wait for the disk when a file is overwritten.
	assert.NoError(w.t, os.WriteFile(path, []byte(content), 0o600))
}

func (w *watcher) save(state source.State) {
	w.saved = state.Encode()
	if state.Answer != nil {
		w.kept = state.Answer.Pack()
	}
}

// look reads the source, and saves the state of a run that handles nothing.
func (w *watcher) look() reading {
	w.t.Helper()
	return w.assess(w.Read(w.t.Context(), w.world, source.DecodeState(w.saved)))
}

func (w *watcher) assess(look source.Look) reading {
	state := source.DecodeState(w.saved)
	if w.WantsAnswer(state) {
		state.Answer = source.UnpackAnswer(w.kept)
	}
	r := w.Assess(w.t.Context(), look, state, scope.At(w.world.Now), nil)
	w.save(r.Unhandled())
	return reading{r, w}
}

type reading struct {
	*source.Assessed
	w *watcher
}

func (r reading) handle() { r.w.save(r.Handled()) }

func (r reading) eval(text string) (string, error) {
	env := scope.Type(scope.Field{Name: "s", Type: r.Type})
	e, err := cond.Compile(text, env)
	if err != nil {
		return "", err
	}
	value, err := e.EvalContext(r.w.t.Context(), scope.At(r.w.world.Now).With(env, scope.Values{"s": r.Value}))
	return cond.Format(value), err
}

// warns checks the keys of the warnings of a run that handles the look.
func (r reading) warns(keys ...string) reading {
	r.w.t.Helper()
	var got []string
	for _, warning := range r.Warnings(true) {
		got = append(got, strings.TrimPrefix(warning.Key, "s "))
	}
	assert.Equal(r.w.t, "warnings", got, keys)
	return r
}

// has checks what an expression gives, as a template would print it.
func (r reading) has(text, want string) reading {
	r.w.t.Helper()
	got, err := r.eval(text)
	if err != nil || got != want {
		r.w.t.Errorf("%s is %q (%v), want %q; the source gave: %s", text, got, err, want, r.Summary().String())
	}
	return r
}

// fails checks that the look failed, and with these words.
func (r reading) fails(words string) reading {
	r.w.t.Helper()
	if r.Err == nil || !strings.Contains(r.Err.Error(), words) {
		r.w.t.Fatalf("got the error %v, want one with %q", r.Err, words)
	}
	return r.has("[s.ok, s.error]", "false, "+r.Err.Error())
}

func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// site is a server whose answer a test sets.
type site struct {
	url     string
	handler atomic.Pointer[http.HandlerFunc]
}

func newSite(t testing.TB) *site {
	s := &site{}
	s.url = serve(t, func(w http.ResponseWriter, r *http.Request) { (*s.handler.Load())(w, r) })
	return s
}

func (s *site) handle(handler http.HandlerFunc) { s.handler.Store(&handler) }

func (s *site) answer(status int, contentType, body string) {
	s.handle(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}
