package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// outage counts what reaches Slack when many targets, each a job of one manifest, fail together and then recover.
func (b *bench) outage(ctx context.Context) (t table, err error) {
	targets := sized(b, 500, 5)
	t = labelled("One outage", number(targets)+" targets", "Messages", "Pings", "Updates",
		"The post's size, in characters", "From the first look that saw it until the post shows all")
	web := newFleet()
	defer web.Close()
	s, err := b.newSite(b.binaries[today], map[string]string{jobPath("uptime"): web.manifest(targets, sized(b, "20s", "1s"))})
	if err != nil {
		return t, err
	}
	defer s.close(&err)
	if _, err := s.start(ctx); err != nil {
		return t, err
	}
	var before traffic
	for _, phase := range []struct {
		name                   string
		status, open, messages int
	}{
		{"They fail", http.StatusServiceUnavailable, targets, 1},
		{"They recover", http.StatusOK, 0, 2},
	} {
		web.answer(phase.status)
		heading := fmt.Sprintf("**%d of %d alerts", phase.open, targets)
		err := s.Slack.Wait(ctx, func() bool { return len(s.Slack.Saying(heading)) > 0 && len(s.Slack.Posts()) >= phase.messages })
		if err != nil {
			return t, fmt.Errorf("waiting for a post with %q: %w\n%s", heading, err, s.log)
		}
		took := times{time.Since(*web.firstLook.Load())}
		after := traffic{len(s.Slack.Posts()), s.Slack.Pings(), s.Slack.Calls("chat.update")}
		t.addColumn(phase.name, number(after.messages-before.messages), number(after.pings-before.pings), number(after.updates-before.updates),
			number(utf8.RuneCountInString(s.Slack.Saying(heading)[0].Text)), took.String())
		before = after
	}
	return t, nil
}

// traffic is what Slack has had so far.
type traffic struct{ messages, pings, updates int }

// fleet is a server whose paths are all up, or all down. It starts down.
type fleet struct {
	*httptest.Server
	status atomic.Int64
	// firstLook is the first request since the status was set, or nil.
	firstLook atomic.Pointer[time.Time]
}

func newFleet() *fleet {
	f := &fleet{}
	f.answer(http.StatusServiceUnavailable)
	f.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		status := int(f.status.Load())
		f.firstLook.CompareAndSwap(nil, new(time.Now()))
		w.WriteHeader(status)
	}))
	return f
}

func (f *fleet) answer(status int) {
	if int(f.status.Load()) != status {
		f.firstLook.Store(nil)
		f.status.Store(int64(status))
	}
}

func (f *fleet) manifest(targets int, every string) string {
	var text strings.Builder
	fmt.Fprintf(&text, `when = "!site.ok"
schedule.every = %q
sources.site = { kind = "http", url = "%s/${each.name}" }
payload = { kind = "message", text = "${each.name} is down: {{ site.error }}" }
delivery = { to = "#general", mention = ["@here"] }
alert.group = "5m"
`, every, f.URL)
	for i := range targets {
		fmt.Fprintf(&text, "each.web%[1]d.name = \"web%[1]d\"\n", i)
	}
	return text.String()
}
