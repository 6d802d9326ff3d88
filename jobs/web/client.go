// Package web makes bounded HTTP requests. Its errors name a request's host
// and nothing else of it, since paths, queries and headers may hold secrets.
package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/net/publicsuffix"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/message"
)

// MaxBytes is the largest answer accepted, counted after decompression.
const MaxBytes = 10 << 20

const (
	userAgent = "Vigil (+https://github.com/vigil/vigil)"
	// maxPerServer is how many requests may be under way to one host and port. Further ones wait.
	maxPerServer = 512
	// optionalBodyTimeout is how long an optional body is waited for.
	optionalBodyTimeout = 2 * time.Second
)

// Request is what to ask for. An empty Method is GET.
type Request struct {
	Method  string
	URL     string
	Headers map[string]string
	Body    string

	// Cookies are shared with other requests. If it is nil, cookies last for this request's redirects.
	Cookies http.CookieJar
	// Roots are the certificates to trust. If it is nil, they are the machine's.
	Roots *x509.CertPool
	// SendOnly says that only the receipt of the body matters, so a 303 is a success and is not followed.
	SendOnly bool
	// NoRedirects says that a redirect is the answer.
	NoRedirects bool
	// BodyOptional says that an answer counts without its body, which is left out if it is broken, too large or slow.
	BodyOptional bool
	// NewConnection says that no connection is reused, so that the certificate is the one that the server has now.
	NewConnection bool
}

// Response is a whole answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// URL is where the answer came from, after redirects.
	URL *url.URL
	// CertificateExpires is the earliest end of the certificates of the servers on the way, or zero without TLS.
	// It is also set beside the error for one that is not trusted.
	CertificateExpires time.Time
}

// NewCookies returns an empty jar for Request.Cookies.
func NewCookies() http.CookieJar {
	jar, _ := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It never fails.
	return jar
}

// Client is safe for concurrent use, and reuses its connections.
type Client struct {
	transport *http.Transport
	servers   limit.Group
	// guarded says that of the private hosts it reaches only allowHosts.
	guarded    bool
	allowHosts []string
}

// NewClient returns a client for addresses that an owner wrote. It reaches any host.
func NewClient() *Client { return &Client{transport: NewTransport()} }

// Close drops the idle connections. Requests under way go on.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// Do sends a request, follows redirects and reads the whole answer, for as long
// as ctx allows. Every error is a *fault.Error. For a status of 400 or more the
// Response is returned beside it.
func (c *Client) Do(ctx context.Context, r Request) (Response, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}
	req, err := r.build(httptrace.WithClientTrace(ctx, trace))
	if err != nil {
		return Response{}, err
	}
	leave, err := c.servers.Enter(ctx, Server(req.URL), maxPerServer)
	if err != nil {
		return Response{}, requestFault(ctx, req.URL.Host, err, false)
	}
	defer leave()

	resp, err := c.httpClient(r).Do(req)
	if err != nil {
		return Response{CertificateExpires: refusedExpiry(err)}, requestFault(ctx, req.URL.Host, err, sent.Load())
	}
	defer func() { _ = resp.Body.Close() }()

	answer := Response{Status: resp.StatusCode, Header: resp.Header, URL: resp.Request.URL, CertificateExpires: earliestExpiry(resp)}
	if r.BodyOptional {
		defer time.AfterFunc(optionalBodyTimeout, cancel).Stop()
	}
	answer.Body, err = readBody(resp)
	if err != nil && r.BodyOptional {
		answer.Body, err = nil, nil
	}
	switch {
	case answer.Status >= http.StatusBadRequest:
		return answer, statusFault(answer)
	case err != nil:
		return Response{}, requestFault(ctx, answer.URL.Host, err, true)
	case r.Body != "" && isRedirect(answer.Status) && !r.NoRedirects: // It named no place to go.
		return Response{}, bodyNotTaken(answer.URL.Host, answer.Status)
	}
	return answer, nil
}

// httpClient returns a client with the request's cookies and trust. A request
// with roots of its own gets its own connections, so that no other shares that trust.
func (c *Client) httpClient(r Request) *http.Client {
	client := &http.Client{Transport: c.transport, CheckRedirect: r.checkRedirect, Jar: r.Cookies}
	if client.Jar == nil {
		client.Jar = NewCookies()
	}
	if r.Roots != nil || r.NewConnection {
		own := c.transport.Clone()
		own.TLSClientConfig = &tls.Config{RootCAs: r.Roots, MinVersion: tls.VersionTLS12}
		own.DisableKeepAlives = true
		client.Transport = own
	}
	return client
}

func earliestExpiry(resp *http.Response) (earliest time.Time) {
	for ; resp != nil; resp = resp.Request.Response {
		if resp.TLS == nil || len(resp.TLS.PeerCertificates) == 0 {
			continue
		}
		if expires := resp.TLS.PeerCertificates[0].NotAfter; earliest.IsZero() || expires.Before(earliest) {
			earliest = expires
		}
	}
	return earliest
}

// refusedExpiry returns the end of the certificate that err refuses, or zero.
func refusedExpiry(err error) time.Time {
	refused, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok || len(refused.UnverifiedCertificates) == 0 {
		return time.Time{}
	}
	return refused.UnverifiedCertificates[0].NotAfter
}

// encodeQuery escapes what a browser would in a query that is written with spaces, quotes or other scripts.
func encodeQuery(u *url.URL) {
	var out strings.Builder
	for _, b := range []byte(u.RawQuery) {
		if b <= ' ' || b > '~' || b == '"' || b == '<' || b == '>' {
			fmt.Fprintf(&out, "%%%02X", b)
		} else {
			out.WriteByte(b)
		}
	}
	u.RawQuery = out.String()
}

// Server returns the host:port that is dialled for an http or https address, as allowHosts would name it.
func Server(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	if u, err := url.Parse(r.URL); err != nil || !isWeb(u) {
		return nil, fault.New(message.New("web.notAddress"), message.New("web.notAddressCure"))
	}
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), r.URL, strings.NewReader(r.Body))
	if err != nil {
		return nil, fault.New(message.New("web.badMethod", "method", r.Method), message.New("web.badMethodCure"))
	}
	encodeQuery(req.URL)
	req.Header = defaultHeader()
	for name, value := range r.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, fault.New(message.New("web.badHeaderName"), message.New("web.badHeaderNameCure"))
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.New(message.New("web.badHeaderValue", "name", name), message.New("web.badHeaderValueCure"))
		}
		req.Header.Set(name, value)
	}
	if host := req.Header.Get("Host"); host != "" {
		req.Host = host
	}
	// The transport inflates an answer only if it chose the encoding itself.
	req.Header.Del("Accept-Encoding")
	return req, nil
}

func defaultHeader() http.Header { return http.Header{"User-Agent": {userAgent}} }

func isWeb(u *url.URL) bool {
	return (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != ""
}

func readBody(resp *http.Response) ([]byte, error) {
	if resp.ContentLength <= MaxBytes || resp.Request.Method == http.MethodHead {
		body, err := io.ReadAll(io.LimitReader(resp.Body, MaxBytes+1))
		if len(body) <= MaxBytes {
			return body, err
		}
	}
	return nil, fault.New(message.New("web.tooLarge", "host", resp.Request.URL.Host, "size", MaxBytes>>20), message.New("web.tooLargeCure"))
}

// Check returns the error with which Client.Do would refuse to send the request.
func (r Request) Check() error {
	_, err := r.build(context.Background())
	return err
}

// Err returns the error that Client.Do gives for the answer's status. It is nil below 400.
func (r Response) Err() error {
	if r.Status < http.StatusBadRequest {
		return nil
	}
	return statusFault(r)
}
