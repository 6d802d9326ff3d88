package jobs_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// messenger keeps what it is sent. A target is its own channel, and #gone does not exist.
type messenger struct {
	mu       sync.Mutex
	sent     []post.Part
	attempts int
	// failure is what Send returns. A message arrives all the same if it is Ambiguous.
	failure *fault.Error
	arrived chan struct{}
}

func newMessenger() *messenger { return &messenger{arrived: make(chan struct{}, 1)} }

func (*messenger) Split(text string) []string { return []string{text} }

func (*messenger) Resolve(_ context.Context, target string) (string, error) {
	if target == "#gone" {
		return "", &fault.Error{Cause: message.Quote("there is no channel #gone"), Hint: message.Quote("create it")}
	}
	return target, nil
}

func (c *messenger) Send(_ context.Context, m post.Part) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.attempts++; c.failure == nil || c.failure.Ambiguous {
		c.sent = append(c.sent, m)
	}
	select {
	case c.arrived <- struct{}{}:
	default:
	}
	if c.failure != nil {
		return "", c.failure
	}
	return strconv.Itoa(len(c.sent)), nil
}

func (c *messenger) Update(_ context.Context, ts string, m post.Part) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failure != nil {
		return c.failure
	}
	place, err := strconv.Atoi(ts)
	if err == nil {
		c.sent[place-1] = m
	}
	return err
}

func (c *messenger) Find(_ context.Context, m post.Part, _ time.Time) (string, error) {
	if at := slices.IndexFunc(c.all(), func(sent post.Part) bool { return sent.Key == m.Key }); at >= 0 {
		return strconv.Itoa(at + 1), nil
	}
	return "", nil
}

func (c *messenger) Reachable(context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.failure == nil
}

func (c *messenger) fail(failure *fault.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failure = failure
}

func (c *messenger) tries() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.attempts
}

func (c *messenger) all() []post.Part {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.sent)
}

func (c *messenger) posts() []post.Part {
	return slices.DeleteFunc(c.all(), func(m post.Part) bool { return m.Job == "" })
}

func (c *messenger) notices() (texts []string) {
	for _, m := range c.all() {
		if m.Job == "" && !m.Reply && m.Channel == owner {
			texts = append(texts, m.Text)
		}
	}
	return texts
}

// awaitPosts waits for jobs to have posted n times, for when other work keeps the server from settling.
func (w *world) awaitPosts(n int) {
	w.t.Helper()
	for len(w.chat.posts()) < n {
		w.await(w.chat.arrived)
	}
}

func (w *world) await(signal <-chan struct{}) {
	w.t.Helper()
	select {
	case <-signal:
	case <-w.ctx.Done():
		w.t.Fatalf("the wait is in vain; the log:\n%s", w.log.String())
	}
}

// replies has the model give these in turn, and then the last again and again.
func (w *world) replies(replies ...llmtest.Reply) {
	var given atomic.Int64
	w.model.Script(func(llmtest.Call) llmtest.Reply { return replies[min(int(given.Add(1)), len(replies))-1] })
}

func (w *world) answer(text string) { w.replies(llmtest.Say(text)) }

// holdModel has each call signal on called, and answer with text only after release.
func (w *world) holdModel(text string) (called <-chan struct{}, release func()) {
	entered, released := make(chan struct{}, 100), make(chan struct{})
	w.model.Script(func(c llmtest.Call) llmtest.Reply {
		entered <- struct{}{}
		select {
		case <-released:
		case <-c.Gone:
		}
		return llmtest.Say(text)
	})
	return entered, func() { close(released) }
}

// site answers every path alike, and keeps the requests.
type site struct {
	*httptest.Server
	mu     sync.Mutex
	status int
	body   string
	seen   []visit
}

type visit struct {
	uri, body string
	header    http.Header
}

func newSite(t testing.TB) *site {
	s := &site{status: http.StatusOK, body: "all is well"}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.seen = append(s.seen, visit{r.RequestURI, string(body), r.Header})
		w.WriteHeader(s.status)
		_, _ = io.WriteString(w, s.body)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) serve(status int, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status, s.body = status, body
}

func (s *site) visits() []visit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
