// Package link resolves the addresses in a page or a feed. It keeps out of them
// what is secret, and what differs from one visit to the next.
package link

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// maxBase is the longest base that a document may declare, since every link repeats it.
const maxBase = 2000

// Base is what a document's links are relative to. The zero Base leaves them as they are written.
type Base struct {
	// page is the document's own address, and against is what links are resolved against.
	page, against *url.URL
	// secretPath says that the path of against may not be shown.
	secretPath bool
}

// From returns the base of the document at an address, which may be nil. The
// address's credentials and query never appear in a link.
func From(page *url.URL) Base {
	if page == nil {
		return Base{}
	}
	return Base{page: page, against: &url.URL{Scheme: page.Scheme, Host: page.Host, Path: page.Path, RawPath: page.RawPath}}
}

// WithSecretPath returns b for an address whose path may, or may not, hold a
// secret. If it may, a link that would inherit that path stays as it is written.
func (b Base) WithSecretPath(secret bool) Base {
	b.secretPath = secret
	return b
}

// Rebase applies a base that the document declares, as with <base> or xml:base.
func (b Base) Rebase(declared string) Base {
	ref, err := url.Parse(strings.TrimSpace(declared))
	if declared == "" || err != nil {
		return b
	}
	against := ref
	if b.against != nil {
		against = b.against.ResolveReference(ref)
	}
	if len(against.String()) > maxBase {
		return b
	}
	b.against = against
	return b
}

// Resolve returns the address that a link leads to.
func (b Base) Resolve(link string) string {
	link = strings.TrimSpace(link)
	ref, err := url.Parse(link)
	if link == "" || err != nil || ref.IsAbs() || b.against == nil || !b.against.IsAbs() {
		return link
	}
	if b.secretPath && !strings.HasPrefix(link, "/") {
		return link
	}
	return b.against.ResolveReference(ref).String()
}

// LeadsAway reports whether a link leads somewhere: it is no script, and no place in the same document.
func (b Base) LeadsAway(link string) bool {
	link, _, _ = strings.Cut(strings.TrimSpace(link), "#")
	scheme, _, _ := strings.Cut(strings.ToLower(link), ":")
	if link == "" || strings.Contains(link, ":") && slices.Contains([]string{"javascript", "vbscript", "data"}, scheme) {
		return false
	}
	if b.page == nil {
		return true
	}
	resolved := b.WithSecretPath(false).Resolve(link)
	own := url.URL{Scheme: b.page.Scheme, Host: b.page.Host, Path: b.page.Path, RawPath: b.page.RawPath, RawQuery: b.page.RawQuery}
	// Most links differ before the query, which is the slow part to clean.
	return Clean(withoutQuery(resolved)) != Clean(withoutQuery(own.String())) || Clean(resolved) != Clean(own.String())
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}

var (
	// sessionInPath matches the session ids of Java's and ASP.NET's servers.
	sessionInPath = regexp.MustCompile(`(?i);(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\(S\(\w+\)\)`)
	// visitParameter matches a parameter that only ever tells one visit from another.
	visitParameter = regexp.MustCompile(`(?i)^(?:utm_\w+|(?:fb|g|d|ms|y|tw|tt)cli?k?id|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok|_hs(?:enc|mi)|_g[al]|spm|` +
		`(?:j|php|asp|asp\.net)?[_-]?sess(?:ion)?[_-]?id|aspsessionid\w+|cfid|cftoken|oscsid|zenid|_?csrf(?:[_-]?token)?|_wpnonce)(?:=|$)`)
	// sessionParameter matches one that is a session's id only if its value looks like one: a
	// "sid" may also be the number of a story, and a "session" a season.
	sessionParameter = regexp.MustCompile(`(?i)^(?:sid|sess|session)=(?:[0-9a-f]{16,}|[\w%]{20,}|[0-9a-z]*(?:[a-z]\d+[a-z]|\d[a-z]+\d)[0-9a-z]*)$`)
)

// Clean returns an address without its session and tracking parameters. The rest stays as it is written.
func Clean(address string) string {
	if !strings.ContainsAny(address, "?;(") {
		return address
	}
	address, fragment, hasFragment := strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	if strings.ContainsAny(address, ";(") {
		address = sessionInPath.ReplaceAllString(address, "")
	}
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		return parameter == "" || visitParameter.MatchString(parameter) || sessionParameter.MatchString(parameter)
	})
	if len(kept) > 0 {
		address += "?" + strings.Join(kept, "&")
	}
	if hasFragment {
		address += "#" + fragment
	}
	return address
}
