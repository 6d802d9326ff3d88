package source

import (
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/source/page"
	"github.com/vigil/vigil/jobs/web"
)

// maxRefreshes is how many meta refreshes one look follows.
const maxRefreshes = 5

type httpConfig struct {
	URL             string   `toml:"url" rule:"required" doc:"The address. ${NAME} comes from the environment."`
	Method          string   `toml:"method" doc:"The request's method. Default GET."`
	Body            string   `toml:"body" doc:"The request's body."`
	Selector        string   `toml:"selector" doc:"A CSS selector for the part of the page to read."`
	Ignore          []string `toml:"ignore" example:"CSS selectors to leave out" doc:"CSS selectors for parts of the page to leave out."`
	Query           query    `toml:"query" example:"a table, which is encoded" doc:"Parameters to encode and add to the address. ${NAME} comes from the environment."`
	ExpectStatus    statuses `toml:"expectStatus" example:"[200, 401]" doc:"The only statuses that are ok. Default: all below 400."`
	FollowRedirects *bool    `toml:"followRedirects" doc:"Whether redirects are followed. Default true."`
	Pages           int      `toml:"pages" rule:"positive" example:"1" doc:"How many pages of JSON to read and join, by the Link header. Default 1."`
	webKeys
	browserKeys
}

var statusField = newField("status", func(l Look) int { return l.Status })

func httpKind() kind {
	product := newField("product", func(l Look) page.Product { return *cmp.Or(l.Product, &page.Product{}) })
	headers := newField("headers", func(l Look) map[string]string { return l.Headers })
	return kind{
		name:     "http",
		config:   httpConfig{},
		fields:   []field{statusField, textField, jsonField, product, moreField, urlField, elapsedField, headers, newField("certificate", certificateOf)},
		portable: true,
	}
}

func (c httpConfig) access() Access {
	encoded, _ := c.Query.encode()
	a := c.accessTo(withQuery(c.URL, encoded))
	a.Request.Method, a.Request.Body = c.Method, c.Body
	a.Request.Plain = a.Request.Plain && c.method() == http.MethodGet && c.Body == "" && c.Pages <= 1
	a.subject = append(a.subject, c.Body)
	if !c.followsRedirects() {
		a.subject = append(a.subject, "no redirects")
	}
	if c.needsBrowser() {
		a.subject = append(a.subject, "browser")
	}
	a.reader = slices.Concat(a.reader, []string{strconv.Itoa(readerVersion), strconv.Itoa(max(c.Pages, 1)), c.Selector}, c.Ignore)
	return c.withSignIn(a)
}

func (c httpConfig) method() string {
	if c.Method == "" && c.Body != "" {
		return http.MethodPost
	}
	return cmp.Or(strings.ToUpper(c.Method), http.MethodGet)
}

func (c httpConfig) followsRedirects() bool { return c.FollowRedirects == nil || *c.FollowRedirects }

func (c httpConfig) check(complain complaint) {
	checkURL(c.URL, complain, "http", "https")
	checkCharset(c.Charset, complain)
	c.checkBrowser(complain)
	if !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPost}, c.method()) {
		complain("method", "sources only read: method must be GET, HEAD or POST, not %q", c.Method)
	}
	if c.Selector != "" {
		if err := page.CheckSelector(c.Selector); err != nil {
			complain("selector", "%v", err)
		}
	}
	for _, selector := range c.Ignore {
		if err := page.CheckSelector(selector); err != nil {
			complain("ignore", "ignore: %v", err)
		}
	}
	if _, ok := c.Query.encode(); !ok {
		complain("query", `query takes texts, numbers, true and false, and lists of them: write it as { q = "a b", page = 2 }`)
	}
	if slices.ContainsFunc(c.ExpectStatus, func(status int) bool { return status < 100 || status > 599 }) {
		complain("expectStatus", "expectStatus takes statuses from 100 to 599, as in [200, 401]")
	}
	if c.Pages > maxPages {
		complain("pages", "pages must be at most %d: ask the service for larger pages", maxPages)
	}
	if c.Pages > 1 && c.Selector != "" {
		complain("pages", "pages joins JSON lists, and selector reads HTML: keep one of them")
	}
}

func (c httpConfig) read(ctx context.Context, r request) (Look, error) {
	v := r.visit(c.URL, c.webKeys)
	v.query, _ = c.Query.encode()
	look, err := v.stamp(c.readVia(ctx, r, v))
	if look.Headers == nil {
		look.Headers = v.shownHeaders(v.header)
	}
	if !v.certificateExpires.IsZero() {
		look.Certificate = &Certificate{Expires: v.certificateExpires}
	}
	return look, err
}

func (c httpConfig) readVia(ctx context.Context, r request, v *visit) (Look, error) {
	asked, err := v.request()
	if err != nil {
		return Look{}, err
	}
	asked.Method, asked.Body = c.method(), c.Body
	asked.NoRedirects, asked.BodyOptional, asked.NewConnection = !c.followsRedirects(), !r.source.needs.body, r.source.needs.certificate
	if c.needsBrowser() {
		if r.source.needs.certificate { // The browser does not tell of it.
			asked.Method = http.MethodHead
			_, _ = v.send(ctx, asked)
		}
		return c.readInBrowser(ctx, r, v)
	}
	for refreshes := 0; ; refreshes++ {
		response, err := v.send(ctx, asked)
		v.header = response.Header
		if err := c.ExpectStatus.judge(response, err); err != nil {
			return Look{Status: response.Status, Text: c.plainText(ctx, v, response)}, err
		}
		answer := v.answer(response)
		content, err := r.source.readPage(ctx, answer)
		look := lookOf(response.Status, answer, content)
		switch {
		case !r.source.needs.body: // A site is up whatever it says.
			return look, nil
		case content.Refresh != "" && c.followsRedirects():
			if asked, err = refreshed(asked, response.URL, content.Refresh, refreshes); err != nil {
				return look, err
			}
			v.url = ""
			continue
		case asked.Method == http.MethodHead, response.Status == http.StatusNoContent, response.Status >= http.StatusMultipleChoices, content.Refresh != "":
			// There need be nothing to see.
			return look, err
		case answer.awaitsBrowser(content) && !c.forbidsBrowser() && c.browserCanAsk():
			return c.readInBrowser(ctx, r, v)
		}
		if err := r.source.judgePage(answer, content, err, r.state.Memo); err != nil {
			return look, err
		}
		if claimsJSON(response) && look.Text != "" && !json.Valid([]byte(look.Text)) {
			return look, message.Error("reading.falseJSON")
		}
		return c.withNextPages(ctx, v, look, asked, response)
	}
}

// plainText returns what can be read of an answer with no selector.
func (c httpConfig) plainText(ctx context.Context, v *visit, response web.Response) string {
	if response.URL == nil {
		return ""
	}
	content, _ := v.answer(response).forReader(c.Charset).Read(ctx, page.Options{}) // The text of a refusal is only an aid.
	return content.Text
}

// refreshed returns the request that follows a page's meta refresh, which must stay on its server.
func refreshed(asked web.Request, from *url.URL, target string, followed int) (web.Request, error) {
	to, err := from.Parse(target)
	if err != nil || !web.SameServer(from, to) {
		return asked, fault.New(message.New("reading.refresh", "host", from.Host, "address", target), message.New("reading.refreshHint"))
	}
	if followed == maxRefreshes {
		return asked, fault.New(message.New("web.redirectLoop", "host", from.Host, "most", maxRefreshes), message.New("web.redirectLoopCure"))
	}
	written, err := url.Parse(asked.URL)
	if err == nil && web.SameServer(written, to) {
		to.User = written.User
	} else { // The headers were not written for the server that it was redirected to.
		asked.Headers = nil
	}
	asked.Method, asked.URL, asked.Body = http.MethodGet, to.String(), ""
	return asked, nil
}

func claimsJSON(response web.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return mediaType == "application/json" || strings.HasSuffix(mediaType, "+json")
}
