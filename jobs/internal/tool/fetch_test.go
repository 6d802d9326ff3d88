package tool_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

const notShown = "only an address that it was shown"

// site counts its requests. / links to /linked, /blog announces a feed, /go redirects to its query, and any other page repeats its own address.
type site struct {
	*httptest.Server
	requests atomic.Int64
}

func newSite(t *testing.T) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.Add(1)
		switch r.URL.Path {
		case "/":
			_, _ = io.WriteString(w, `<html><body><p>Read <a href="/linked?a=1&amp;b=2">more</a>.</p></body></html>`)
		case "/blog":
			_, _ = io.WriteString(w, `<html><link rel="alternate" type="application/rss+xml" href="/feed.xml"><p>Hello`)
		case "/go":
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
		default:
			_, _ = io.WriteString(w, "This is http://"+r.Host+r.RequestURI)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *site) allowed() string { return fmt.Sprintf("allowHosts = [%q]", s.Listener.Addr()) }

func (s *site) wantRequests(t *testing.T, want int64) {
	t.Helper()
	if got := s.requests.Load(); got != want {
		t.Errorf("the site had %d requests, want %d", got, want)
	}
}

func TestFetchListsTheFeedsThatAPageAnnounces(t *testing.T) {
	s := newSite(t)
	b := newBench(t, s.allowed())
	b.gives("fetch", args{"url": s.URL + "/blog"}, "announces these feeds: "+s.URL+"/feed.xml ]\n\nHello")
	b.gives("fetch", args{"url": s.URL + "/feed.xml"}, "This is")
}

func TestFetchRefusesLocalAddressesThatAreNotAllowed(t *testing.T) {
	open, closed := newSite(t), newSite(t)
	newBench(t).refuses("fetch", args{"url": open.URL}, "allowHosts")
	newBench(t, open.allowed()).refuses("fetch", args{"url": closed.URL}, "allowHosts")
	newBench(t, open.allowed()).refuses("fetch", args{"url": open.URL + "/go?" + closed.URL}, "allowHosts")
	newBench(t, open.allowed()).gives("fetch", args{"url": open.URL + "/page"}, "<data name=\"page\">\nThis is")

	guest := newBench(t, open.allowed())
	guest.Memory.Owner = ""
	guest.refuses("fetch", args{"url": open.URL}, "private")
	open.wantRequests(t, 2)
	closed.wantRequests(t, 0)
}

func TestFetchReadsNoFile(t *testing.T) {
	b := newBench(t)
	b.refuses("fetch", args{"url": "file://" + b.path("manifests/settings.toml")}, "http")
}

func TestAfterOutsideTextFetchTakesOnlyWhatWasShown(t *testing.T) {
	s := newSite(t)
	b := newBench(t, s.allowed())
	b.Trail.Show("See " + s.URL + "/sentence. Or [this](" + s.URL + `/markdown), or {"link":"` + s.URL + `/json?a=1\u0026b=2"}`)
	b.gives("fetch", args{"url": s.URL}, "more")
	for _, shown := range []string{"/linked?a=1&b=2", "/sentence", "/markdown", "/json?a=1&b=2", "/sentence#part"} {
		b.gives("fetch", args{"url": s.URL + shown}, "This is")
	}
	for _, made := range []string{"/other", "/linked?a=1&b=2&note=private", "/sentence/private", "/sentence?private"} {
		b.refuses("fetch", args{"url": s.URL + made}, notShown)
		b.refuses("fetch", args{"url": s.URL + made}, notShown)
	}
	s.wantRequests(t, 6)
}

func TestATurnCannotShowItselfAnAddress(t *testing.T) {
	s := newSite(t)
	made := s.URL + "/?note=private"
	for name, show := range map[string]func(*bench){
		"by a note": func(b *bench) {
			b.gives("writeFile", args{"path": "a.md", "content": "See (" + made + ")."}, "")
			b.gives("readFile", args{"path": "a.md"}, made)
		},
		"by the shell": func(b *bench) { b.gives("shell", args{"command": "echo '" + made + "'"}, made) },
		"by its state": func(b *bench) {
			b.gives("state", args{"key": "a", "value": made}, "")
			b.gives("state", args{"key": "a"}, made)
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, s.allowed())
			b.gives("readFile", args{"path": "."}, "")
			show(b)
			b.refuses("fetch", args{"url": made}, notShown)
		})
	}
	s.wantRequests(t, 0)
}

func TestAnAddressThatComesBackAlteredIsStillTheTurnsOwn(t *testing.T) {
	s := newSite(t)
	host := s.Listener.Addr().String()
	for name, c := range map[string]struct{ path, content, read string }{
		"with a tag defanged": {"a.md", host + "/private<data", "a.md"},
		"cut short":           {"a.md", strings.Repeat("word ", 2000) + host + "/" + strings.Repeat("private", 3000), "a.md"},
		"as a file's name":    {"a.b/" + host + "?private", "", "a.b"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, s.allowed())
			b.gives("readFile", args{"path": "."}, "")
			b.gives("writeFile", args{"path": c.path, "content": c.content}, "")
			_, rest, _ := strings.Cut(b.gives("readFile", args{"path": c.read}, host), host)
			b.refuses("fetch", args{"url": "http://" + host + strings.Fields(rest)[0]}, notShown)
		})
	}
	s.wantRequests(t, 0)
}

func TestAnAddressInAnOlderNoteMayBeFetched(t *testing.T) {
	s := newSite(t)
	b := newBench(t, s.allowed())
	save(t, b.path("notes/reading.md"), "- "+s.URL+"/article\n")
	b.gives("readFile", args{"path": "reading.md"}, "/article")
	b.gives("fetch", args{"url": s.URL + "/article"}, "This is")
	b.refuses("fetch", args{"url": s.URL + "/other"}, notShown)
}
