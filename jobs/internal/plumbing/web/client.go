// Package web makes bounded HTTP requests. Its errors name a request's host
// and nothing else of it, since paths, queries and headers may hold secrets.
package web

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/vigil/vigil/jobs/fault"
)

// MaxBytes is the largest answer accepted, counted after decompression.
const MaxBytes = 10 << 20

const (
	userAgent      = "Vigil (+https://github.com/vigil/vigil)"
	connectTimeout = 20 * time.Second
	maxHeaderBytes = 1 << 20
)

// Request is what to ask for. An empty Method is GET.
type Request struct {
	Method  string
	URL     string
	Headers map[string]string
	Body    string
}

// Client is safe for concurrent use, and reuses its connections.
type Client struct {
	http *http.Client
}

// NewClient returns a client for addresses that an owner wrote. It reaches any
// host, and honours the environment's proxy settings.
func NewClient() *Client {
	dialer := &net.Dialer{Timeout: connectTimeout}
	return newClient(&http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext})
}

func newClient(transport *http.Transport) *Client {
	transport.ForceAttemptHTTP2 = true
	transport.TLSHandshakeTimeout = connectTimeout
	transport.MaxResponseHeaderBytes = maxHeaderBytes
	transport.MaxIdleConns = 100
	transport.IdleConnTimeout = 90 * time.Second
	return &Client{&http.Client{Transport: transport, CheckRedirect: checkRedirect}}
}

// Close drops the idle connections. Requests under way go on.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Do sends a request, follows redirects and reads the whole answer, for as long
// as ctx allows. Every error is a *fault.Error. For a status of 400 or more the
// Response is returned beside it.
func (c *Client) Do(ctx context.Context, r Request) (Response, error) {
	var sent atomic.Bool
	trace := &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }}
	req, err := r.build(httptrace.WithClientTrace(ctx, trace))
	if err != nil {
		return Response{}, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return Response{}, requestFault(ctx, req.URL.Host, err, sent.Load())
	}
	defer func() { _ = resp.Body.Close() }()

	answer := Response{Status: resp.StatusCode, Header: resp.Header, URL: resp.Request.URL}
	answer.Body, err = readBody(resp)
	switch {
	case answer.Status >= http.StatusBadRequest:
		return answer, statusFault(answer)
	case err != nil:
		return Response{}, requestFault(ctx, answer.URL.Host, err, true)
	}
	return answer, nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	if u, err := url.Parse(r.URL); err != nil || !isWeb(u) {
		return nil, &fault.Error{Cause: "the URL is not a web address", Cure: "write it as https://host/path or http://host/path"}
	}
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(r.Method), r.URL, strings.NewReader(r.Body))
	if err != nil {
		return nil, &fault.Error{Cause: fmt.Sprintf("%q is not an HTTP method", r.Method), Cure: "use one such as GET or POST"}
	}
	req.Header = defaultHeader()
	for name, value := range r.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, &fault.Error{Cause: "a header's name is not valid", Cure: "use only letters, digits and hyphens"}
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, &fault.Error{Cause: "the header " + name + " holds a line break or a control character", Cure: "remove it"}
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
	return nil, &fault.Error{
		Cause: fmt.Sprintf("the answer from %s is over %d MiB", resp.Request.URL.Host, MaxBytes>>20),
		Cure:  "use an address that returns less",
	}
}
