package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/web"
)

var (
	// shared serves the tests that leave the browser running.
	shared *Pool
	// strays holds the addresses off this machine that a test's browser would have dialled.
	strays record
)

func TestMain(m *testing.M) {
	if dir := os.Getenv(parentEnv); dir != "" {
		actAsParent(dir)
		return
	}
	if _, err := Find(os.Getenv); err != nil {
		fmt.Println("Skipping the tests that drive a browser:", err)
	}
	dir, err := os.MkdirTemp("", "browser")
	if err != nil {
		panic(err)
	}
	shared = loopbackPool(dir)
	code := m.Run()
	shared.Close()
	_ = os.RemoveAll(dir)
	if addresses := strays.all(); len(addresses) > 0 {
		fmt.Println("FAIL: the browser's own requests came to the dialer:", addresses)
		code = 1
	}
	os.Exit(code)
}

// loopbackPool returns a pool with short waits, which dials nothing but loopback.
// Names under .test stand for public sites, and lead there too.
func loopbackPool(dir string) *Pool {
	p := NewPool(dir)
	p.timing.quiet, p.timing.restless = 200*time.Millisecond, time.Second
	p.newDialer = func(allowHosts []string) web.DialFunc {
		guarded := web.NewGuardedDialer(allowHosts)
		return func(ctx context.Context, network, address string) (net.Conn, error) {
			host, port, _ := net.SplitHostPort(address)
			switch {
			case host == "127.0.0.1":
				return guarded(ctx, network, address)
			case strings.HasSuffix(host, ".test"):
				return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
			}
			strays.add(address)
			return nil, errors.ErrUnsupported
		}
	}
	return p
}

func ownPool(t testing.TB) *Pool {
	p := loopbackPool(t.TempDir())
	t.Cleanup(p.Close)
	return p
}

func program(t testing.TB) string {
	t.Helper()
	path, err := Find(os.Getenv)
	if err != nil {
		t.Skip(err)
	}
	return path
}

// record is a list that handlers add to.
type record struct {
	mu    sync.Mutex
	items []string
}

func (r *record) add(item string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.items = append(r.items, item)
}

func (r *record) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.items)
}

type routes map[string]http.HandlerFunc

func (r routes) mux() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range r {
		if pattern == "/" {
			pattern = "/{$}"
		}
		mux.Handle(pattern, handler)
	}
	return mux
}

func serve(t testing.TB, r routes) *httptest.Server {
	server := httptest.NewServer(r.mux())
	t.Cleanup(server.Close)
	return server
}

func typed(contentType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func show(body string) http.HandlerFunc { return typed("text/html; charset=utf-8", body) }

func redirect(to string) http.HandlerFunc {
	return http.RedirectHandler(to, http.StatusFound).ServeHTTP
}

// named returns a server's address under a public name.
func named(server *httptest.Server, name string) string {
	return strings.Replace(server.URL, "127.0.0.1", name, 1)
}

// lookIn looks for at most timeout, with the URL's own server allowed.
func lookIn(t testing.TB, p *Pool, timeout time.Duration, r Request) (Page, error) {
	t.Helper()
	r.Program = program(t)
	r.AllowHosts = append(slices.Clone(r.AllowHosts), serverOf(r.URL))
	ctx, cancel := context.WithTimeout(t.Context(), timeout)
	defer cancel()
	return p.Look(ctx, r)
}

// ample is the timeout of a look that should end by itself, on a busy machine too.
const ample = time.Minute

func mustLook(t testing.TB, r Request) Page {
	t.Helper()
	page, err := lookIn(t, shared, ample, r)
	assert.NoError(t, err)
	return page
}

// failure checks that err is a *fault.Error that says all of parts.
func failure(t testing.TB, err error, parts ...string) *fault.Error {
	t.Helper()
	f, ok := err.(*fault.Error) //nolint:errorlint // The error itself must be one, and not only wrap one.
	if !ok {
		t.Fatalf("got %v, want a *fault.Error that says %q", err, parts)
	}
	assert.Contains(t, f.Error(), parts...)
	return f
}

func assertFails(t testing.TB, err error, parts ...string) {
	t.Helper()
	_ = failure(t, err, parts...)
}

// together runs a table's cases at once, since they mostly wait. The pool bounds them.
func together[T any](t *testing.T, cases map[string]T, check func(*testing.T, T)) {
	var all sync.WaitGroup
	for name, each := range cases {
		all.Go(func() { t.Run(name, func(t *testing.T) { check(t, each) }) })
	}
	all.Wait()
}
