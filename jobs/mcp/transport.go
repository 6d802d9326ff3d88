package mcp

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

const maxAnswer = 10 << 20

// dial returns the transport to a server's URL, and the function that drops its connections.
func (s Server) dial() (sdk.Transport, func(), error) {
	address, err := url.Parse(s.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, nil, fault.New(message.New("mcpServer.badURL"), s.hint())
	}
	connections := web.NewTransport()
	// The library follows redirects only within the origin, so the headers go nowhere else.
	client := &http.Client{Transport: roundTripper{connections, s.Headers}}
	return &sdk.StreamableClientTransport{Endpoint: s.URL, HTTPClient: client, DisableStandaloneSSE: true}, connections.CloseIdleConnections, nil
}

// trace is what HTTP saw of one question, which the library's errors do not tell.
type trace struct {
	sent, accepted, overflowed atomic.Bool
	// last is the latest response to a POST.
	last atomic.Pointer[head]
}

// head is a response without its body, which is the library's to read and close.
type head struct {
	StatusCode int
	Header     http.Header
	inSession  bool
}

type traceKey struct{}

func (t *trace) attach(ctx context.Context) context.Context {
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { t.sent.Store(true) }})
	return context.WithValue(ctx, traceKey{}, t)
}

// rejection returns the last response if it has an error status.
func (t *trace) rejection() *head {
	if last := t.last.Load(); last != nil && last.StatusCode >= http.StatusBadRequest {
		return last
	}
	return nil
}

func (t *trace) sessionUnknown() bool {
	r := t.rejection()
	return r != nil && !t.accepted.Load() && r.StatusCode == http.StatusNotFound && r.inSession
}

// roundTripper adds a server's headers, limits its answers, and fills in the request's trace.
type roundTripper struct {
	next    http.RoundTripper
	headers map[string]string
}

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range r.headers {
		request.Header.Set(name, value)
	}
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	t, ok := request.Context().Value(traceKey{}).(*trace)
	if !ok || request.Method != http.MethodPost {
		t = new(trace)
	}
	t.last.Store(&head{response.StatusCode, response.Header, request.Header.Get("Mcp-Session-Id") != ""})
	if response.StatusCode < http.StatusMultipleChoices {
		t.accepted.Store(true)
	}
	response.Body = &limiter{ReadCloser: response.Body, overflowed: &t.overflowed}
	return response, nil
}

var errTooLarge = errors.New("the answer is too large")

// limiter fails once a stream, or with perLine one of its lines, passes maxAnswer.
type limiter struct {
	io.ReadCloser
	perLine    bool
	overflowed *atomic.Bool
	count      int
}

func (l *limiter) Read(buffer []byte) (int, error) {
	n, err := l.ReadCloser.Read(buffer)
	counted, next := l.count+n, l.count+n
	if end := bytes.IndexByte(buffer[:n], '\n'); l.perLine && end >= 0 {
		counted, next = l.count+end, n-1-bytes.LastIndexByte(buffer[:n], '\n')
	}
	if counted > maxAnswer {
		l.overflowed.Store(true)
		return 0, errTooLarge
	}
	l.count = next
	return n, err
}
