package outbox_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/jobs/workspace"
)

// channel is an outbox with a messenger that splits at "|", and fails as it is told to.
type channel struct {
	t       *testing.T
	box     outbox.Outbox
	now     time.Time
	arrived []post.Part
	// mishaps are taken one for each Send.
	mishaps   []mishap
	findError error
}

type mishap struct {
	arrives bool
	err     error
}

func broken() error {
	return &fault.Error{Cause: message.Quote("the connection broke"), Retryable: true, Ambiguous: true}
}

func newChannel(t *testing.T, mishaps ...mishap) *channel {
	c := &channel{t: t, now: time.Unix(1_800_000_000, 0), mishaps: mishaps}
	origin, err := workspace.ReadOrigin(t.TempDir(), nil)
	c.must(err)
	snapshot := workspace.Compile(origin, workspace.Past{})
	c.box = outbox.Outbox{
		DB: storetest.Open(t), Messenger: c, Web: web.NewClient(), Log: slog.New(slog.DiscardHandler),
		Snapshot: func() *workspace.Snapshot { return snapshot }, Now: func() time.Time { return c.now },
	}
	t.Cleanup(c.box.Web.Close)
	return c
}

func (*channel) Split(text string) []string { return strings.Split(text, "|") }

func (*channel) Resolve(_ context.Context, target string) (string, error) { return target, nil }

func (c *channel) Send(_ context.Context, m post.Part) (string, error) {
	next := mishap{arrives: true}
	if len(c.mishaps) > 0 {
		next, c.mishaps = c.mishaps[0], c.mishaps[1:]
	}
	if next.arrives {
		c.arrived = append(c.arrived, m)
	}
	if next.err != nil {
		return "", next.err
	}
	return strconv.Itoa(len(c.arrived)), nil
}

func (c *channel) Find(_ context.Context, m post.Part, _ time.Time) (string, error) {
	if at := slices.IndexFunc(c.arrived, func(a post.Part) bool { return a.Key == m.Key }); at >= 0 && c.findError == nil {
		return strconv.Itoa(at + 1), nil
	}
	return "", c.findError
}

func (c *channel) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// deliver adds a post, and makes an attempt an hour until the outbox is empty.
func (c *channel) deliver(p store.Post) {
	c.t.Helper()
	p.Job, p.Owner, p.CreatedAt = "news", "U0OWNER000", c.now
	c.must(c.box.DB.Write(c.t.Context(), func(w *store.Tx) { w.AddPost(p) }))
	for range 50 {
		var tasks []store.Task
		c.must(c.box.DB.Read(c.t.Context(), func(r *store.Reader) { tasks = r.Tasks(c.now, 0) }))
		if len(tasks) == 0 {
			return
		}
		c.must(c.box.Deliver(c.t.Context(), tasks[0].ID))
		c.now = c.now.Add(time.Hour)
	}
	c.t.Fatal("the outbox never empties")
}

func (c *channel) want(want ...string) {
	c.t.Helper()
	var got []string
	for _, m := range c.arrived {
		got = append(got, fmt.Sprintf("%s thread=%s %v", m.Text, m.Thread, m.Mention))
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("there arrived %q, want %q", got, want)
	}
}

func TestEachPartArrivesOnceWhereverTheConnectionBreaks(t *testing.T) {
	for part := range 3 {
		for _, arrives := range []bool{false, true} {
			c := newChannel(t, append(slices.Repeat([]mishap{{arrives: true}}, part), mishap{arrives, broken()})...)
			c.deliver(store.Post{Kind: store.JobPost, Target: "C1", Text: "a|b|c", Extras: store.Extras{Mention: []string{"@here"}}})
			c.want("a thread= [@here]", "b thread=1 []", "c thread=1 []")
		}
	}
}

func TestAllPartsStayInAGivenThread(t *testing.T) {
	c := newChannel(t)
	c.deliver(store.Post{Kind: store.JobPost, Target: "C1", Thread: "7.7", Text: "a|b"})
	c.want("a thread=7.7 []", "b thread=7.7 []")
}

func TestWithNoSightOfTheHistoryARepeatIsBetterThanALoss(t *testing.T) {
	for _, findError := range []error{&fault.Error{Cause: message.Quote("a scope is missing")}, broken()} {
		c := newChannel(t, mishap{err: broken()})
		c.findError = findError
		c.deliver(store.Post{Kind: store.JobPost, Target: "C1", Text: "a"})
		c.want("a thread= []")
	}
}

func TestANoticeThatCannotBeDeliveredBreedsNoOther(t *testing.T) {
	refused := mishap{err: &fault.Error{Cause: message.Quote("it is refused")}}
	c := newChannel(t, refused, refused)
	c.deliver(store.Post{Kind: store.JobPost, Target: "C1", Text: "a"})
	c.want()
}

func TestAWebhookThatStaysDownIsHandedToTheOwnerAfterADay(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer down.Close()
	c := newChannel(t)
	start := c.now
	c.deliver(store.Post{Kind: store.WebhookPost, Target: down.URL, Text: `{"text": "It rains."}`})
	if len(c.arrived) != 1 || c.arrived[0].Channel != "U0OWNER000" || !strings.HasSuffix(c.arrived[0].Text, "\nIt rains.") || c.now.Sub(start) < 24*time.Hour {
		t.Errorf("after %v there arrived %+v", c.now.Sub(start), c.arrived)
	}
}
