package browser

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

const (
	// maxReserve is the most of a look's time that is kept back for reading a page that never settles.
	maxReserve = 3 * time.Second
	// cookieTimeout is how long the cookies are waited for, even if the look's time is up.
	cookieTimeout = time.Second
	// maxRedirects is Chromium's own limit.
	maxRedirects = 19
)

// look is one attempt at a request.
type look struct {
	Request
	address *url.URL
	timing  timing
	// crowded reports whether other looks wait for a tab.
	crowded func() bool

	// tab is nil until it is open.
	tab *tab
	// cutoff is when the page is read as it stands.
	cutoff time.Time
	// passwords are the values that were typed into password fields.
	passwords []string
	page      Page
}

func (l *look) run(ctx context.Context, b *process, dial web.DialFunc) (_ Page, err error) {
	deadline, _ := ctx.Deadline()
	l.cutoff = deadline.Add(-l.timing.reserve(time.Until(deadline)))
	l.page.Cookies = l.Cookies

	var relay *tlsRelay
	if l.Roots != nil {
		if relay, err = newTLSRelay(l.Roots); err != nil {
			return l.page, err
		}
	}
	proxy, err := startProxy(ctx, dial, relay)
	if err != nil {
		return l.page, err
	}
	defer proxy.close()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	t := &tab{
		browser: b, proxy: proxy, address: l.address, header: http.Header{}, abort: abort,
		opened: make(chan struct{}), pending: map[network.RequestID]requester{},
	}
	for name, value := range l.Headers {
		t.header.Set(name, value)
	}
	defer t.close()
	if err := t.open(ctx, l.Cookies); err != nil {
		return l.page, err
	}
	l.tab = t
	err = l.visit(ctx)

	asking, cancel := context.WithTimeout(context.WithoutCancel(ctx), cookieTimeout)
	defer cancel()
	cookies, cookieErr := t.cookies(asking)
	if cookieErr == nil {
		l.page.Cookies = cookies
	} else if err != nil && errors.Is(cookieErr, errLost) {
		err = errLost // A dying browser may first report that its tabs have crashed.
	}
	return l.page, err
}

// visit loads the page, signs in if it must, and reads it.
func (l *look) visit(ctx context.Context) error {
	if err := l.checkSelectors(ctx); err != nil {
		return err
	}
	s, err := l.load(ctx)
	if err != nil {
		return err
	}
	if l.needsSignIn(s) {
		if s, err = l.signIn(ctx, s); err != nil {
			return err
		}
	}
	if s, err = l.read(ctx, s); err != nil {
		return err
	}
	host := l.page.URL.Host
	if l.page.SignInTried && l.needsSignIn(s) {
		l.page.SignInFailed = true
		return fault.New(message.New("browser.signInFailed", "host", l.address.Host), message.New("browser.signInFailedHint"))
	}
	if err := s.document.statusErr(); err != nil {
		return err
	}
	if l.WaitFor != "" && !s.Found {
		return fault.Error{Retryable: true}.Saying(message.New("browser.neverShown", "host", host, "selector", l.WaitFor), message.New("browser.neverShownHint"))
	}
	return nil
}

func (l *look) checkSelectors(ctx context.Context) error {
	selectors := []string{l.WaitFor}
	for _, step := range l.SignIn {
		selectors = append(selectors, step.selector())
	}
	blank, err := l.tab.frames(ctx)
	if err != nil {
		return err
	}
	for _, selector := range selectors {
		if selector == "" {
			continue
		}
		if valid, err := run[bool](ctx, blank, "isSelector", selector); err != nil {
			return err
		} else if !valid {
			return fault.New(message.New("browser.badSelector", "selector", selector), message.New("browser.badSelectorHint"))
		}
	}
	return nil
}

// load goes to the address that was asked for, and waits until the page can be read or signed in to.
func (l *look) load(ctx context.Context) (state, error) {
	went, err := call(ctx, l.tab.page, page.Navigate, page.NavigateParams{URL: l.address.String()})
	latest := l.tab.latest()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return state{}, web.NetworkFault(ctx, cmp.Or(parseAddress(latest.url).Host, l.address.Host), err)
	case isRefusal(err):
		return state{}, fault.New(message.New("web.notAddress"), message.New("web.notAddressCure"))
	case err != nil:
		return state{}, err
	case went.IsDownload:
		return state{}, fault.New(message.New("browser.download", "host", l.address.Host), message.New("browser.downloadHint"))
	case went.ErrorText != "" && latest.status < http.StatusBadRequest:
		latest.url, latest.failure = cmp.Or(latest.url, l.URL), went.ErrorText
		return state{}, l.loadFault(latest)
	}
	s, err := l.await(ctx, l.cutoff, func(s state) (bool, error) { return l.isReady(ctx, s) })
	// Half a page, or one whose scripts have had no chance, would look like a change.
	switch {
	case err != nil:
		return s, err
	case s.document.failure != "":
		return s, nil // Reading it says what went wrong.
	case s.watched < l.timing.quiet:
		return s, context.DeadlineExceeded
	case !s.isWhole():
		return l.await(ctx, time.Time{}, func(s state) (bool, error) { return s.isWhole(), nil })
	}
	return s, nil
}

// isReady reports whether there is nothing more to wait for.
func (l *look) isReady(ctx context.Context, s state) (bool, error) {
	restless := s.age >= l.timing.restless
	switch {
	case l.needsSignIn(s):
		// Where no form shows, a page that lacks WaitFor may only be slow.
		return s.settled && s.AsksPassword || restless && !s.busy || restless && s.AsksPassword && !l.page.SignInTried, nil
	case s.document.failure != "":
		return true, nil
	case !s.settled && (!restless || s.busy || !l.crowded()):
		return false, nil
	case s.document.status >= http.StatusBadRequest:
		return true, nil
	case l.WaitFor != "" && !s.Found:
		return false, nil
	case l.Unfinished == nil:
		return true, nil
	}
	html, err := s.main.html(ctx, l.address.Host, false)
	return err == nil && !l.Unfinished(html), err
}

// read fills in l.page. If the document goes while it is read, it reads the next one, and returns the state of that.
func (l *look) read(ctx context.Context, s state) (state, error) {
	l.tab.held.Store(true)
	html, err := s.main.html(ctx, l.address.Host, false)
	if isRefusal(err) {
		s, err = l.await(ctx, time.Time{}, func(s state) (_ bool, err error) {
			html, err = s.main.html(ctx, l.address.Host, false)
			return s.Parsed, err
		})
	}
	if err != nil {
		return s, err
	}
	shown := s.document
	switch {
	case shown.failure == "":
		shown.url, html = s.URL, "<!DOCTYPE html>"+withoutPasswords(html, l.passwords)
	case shown.status >= http.StatusBadRequest:
		html = "" // The answer was empty, and the page is Chromium's own.
	default:
		return s, l.loadFault(shown)
	}
	if serverOf(shown.url) == "" {
		return s, fault.New(message.New("web.redirectOffWeb", "host", l.address.Host), message.New("web.checkAddress"))
	}
	l.page.HTML, l.page.URL, l.page.Status, l.page.Header = html, parseAddress(shown.url), shown.status, shown.header
	return s, nil
}

// loadFault says why a document could not be loaded, in the words of package web where it has them.
func (l *look) loadFault(d document) error {
	if known := l.tab.proxy.failure(serverOf(d.url)); known != nil {
		return known
	}
	host := cmp.Or(parseAddress(d.url).Host, l.address.Host)
	code := strings.TrimPrefix(d.failure, "net::")
	switch {
	case strings.HasPrefix(code, "ERR_CERT_"):
		return fault.New(message.New("web.untrusted", "host", host), message.New("web.untrustedCure"))
	case code == "ERR_UNSAFE_REDIRECT", code == "ERR_UNKNOWN_URL_SCHEME":
		return fault.New(message.New("web.redirectOffWeb", "host", host), message.New("web.checkAddress"))
	case code == "ERR_TOO_MANY_REDIRECTS":
		return fault.New(message.New("web.redirectLoop", "host", host, "most", maxRedirects), message.New("web.redirectLoopCure"))
	}
	return fault.Error{Retryable: true}.Saying(message.New("browser.cannotLoad", "host", host, "reason", code))
}
