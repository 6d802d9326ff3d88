package web

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
)

const maxRedirects = 10

// checkRedirect keeps a request's headers, and its URL as a Referer, from every
// server but the one that they were written for. net/http alone guards only
// Authorization and cookies, and passes even those to subdomains.
func checkRedirect(next *http.Request, via []*http.Request) error {
	first := via[0].URL
	if len(via) > maxRedirects {
		return &fault.Error{
			Cause: fmt.Sprintf("%s redirects more than %d times", first.Host, maxRedirects),
			Cure:  "check the address, and whether it needs a login",
		}
	}
	if !isWeb(next.URL) {
		return &fault.Error{Cause: first.Host + " redirects to something that is not a web address", Cure: "check the address"}
	}
	elsewhere := func(r *http.Request) bool { return !sameServer(first, r.URL) }
	if elsewhere(next) || slices.ContainsFunc(via, elsewhere) {
		next.Header = defaultHeader()
	}
	return nil
}

// sameServer allows a step from http to https, but not back.
func sameServer(from, to *url.URL) bool {
	return strings.EqualFold(from.Host, to.Host) && (from.Scheme == to.Scheme || to.Scheme == "https")
}
