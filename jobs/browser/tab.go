package browser

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/security"
	"github.com/chromedp/cdproto/target"

	"github.com/vigil/vigil/jobs/web"
)

// tab is a browser context with one page in it. It follows what the page, its frames and its workers do.
type tab struct {
	browser *process
	context cdp.BrowserContextID
	proxy   *proxy
	address *url.URL
	header  http.Header
	// abort ends the look.
	abort context.CancelCauseFunc
	// held keeps the page and its frames from moving on while they are read.
	held atomic.Bool

	// opened is closed once page and mainFrame are set.
	opened    chan struct{}
	page      session
	mainFrame cdp.FrameID

	mu sync.Mutex
	// shown is the document in the main frame, and coming the one that is on its way there.
	shown, coming document
	// pending holds the requests under way that may bring content.
	pending map[network.RequestID]requester
	// lastRequest is when one of those last began or ended.
	lastRequest time.Time
}

// document is the outcome of a navigation of the main frame.
type document struct {
	loader cdp.LoaderID
	url    string
	status int
	header http.Header
	// received says that all of the answer has come.
	received bool
	// failure is Chromium's name for what went wrong, such as net::ERR_EMPTY_RESPONSE.
	failure string
}

// statusErr returns the error for a status of 400 or more.
func (d document) statusErr() error {
	return web.Response{Status: d.status, Header: d.header, URL: parseAddress(d.url)}.Err()
}

// requester is who made a request. When it goes, the request's end may never be reported.
type requester struct {
	session target.SessionID
	frame   cdp.FrameID
}

// open makes the context and its blank page.
func (t *tab) open(ctx context.Context, cookies []Cookie) error {
	root := t.browser.root
	created, err := call(ctx, root, target.CreateBrowserContext, target.CreateBrowserContextParams{ProxyServer: t.proxy.url(), ProxyBypassList: "<-loopback>"})
	if err != nil {
		return err
	}
	t.browser.answered.Store(true)
	t.context = created.BrowserContextID
	t.browser.register(t)

	_, err = call(ctx, root, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{BrowserContextID: t.context, Behavior: browser.SetDownloadBehaviorBehaviorDeny})
	if err != nil {
		return err
	}
	t.setCookies(cookies)
	t.setCookies(headerCookies(t.address, t.header))
	if _, err := call(ctx, root, target.CreateTarget, target.CreateTargetParams{BrowserContextID: t.context, URL: "about:blank"}); err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-root.conn.lost:
		return errLost
	case <-t.opened:
	}
	if t.proxy.relay != nil {
		send(t.page, security.SetIgnoreCertificateErrors, security.SetIgnoreCertificateErrorsParams{Ignore: true})
	}
	_, err = call(ctx, t.page, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: timersScript})
	return err
}

// close ends the context and all that runs in it, even a script that never returns.
func (t *tab) close() {
	if t.context == "" {
		return
	}
	t.browser.unregister(t)
	send(t.browser.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: t.context})
}

// adopt takes in a page, frame or worker that is waiting to start. The first page is the tab's own, and any other is refused.
func (t *tab) adopt(s session, info *target.Info) (adopted bool) {
	if info.Type == "page" && t.page.id != "" {
		// The popup blocker stops all but a window opened at a key press. Its opener is stuck until it runs.
		send(s, runtime.RunIfWaitingForDebugger, cdp.Empty{})
		send(t.browser.root, target.CloseTarget, target.CloseTargetParams{TargetID: info.TargetID})
		return false
	}
	// No bodies are kept for DevTools.
	send(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(0)), MaxResourceBufferSize: new(int64(0)), MaxPostDataSize: new(int64(1))})
	send(s, fetch.Enable, fetch.EnableParams{HandleAuthRequests: new(true)})
	send(s, target.SetAutoAttach, target.SetAutoAttachParams{
		AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true),
		Filter: target.Filter{{Type: "iframe"}, {Type: "worker"}},
	})
	if info.Type == "page" {
		send(s, page.Enable, page.EnableParams{})
		t.page, t.mainFrame = s, cdp.FrameID(info.TargetID)
		defer close(t.opened)
	} else {
		t.proxy.expect(serverOf(info.URL))
	}
	send(s, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	return true
}

func (t *tab) detached(id target.SessionID) {
	if id == t.page.id {
		t.abort(errCrashed)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.pending, func(_ network.RequestID, r requester) bool { return r.session == id })
}

// handle takes an event of the page, or of one of its frames or workers.
func (t *tab) handle(event packet) {
	from := session{t.browser.root.conn, event.Session}
	on(event, fetch.RequestPaused, func(e fetch.EventRequestPaused) { t.pass(from, e) })
	on(event, network.WebSocketCreated, func(e network.EventWebSocketCreated) { t.proxy.expect(serverOf(e.URL)) })
	on(event, fetch.AuthRequired, func(e fetch.EventAuthRequired) {
		cancel := &fetch.AuthChallengeResponse{Response: fetch.AuthChallengeResponseResponseCancelAuth}
		send(from, fetch.ContinueWithAuth, fetch.ContinueWithAuthParams{RequestID: e.RequestID, AuthChallengeResponse: cancel})
	})
	on(event, page.JavascriptDialogOpening, func(e page.EventJavascriptDialogOpening) {
		// To dismiss "Leave this page?" would be to stay.
		send(from, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: e.Type == page.DialogTypeBeforeunload})
	})
	if event.Method == inspector.TargetCrashed.Method {
		t.detached(event.Session)
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	on(event, network.RequestWillBeSent, func(e network.EventRequestWillBeSent) { t.began(event.Session, e) })
	on(event, network.ResponseReceived, t.answered)
	on(event, network.LoadingFinished, func(e network.EventLoadingFinished) {
		t.ended(e.RequestID)
		t.update(e.RequestID, func(d *document) { d.received = true })
	})
	on(event, network.LoadingFailed, func(e network.EventLoadingFailed) {
		t.ended(e.RequestID)
		// A document that is aborted, as by window.stop(), is still the one that the server sent.
		if !e.Canceled {
			t.update(e.RequestID, func(d *document) { d.failure = e.ErrorText })
		}
	})
	on(event, page.FrameNavigated, t.navigated)
	on(event, page.FrameDetached, func(e page.EventFrameDetached) { t.dropRequestsOf(e.FrameID) })
}

// pass lets a request go on to the proxy. Sound and video are left out, since they hold no text.
func (t *tab) pass(from session, e fetch.EventRequestPaused) {
	if e.ResourceType == network.ResourceTypeMedia || e.ResourceType == network.ResourceTypeDocument && t.held.Load() {
		send(from, fetch.FailRequest, fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonAborted})
		return
	}
	t.proxy.expect(serverOf(e.Request.URL))
	send(from, fetch.ContinueRequest, fetch.ContinueRequestParams{RequestID: e.RequestID, Headers: t.headersFor(e.Request)})
}

// headersFor returns a request's headers with the look's own among them, or nil to leave them as they are.
// They hold for one hop, so a redirect does not carry them on. A request that another site makes does not get them.
func (t *tab) headersFor(r *network.Request) (entries []*fetch.HeaderEntry) {
	if len(t.header) == 0 || !web.SameServer(t.address, parseAddress(r.URL)) {
		return nil
	}
	header := toHeader(r.Headers)
	if origin := header.Get("Origin"); origin != "" && !sameSite(t.address, origin) {
		return nil
	}
	maps.Copy(header, t.header)
	header.Del("Cookie")
	for name := range header {
		entries = append(entries, &fetch.HeaderEntry{Name: name, Value: header.Get(name)})
	}
	return entries
}

func toHeader(headers network.Headers) http.Header {
	header := http.Header{}
	for name, values := range headers {
		for value := range strings.SplitSeq(fmt.Sprint(values), "\n") {
			header.Add(name, value)
		}
	}
	return header
}

func (t *tab) began(from target.SessionID, e network.EventRequestWillBeSent) {
	t.proxy.expect(serverOf(e.Request.URL))
	switch e.Type {
	case network.ResourceTypeDocument:
		if e.FrameID == t.mainFrame {
			t.coming = document{loader: e.LoaderID, url: e.Request.URL}
		}
	case network.ResourceTypeScript, network.ResourceTypeXHR, network.ResourceTypeFetch, network.ResourceTypeStylesheet:
	default:
		return
	}
	t.pending[e.RequestID], t.lastRequest = requester{from, e.FrameID}, time.Now()
}

func (t *tab) answered(e network.EventResponseReceived) {
	t.update(e.RequestID, func(d *document) { d.status, d.header = int(e.Response.Status), toHeader(e.Response.Headers) })
	if e.Response.MimeType == "text/event-stream" { // It is not meant to end.
		t.ended(e.RequestID)
	}
}

// update changes the main frame's document that a request is for, if there is one.
func (t *tab) update(id network.RequestID, change func(*document)) {
	for _, d := range []*document{&t.coming, &t.shown} {
		if string(d.loader) == string(id) {
			change(d)
		}
	}
}

func (t *tab) ended(id network.RequestID) {
	if _, ok := t.pending[id]; ok {
		delete(t.pending, id)
		t.lastRequest = time.Now()
	}
}

func (t *tab) navigated(e page.EventFrameNavigated) {
	if e.Frame.ID != t.mainFrame {
		t.dropRequestsOf(e.Frame.ID)
		return
	}
	clear(t.pending)
	t.shown, t.lastRequest = t.coming, time.Now()
	if e.Frame.LoaderID != t.coming.loader { // No request made it, as for about:blank.
		t.shown = document{loader: e.Frame.LoaderID, url: e.Frame.URL}
	}
}

func (t *tab) dropRequestsOf(frame cdp.FrameID) {
	maps.DeleteFunc(t.pending, func(_ network.RequestID, r requester) bool { return r.frame == frame })
}

// activity returns the document that is shown, whether requests are under way, and when one last began or ended.
func (t *tab) activity() (shown document, busy bool, last time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.shown, len(t.pending) > 0, t.lastRequest
}

// latest returns the main frame's latest navigation, whether or not it led to a document.
func (t *tab) latest() document {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.coming
}
