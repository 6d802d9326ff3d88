package source

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/source/link"
	"github.com/vigil/vigil/jobs/text/charset"
	"github.com/vigil/vigil/jobs/web"
)

// webKeys are the keys of every kind that reads an address, but for the address itself.
type webKeys struct {
	Headers map[string]string `toml:"headers" doc:"The request's headers. ${NAME} comes from the environment."`
	Charset string            `toml:"charset" doc:"The text's encoding, such as big5, where it is not declared or is declared wrongly."`
	CAFile  string            `toml:"caFile" doc:"A PEM file with a certificate to trust, for this source."`
}

// accessTo is the Access of a GET with these keys.
func (k webKeys) accessTo(address string) Access {
	secrets := secret.References(append(slices.Sorted(maps.Values(k.Headers)), address)...)
	return Access{
		Request: &Request{URL: address, Headers: k.Headers, Plain: len(k.Headers)+len(secrets) == 0 && k.CAFile == ""},
		CAFile:  k.CAFile, Secrets: secrets, subject: []string{address}, reader: []string{k.Charset},
	}
}

// visit is the web requests of one look.
type visit struct {
	World
	webKeys
	// address is the source's, as it is written, and query what is added to it, encoded but for each ${NAME}.
	address, query string
	// url is where the first answer came from, as it may be shown.
	url     string
	elapsed time.Duration
	// header is that of the answer that is judged. certificateExpires is the earliest end of any that was shown, or zero.
	header             http.Header
	certificateExpires time.Time
}

func (r request) visit(address string, keys webKeys) *visit {
	return &visit{World: r.World, webKeys: keys, address: address}
}

// stamp gives a look its address and the time that its answers took.
func (v *visit) stamp(look Look, err error) (Look, error) {
	look.URL, look.Elapsed = v.url, v.elapsed
	return look, err
}

// expanded returns the address with its query, and with each ${NAME} filled in.
func (v *visit) expanded() (string, error) {
	address, err := v.Env.Expand(v.address)
	if err != nil {
		return "", err
	}
	query := v.query
	for _, name := range secret.References(query) {
		value, err := v.Env.Need(name)
		if err != nil {
			return "", err
		}
		query = strings.ReplaceAll(query, "${"+name+"}", url.QueryEscape(value))
	}
	return withQuery(strings.TrimSpace(address), query), nil
}

// request returns a GET of the source's address, with a cookie jar of its own.
func (v *visit) request() (web.Request, error) {
	address, err := v.expanded()
	if err != nil {
		return web.Request{}, err
	}
	headers, err := v.Env.ExpandAll(v.Headers)
	if err != nil {
		return web.Request{}, err
	}
	roots, err := v.roots(v.CAFile)
	if err != nil {
		return web.Request{}, err
	}
	if rest, ok := strings.CutPrefix(address, "webcal://"); ok {
		address = "https://" + rest
	}
	return web.Request{URL: address, Headers: headers, Cookies: web.NewCookies(), Roots: roots}, nil
}

func (v *visit) send(ctx context.Context, asked web.Request) (web.Response, error) {
	began := time.Now()
	response, err := v.Web.Do(ctx, asked)
	v.elapsed += time.Since(began)
	if expires := response.CertificateExpires; !expires.IsZero() {
		v.certificateExpires = earlier(cmp.Or(v.certificateExpires, expires), expires)
	}
	if v.url == "" && response.URL != nil {
		v.url = v.shownAddress(*response.URL)
	}
	return response, err
}

// get makes the source's request, with more headers.
func (v *visit) get(ctx context.Context, more map[string]string) (web.Response, error) {
	asked, err := v.request()
	if err != nil {
		return web.Response{}, err
	}
	maps.Copy(asked.Headers, more)
	return v.send(ctx, asked)
}

// decode returns a document in UTF-8. The key charset counts first, then the document's own word, and then the server's.
func (v *visit) decode(response web.Response) (string, error) {
	declared := charset.OfXML(response.Body)
	if strings.EqualFold(declared, "utf-8") { // Templates write this whatever they hold, so it is only the default.
		declared = ""
	}
	return charset.Decode(response.Body, v.Charset, declared, charset.Of(response.Header.Get("Content-Type")))
}

// hasSecretPath reports whether a part of the address's path comes from a secret.
func (v *visit) hasSecretPath() bool {
	inPath, _ := v.secretParts()
	return len(inPath) > 0
}

// secretParts returns the parts of the source's path and query that come from a secret.
func (v *visit) secretParts() (inPath, inQuery []string) {
	written := withQuery(v.address, v.query)
	expanded, _ := v.expanded() // With a secret missing, nothing is read.
	address, err := url.Parse(expanded)
	if err != nil || expanded == written {
		return nil, nil
	}
	isWritten := func(part string) bool { return strings.Contains(written, part) }
	inPath = slices.DeleteFunc(strings.Split(address.EscapedPath(), "/"), isWritten)
	inQuery = slices.DeleteFunc(strings.FieldsFunc(address.RawQuery, func(c rune) bool { return c == '&' || c == '=' }), isWritten)
	return inPath, inQuery
}

// shownAddress is an address that the source reached, less what may be secret in it.
func (v *visit) shownAddress(address url.URL) string {
	inPath, inQuery := v.secretParts()
	if len(inPath) > 0 {
		return address.Scheme + "://" + address.Host + "/" + secret.Redacted
	}
	address.User = nil
	if len(inQuery) > 0 {
		address.RawQuery = secret.Redacted
	}
	return link.Clean(address.String())
}
