package web

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const maxRedirects = 10

// checkRedirect keeps a request's headers, and its URL as a Referer, from every
// server but the one that they were written for. net/http alone guards only
// Authorization and cookies, and passes even those to subdomains.
func (r Request) checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if r.NoRedirects || r.SendOnly && next.Response.StatusCode == http.StatusSeeOther {
		return http.ErrUseLastResponse
	}
	if len(via) > maxRedirects {
		return fault.New(message.New("web.redirectLoop", "host", first.Host, "most", maxRedirects), message.New("web.redirectLoopCure"))
	}
	if !isWeb(next.URL) {
		return fault.New(message.New("web.redirectOffWeb", "host", first.Host), message.New("web.checkAddress"))
	}
	encodeQuery(next.URL)
	elsewhere := func(r *http.Request) bool { return !SameServer(first, r.URL) }
	if elsewhere(next) || slices.ContainsFunc(via, elsewhere) {
		next.Header = defaultHeader()
	}
	return keepBody(next, via[len(via)-1])
}

// keepBody sends a body again after a 301 or a 302, where net/http would make a
// GET without it. Only 307 and 308 take a body to another server. A 303 says
// that the body has been received.
func keepBody(next, last *http.Request) error {
	status := next.Response.StatusCode
	if last.ContentLength == 0 || !isRedirect(status) {
		return nil
	}
	if next.Method != last.Method && !SameServer(last.URL, next.URL) {
		return bodyNotTaken(last.URL.Host, status)
	}
	body, err := last.GetBody()
	if err != nil {
		return err
	}
	next.Method = last.Method
	next.Body, next.GetBody, next.ContentLength = body, last.GetBody, last.ContentLength
	for name, values := range last.Header {
		if strings.HasPrefix(name, "Content-") {
			next.Header[name] = values
		}
	}
	return nil
}

// isRedirect reports whether a status says that the request itself belongs at another address.
func isRedirect(status int) bool {
	return slices.Contains([]int{http.StatusMovedPermanently, http.StatusFound, http.StatusTemporaryRedirect, http.StatusPermanentRedirect}, status)
}

func bodyNotTaken(host string, status int) error {
	return fault.New(message.New("web.redirectLosesBody", "host", host, "status", status), message.New("web.redirectLosesBodyCure"))
}

// SameServer reports whether what was meant for one address may go to another.
// It allows a step from http to https, but not back.
func SameServer(from, to *url.URL) bool {
	return Server(from) == Server(to) && from.Scheme == to.Scheme || strings.EqualFold(from.Host, to.Host) && to.Scheme == "https"
}
