// Package browser reads pages in headless Chromium or Chrome, after their scripts have run.
//
// A Pool starts the browser when it is needed, and drives it over a pipe. Each look
// has a browser context of its own, whose only way to the network is a proxy that
// dials through the guard of package web. Errors name a host and nothing else of an address.
package browser

import (
	"crypto/x509"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

// Request is a page to look at.
type Request struct {
	// Program is the browser, as Find gave it.
	Program string
	URL     string
	// Headers are sent only to the URL's own server.
	Headers map[string]string
	// WaitFor is a CSS selector. If nothing matches it in time, the look fails.
	WaitFor string
	// Unfinished, if it is set, says that a page which has settled still waits for its
	// scripts. The look then goes on until the page changes, or time is up.
	Unfinished func(html string) bool
	// SignIn is carried out, at most once, if the page shows a sign-in form or lacks WaitFor.
	SignIn []Step
	// Cookies are all that the page starts with.
	Cookies []Cookie
	// AllowHosts are the private hosts or host:ports that may be reached. The URL's own server is no exception.
	AllowHosts []string
	// Roots are the certificates to trust. If it is nil, they are the browser's own.
	Roots *x509.CertPool
}

// Step is one step of a sign-in: With is typed into Fill, or Click is clicked.
// Fill and Click are CSS selectors. If the last step fills a field, Enter is pressed in it.
type Step struct{ Fill, With, Click string }

func (s Step) selector() string { return s.Fill + s.Click }

// Page is what a look saw.
type Page struct {
	// HTML is the document, with open shadow roots and the site's own frames in their places.
	// It has no styles, no scripts but those that hold JSON, and no password that was typed.
	HTML string
	// URL is where the page ended up.
	URL    *url.URL
	Status int
	Header http.Header
	// Cookies are for the next look. They are the request's, if the browser could not be asked.
	Cookies []Cookie
	// SignInTried says that a step was carried out.
	SignInTried bool
	// SignInFailed says that the page still asked for a sign-in after the steps, so the same values should not be tried again.
	SignInFailed bool
}

// check returns the request's address, or says why it cannot be asked for.
func (r Request) check() (*url.URL, error) {
	if err := (web.Request{URL: r.URL, Headers: r.Headers}).Check(); err != nil {
		return nil, err
	}
	for name := range r.Headers {
		if isBrowsersOwn(name) {
			return nil, fault.New(message.New("browser.ownHeader", "name", name), message.New("browser.ownHeaderHint"))
		}
	}
	for i, step := range r.SignIn {
		if (step.Fill == "") == (step.Click == "") {
			return nil, fault.New(message.New("browser.badStep", "step", i+1), message.New("browser.badStepHint"))
		}
	}
	return asBrowserWrites(parseAddress(r.URL)), nil
}

// isBrowsersOwn reports whether Chromium refuses to have a header set.
func isBrowsersOwn(name string) bool {
	name = strings.ToLower(name)
	own := []string{"host", "connection", "content-length", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
	return slices.Contains(own, name) || strings.HasPrefix(name, "proxy-")
}
