package browser

import (
	"net/netip"
	"net/url"
	"strings"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/vigil/vigil/jobs/web"
)

// sameSite reports whether origin is of own's site: its registrable domain or, for an IP
// address, localhost or a bare name, its very server. It allows a step from http to https, but not back.
func sameSite(own *url.URL, origin string) bool {
	other, err := url.Parse(origin)
	if err != nil || other.Scheme != "https" && other.Scheme != own.Scheme {
		return false
	}
	if domain := registrableDomain(own.Hostname()); domain != "" {
		return domain == registrableDomain(other.Hostname())
	}
	return web.SameServer(own, other)
}

// registrableDomain returns "" for a host that has none.
func registrableDomain(host string) string {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if _, err := netip.ParseAddr(host); err == nil || strings.HasSuffix(host, ".localhost") {
		return ""
	}
	domain, _ := publicsuffix.EffectiveTLDPlusOne(host)
	return domain
}

// asBrowserWrites returns an address with its host in the ASCII form in which the browser reports it.
func asBrowserWrites(u *url.URL) *url.URL {
	written := *u
	if host, err := idna.Lookup.ToASCII(u.Hostname()); err == nil {
		written.Host = strings.Replace(u.Host, u.Hostname(), host, 1)
	}
	return &written
}

// serverOf returns the host:port of a web or WebSocket address, or "" for any other.
func serverOf(address string) string {
	u := parseAddress(address)
	switch u.Scheme {
	case "ws":
		u.Scheme = "http"
	case "wss":
		u.Scheme = "https"
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return web.Server(u)
}

// parseAddress parses an address that the browser gave. Browsers allow a stray % in a path, and net/url does not.
func parseAddress(address string) *url.URL {
	for _, text := range []string{address, strings.ReplaceAll(address, "%", "%25")} {
		if u, err := url.Parse(text); err == nil {
			return u
		}
	}
	return &url.URL{}
}
