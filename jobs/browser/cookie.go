package browser

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
)

// maxCookieBytes bounds the cookies that a look gives back. The site's own come first.
const maxCookieBytes = 256 << 10

// Cookie is a cookie as it is kept between looks. It is as private as a secret.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain starts with a dot if the cookie is for subdomains too.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is zero for a session's cookie.
	Expires  time.Time `json:"expires,omitzero"`
	Secure   bool      `json:"secure,omitzero"`
	HTTPOnly bool      `json:"httpOnly,omitzero"`
	SameSite string    `json:"sameSite,omitzero"`
	// Partition is the top-level site of a partitioned cookie, and CrossSite says that it was set under a frame of another.
	Partition string `json:"partition,omitzero"`
	CrossSite bool   `json:"crossSite,omitzero"`
}

// setCookies sets each by itself, so that one which the browser refuses does not take the others with it.
func (t *tab) setCookies(cookies []Cookie) {
	for _, c := range cookies {
		param := &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path,
			Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: network.CookieSameSite(c.SameSite),
		}
		if !c.Expires.IsZero() {
			param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
		}
		if c.Partition != "" {
			param.PartitionKey = &network.CookiePartitionKey{TopLevelSite: c.Partition, HasCrossSiteAncestor: c.CrossSite}
		}
		send(t.browser.root, storage.SetCookies, storage.SetCookiesParams{BrowserContextID: t.context, Cookies: []*network.CookieParam{param}})
	}
}

func (t *tab) cookies(ctx context.Context) ([]Cookie, error) {
	got, err := call(ctx, t.browser.root, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: t.context})
	if err != nil {
		return nil, err
	}
	var cookies []Cookie
	for _, c := range got.Cookies {
		cookie := Cookie{Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure, HTTPOnly: c.HTTPOnly, SameSite: string(c.SameSite)}
		if !c.Session {
			cookie.Expires = time.Unix(int64(c.Expires), 0).UTC()
		}
		if c.PartitionKey != nil {
			cookie.Partition, cookie.CrossSite = c.PartitionKey.TopLevelSite, c.PartitionKey.HasCrossSiteAncestor
		}
		if !c.PartitionKeyOpaque {
			cookies = append(cookies, cookie)
		}
	}
	return capCookies(t.address, cookies), nil
}

// capCookies puts cookies in a fixed order, with those of own's site first, and leaves out what is over maxCookieBytes.
func capCookies(own *url.URL, cookies []Cookie) []Cookie {
	site := cmp.Or(registrableDomain(own.Hostname()), own.Hostname())
	rank := func(c Cookie) int {
		if strings.HasSuffix("."+c.Domain, "."+site) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(cookies, func(a, b Cookie) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Domain, b.Domain), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Name, b.Name))
	})
	size := 0
	for i, c := range cookies {
		if size += len(c.Name) + len(c.Value) + len(c.Domain) + len(c.Path); size > maxCookieBytes {
			return cookies[:i]
		}
	}
	return cookies
}

// headerCookies returns the cookies of a Cookie header, which the browser sends only from its jar.
func headerCookies(own *url.URL, header http.Header) (cookies []Cookie) {
	for pair := range strings.SplitSeq(header.Get("Cookie"), ";") {
		if name, value, ok := strings.Cut(strings.TrimSpace(pair), "="); ok {
			cookies = append(cookies, Cookie{Name: name, Value: value, Domain: own.Hostname(), Path: "/", Secure: own.Scheme == "https"})
		}
	}
	return cookies
}
