package browser

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

func TestReadsWhatScriptsMake(t *testing.T) {
	t.Parallel()
	slow := func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(3 * shared.timing.quiet)
		typed("text/plain", "In stock")(w, r)
	}
	const fillLate = `<script>let n = 0, id = setInterval(() => { if (++n == 8) p.outerHTML = "<p id=done>In stock" }, 100)</script>`
	tests := map[string]struct {
		body       string
		request    Request
		has, lacks []string
	}{
		"a slow request":   {body: `<script>fetch("/slow").then(r => r.text()).then(s => p.textContent = s)</script>`},
		"a worker":         {body: `<script>new Worker("/worker.js").onmessage = e => p.textContent = e.data</script>`},
		"a timer":          {body: `<script>setTimeout(() => p.textContent = "In stock", 700)</script>`},
		"waitFor":          {body: fillLate, request: Request{WaitFor: "#done"}},
		"unfinished":       {body: fillLate, request: Request{Unfinished: func(html string) bool { return strings.Contains(html, "Loading") }}},
		"a move by script": {body: `<script>location.replace("/frames/inner")</script>`},
		"dialogs and windows": {body: `<script>alert(1); print();
			if (!confirm("?") && prompt("?") === null && !open("/frames/inner")) p.textContent = "In stock"</script>`},
		"shadow roots": {
			body:    `<x-a id=x><i slot=s>stock</i></x-a><script>p.remove(); x.attachShadow({mode: "open"}).innerHTML = "<b>In <slot name=s></slot></b>"</script>`,
			request: Request{WaitFor: "b"},
			has:     []string{`<x-a id="x"><b>In <slot name="s"><i slot="s">stock</i></slot></b></x-a>`},
		},
		"frames": {
			body: `<iframe id=f src="//stock.shop.test:PORT/frames/inner"></iframe><iframe src="//ads.test:PORT/ad"></iframe>
				<iframe srcdoc="<u>Written</u>"></iframe><script>p.remove()</script>`,
			has:   []string{`<div id="f"><a href="http://stock.shop.test:`, `/frames/more">In stock</a></div>`, "<div><u>Written</u></div>"},
			lacks: []string{"Advertisement"},
		},
		"markup": {
			body: `<noscript>Enable scripts</noscript><style>p{}</style><script type="application/ld+json">{"a":"1<2"}</script>
				<form><input name=childNodes><input name=attributes></form><script>p.textContent = "<有貨> & \ud800"; p.title = '"'</script>`,
			has:   []string{`{"a":"1<2"}`, `<form><input name="childNodes"><input name="attributes"></form>`, `title="&quot;">&lt;有貨&gt; &amp; `},
			lacks: []string{"Enable scripts", "p{}", "textContent"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t, routes{
				"/": func(w http.ResponseWriter, r *http.Request) {
					_, port, _ := strings.Cut(r.Host, ":")
					show(`<p id=p>Loading…</p>`+strings.ReplaceAll(test.body, "PORT", port))(w, r)
				},
				"/slow":         slow,
				"/worker.js":    typed("text/javascript", `fetch("/slow").then(r => r.text()).then(postMessage)`),
				"/frames/inner": show(`<a href="more">In stock</a>`),
				"/ad":           show(`Advertisement`),
			})
			test.request.URL = named(server, "www.shop.test")
			page := mustLook(t, test.request)
			if test.has == nil {
				test.has = []string{">In stock<"}
			}
			assert.Contains(t, page.HTML, test.has...)
			assert.Lacks(t, page.HTML, append(test.lacks, "Loading")...)
			assert.Equal(t, "status", page.Status, http.StatusOK)
		})
	}
}

func TestFailures(t *testing.T) {
	t.Parallel()
	closed := serve(t, nil)
	closed.Close()
	server := serve(t, routes{
		"/busy": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"/basic": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="r"`)
			http.Error(w, "who?", http.StatusUnauthorized)
		},
		"/download": typed("application/zip", "PK"),
		"/file":     redirect("file://" + t.TempDir()),
		"/cut": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9000")
			show(strings.Repeat("Half a page. ", 300))(w, r)
		},
		"/loop":  redirect("/loop"),
		"/large": show(`<p hidden id=p></p><script>p.textContent = "a".repeat(11 << 20)</script>`),
	})
	tests := map[string]struct {
		request   Request
		says      string
		status    int
		retryable bool
		wait      time.Duration
	}{
		"not found":         {request: Request{URL: server.URL + "/s3cret", WaitFor: "#never"}, says: "answered 404", status: 404},
		"an empty 503":      {request: Request{URL: server.URL + "/busy"}, says: "answered 503", status: 503, retryable: true, wait: 7 * time.Second},
		"basic auth":        {request: Request{URL: server.URL + "/basic"}, says: "answered 401", status: 401},
		"no server":         {request: Request{URL: closed.URL}, says: "refused the connection", retryable: true},
		"a download":        {request: Request{URL: server.URL + "/download"}, says: "file to download"},
		"a file":            {request: Request{URL: "file://" + t.TempDir()}, says: "not a web address"},
		"on to a file":      {request: Request{URL: server.URL + "/file"}, says: "not a web address"},
		"cut short":         {request: Request{URL: server.URL + "/cut"}, says: "ERR_CONTENT_LENGTH_MISMATCH", retryable: true},
		"a loop":            {request: Request{URL: server.URL + "/loop"}, says: "redirects more than"},
		"too large":         {request: Request{URL: server.URL + "/large"}, says: "over 10 MiB"},
		"a bad selector":    {request: Request{URL: server.URL, WaitFor: "p["}, says: `"p[" is not a CSS selector`},
		"a step of no kind": {request: Request{URL: server.URL, SignIn: []Step{{With: "s3cret"}}}, says: "step 1 must have"},
		"a Host header":     {request: Request{URL: server.URL, Headers: map[string]string{"Host": "s3cret"}}, says: "header Host"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			page, err := lookIn(t, shared, ample, test.request)
			f := failure(t, err, test.says)
			assert.Lacks(t, f.Error(), "s3cret")
			assert.Equal(t, "status", page.Status, test.status)
			assert.Equal(t, "retryable", f.Retryable, test.retryable)
			assert.Equal(t, "wait", f.RetryAfter, test.wait)
		})
	}
}

// runOutOfTime looks at a page for a few seconds more than spare. If the machine was too
// busy for its script to begin in the first half of those, or to watch it, it looks again for longer.
func runOutOfTime(t *testing.T, p *Pool, spare time.Duration, script, waitFor string) (page Page, err error) {
	for watch := 4 * time.Second; watch < ample; watch *= 2 {
		var inTime atomic.Bool
		began := time.Now()
		server := serve(t, routes{
			"/":      show(`<p id=p></p><script>const x = new XMLHttpRequest(); x.open("GET", "/began", false); x.send();` + script + `</script>`),
			"/began": func(http.ResponseWriter, *http.Request) { inTime.CompareAndSwap(false, time.Since(began) < watch/2) },
			"/never": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		})
		page, err = lookIn(t, p, watch+spare, Request{URL: server.URL, WaitFor: waitFor})
		unwatched := errors.Is(err, context.DeadlineExceeded) && time.Since(began) < spare
		if inTime.Load() && !unwatched {
			return page, err
		}
	}
	t.Fatalf("the page was never watched: %v", err)
	return page, err
}

func TestAPageThatNeverSettlesIsReadAsItStands(t *testing.T) {
	// The time for reading is ample here, so that the machine's speed decides nothing.
	p := ownPool(t)
	p.timing.reserve = func(time.Duration) time.Duration { return ample }
	_, err := lookIn(t, p, 2*ample, Request{URL: serve(t, routes{"/": show("Started")}).URL})
	assert.NoError(t, err)
	type outcome struct{ script, waitFor, says string }
	together(t, map[string]outcome{
		"never settles":        {script: `setInterval(() => p.textContent = "Tick " + Date.now(), 50)`},
		"windows without end":  {script: `setInterval(() => { open("/"); p.textContent = "Tick " + Date.now() }, 50)`},
		"reloads without end":  {script: `p.textContent = "Tick"; setTimeout(() => location.reload(), 2000)`},
		"a script never comes": {script: `p.textContent = "Tick"; document.write("<script src=/never><\/script>")`},
		"never shows waitFor":  {waitFor: "#list", says: `matched "#list"`},
	}, func(t *testing.T, test outcome) {
		page, err := runOutOfTime(t, p, ample, test.script, test.waitFor)
		if test.says != "" {
			assert.Equal(t, "retryable", failure(t, err, test.says).Retryable, true)
			return
		}
		assert.NoError(t, err)
		assert.Contains(t, page.HTML, "Tick")
	})
}

func TestAPageThatHangsTimesOutAlone(t *testing.T) {
	fine := Request{URL: serve(t, routes{"/": show("Fine")}).URL}
	mustLook(t, fine) // The browser's start is not to count against the short timeouts.
	together(t, map[string]string{"hangs": `for (;;) {}`, "dialogs without end": `for (;;) alert(1)`}, func(t *testing.T, script string) {
		_, err := runOutOfTime(t, shared, 0, script, "")
		assert.Equal(t, "retryable", failure(t, err, "in time").Retryable, true)
	})
	assert.Contains(t, mustLook(t, fine).HTML, "Fine")
}

func TestALookKeepsBackTimeToRead(t *testing.T) {
	reserve := NewPool(t.TempDir()).timing.reserve
	assert.Equal(t, "of 4 s", reserve(4*time.Second), time.Second)
	assert.Equal(t, "of a minute", reserve(time.Minute), maxReserve)
}

func TestAPageThatAllocatesWithoutEndFailsAlone(t *testing.T) {
	t.Parallel()
	server := serve(t, routes{"/": show("Fine"), "/hog": show(`<script>for (const all = []; ; ) all.push(new Array(1e6).fill(1.5))</script>`)})
	_, err := lookIn(t, shared, ample, Request{URL: server.URL + "/hog"})
	assert.Equal(t, "retryable", failure(t, err, "crashed").Retryable, true)
	assert.Contains(t, mustLook(t, Request{URL: server.URL}).HTML, "Fine")
}

func TestALookHasOnlyTheCookiesThatItIsGiven(t *testing.T) {
	t.Parallel()
	expires := time.Now().Add(time.Hour).Truncate(time.Second).UTC()
	server := serve(t, routes{
		"/set": func(w http.ResponseWriter, r *http.Request) {
			http.SetCookie(w, &http.Cookie{Name: "host", Value: "1", HttpOnly: true, SameSite: http.SameSiteStrictMode})
			http.SetCookie(w, &http.Cookie{Name: "site", Value: "2", Domain: "shop.test"})
			http.NotFound(w, r)
		},
		"/": func(w http.ResponseWriter, r *http.Request) { show("["+r.Header.Get("Cookie")+"]")(w, r) },
	})
	www := named(server, "www.shop.test")
	lasting := Cookie{Name: "lasting", Value: "3", Domain: "other.test", Path: "/", Expires: expires}
	page, err := lookIn(t, shared, ample, Request{URL: www + "/set", Cookies: []Cookie{{Name: "in;valid"}, lasting}})
	assertFails(t, err, "404")
	stored, err := json.Marshal(page.Cookies)
	assert.NoError(t, err)
	var cookies []Cookie
	assert.NoError(t, json.Unmarshal(stored, &cookies))
	assert.Equal(t, "cookies", cookies, []Cookie{
		{Name: "site", Value: "2", Domain: ".shop.test", Path: "/"},
		{Name: "host", Value: "1", Domain: "www.shop.test", Path: "/", HTTPOnly: true, SameSite: "Strict"},
		lasting,
	})

	assert.Contains(t, mustLook(t, Request{URL: www, Cookies: cookies}).HTML, "[site=2; host=1]")
	assert.Contains(t, mustLook(t, Request{URL: named(server, "a.www.shop.test"), Cookies: cookies}).HTML, "[site=2]")
	assert.Contains(t, mustLook(t, Request{URL: www, Headers: map[string]string{"cookie": "own=4"}}).HTML, "[own=4]")
}

func TestTheSitesOwnCookiesOutlastTheCap(t *testing.T) {
	large := strings.Repeat("v", maxCookieBytes/2)
	kept := capCookies(parseAddress("https://www.shop.test"), []Cookie{{Domain: "ads.test", Value: large}, {Domain: ".shop.test", Value: large}})
	assert.Equal(t, "cookies", kept, []Cookie{{Domain: ".shop.test", Value: large}})
}

func TestHeadersGoOnlyToTheOwnServer(t *testing.T) {
	t.Parallel()
	var seen record
	note := func(next http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			seen.add(r.URL.Path + "=" + r.Header.Get("X-Key") + ";")
			next(w, r)
		}
	}
	other := serve(t, routes{"/{other}": note(show("Elsewhere"))})
	own := serve(t, routes{
		"/":     note(redirect("/page")),
		"/page": note(show(`<script>fetch("/data"); fetch("/away"); fetch("` + other.URL + `/direct")</script>`)),
		"/data": note(show("")),
		"/away": redirect(other.URL + "/redirected"),
	})
	page := mustLook(t, Request{URL: own.URL, Headers: map[string]string{"x-key": "k"}, AllowHosts: []string{serverOf(other.URL)}})
	assert.Contains(t, strings.Join(seen.all(), ""), "/=k;", "/page=k;", "/data=k;", "/direct=;", "/redirected=;")
	assert.Equal(t, "URL", page.URL.String(), own.URL+"/page")
}
