package web

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
)

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func do(t *testing.T, r Request) (Response, error) {
	t.Helper()
	client := NewClient()
	defer client.Close()
	return client.Do(t.Context(), r)
}

func hostOf(server *httptest.Server) string { return server.Listener.Addr().String() }

// withSecrets is a request with a secret in every place that can hold one.
func withSecrets(scheme, host string) Request {
	return Request{URL: scheme + "://s3cret:s3cret@" + host + "/s3cret?key=s3cret", Headers: map[string]string{"X-Key": "s3cret"}}
}

func faultOf(t *testing.T, err error) *fault.Error {
	t.Helper()
	f, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Fatalf("got %v, want a fault", err)
	}
	if strings.Contains(err.Error(), "s3cret") {
		t.Errorf("the error holds a secret: %v", err)
	}
	return f
}

func TestDoSendsTheRequest(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("ETag", "v1")
		_, _ = fmt.Fprintln(w, r.Method, r.Host, r.Header.Get("X-Key"), r.UserAgent(), string(body))
	})
	resp, err := do(t, Request{Method: "post", URL: server.URL, Headers: map[string]string{"x-key": "k", "host": "site.test"}, Body: "hi"})
	if want := "POST site.test k " + userAgent + " hi\n"; err != nil || string(resp.Body) != want || resp.Header.Get("ETag") != "v1" {
		t.Errorf("got %q, %v; want %q", resp.Body, err, want)
	}
}

func TestStatuses(t *testing.T) {
	for status, retryable := range map[int]bool{304: false, 401: false, 404: false, 429: true, 503: true} {
		server := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, "why")
		})
		resp, err := do(t, withSecrets("http", hostOf(server)))
		if resp.Status != status || (err != nil) != (status >= 400) {
			t.Fatalf("%d: got %d, %v", status, resp.Status, err)
		}
		if err == nil {
			continue
		}
		f := faultOf(t, err)
		if f.Retryable != retryable || f.RetryAfter != 7*time.Second || string(resp.Body) != "why" || !strings.Contains(f.Cause.String(), http.StatusText(status)) {
			t.Errorf("%d: got %+v and %q", status, *f, resp.Body)
		}
	}
}

func TestBadRequestsAreNotSent(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
	for want, r := range map[string]Request{
		"not a web address":  withSecrets("ftp", hostOf(server)),
		"write it as https":  {URL: server.URL + "/%s3cret"},
		"not an HTTP method": {URL: server.URL, Method: "GET ME"},
		"header X-Key":       {URL: server.URL, Headers: map[string]string{"X-Key": "s3cret\r\nX-More: 1"}},
		"name is not valid":  {URL: server.URL, Headers: map[string]string{"Key: s3cret": ""}},
	} {
		_, err := do(t, r)
		if f := faultOf(t, err); f.Retryable || !strings.Contains(f.Error(), want) {
			t.Errorf("got %+v, want a permanent fault with %q", *f, want)
		}
	}
}

func TestFailures(t *testing.T) {
	redirect := func(to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, http.StatusFound) }
	}
	block := make([]byte, 1<<20)
	endless := func(w io.Writer) {
		for err := error(nil); err == nil; {
			_, err = w.Write(block)
		}
	}
	tests := map[string]struct {
		handler   http.HandlerFunc
		want      string
		retryable bool
	}{
		"hangs up": {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, "connection to", true},
		"stops short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "10")
		}, "connection to", true},
		"announces too much": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(MaxBytes+1))
		}, "over 10 MiB", false},
		"never ends": {func(w http.ResponseWriter, _ *http.Request) { endless(w) }, "over 10 MiB", false},
		"inflates without end": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			z, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
			endless(z)
		}, "over 10 MiB", false},
		"redirects in a circle": {redirect("/s3cret"), "redirects more than 10", false},
		"redirects off the web": {redirect("mailto:s3cret"), "not a web address", false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			request := withSecrets("http", hostOf(serve(t, test.handler)))
			_, err := do(t, request)
			f := faultOf(t, err)
			if !strings.Contains(f.Cause.String(), test.want) || f.Retryable != test.retryable || f.Ambiguous != test.retryable {
				t.Errorf("got %+v", *f)
			}
			if _, again := do(t, request); faultOf(t, again).Cause.String() != f.Cause.String() {
				t.Errorf("the cause varies: %v, then %v", err, again)
			}
		})
	}
}

func TestAnAnswerAtTheLimitIsWhole(t *testing.T) {
	body := bytes.Repeat([]byte("x"), MaxBytes)
	server := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(body) })
	if resp, err := do(t, Request{URL: server.URL}); err != nil || !bytes.Equal(resp.Body, body) {
		t.Errorf("got %d bytes, %v", len(resp.Body), err)
	}
}

func TestFailuresBeforeSending(t *testing.T) {
	untrusted := httptest.NewUnstartedServer(http.NotFoundHandler())
	untrusted.Config.ErrorLog = log.New(io.Discard, "", 0)
	untrusted.StartTLS()
	defer untrusted.Close()
	plain, down := serve(t, http.NotFound), serve(t, http.NotFound)
	down.Close()
	for want, server := range map[string]*httptest.Server{"not trusted": untrusted, "does not speak TLS": plain, "refused the connection": down} {
		_, err := do(t, withSecrets("https", hostOf(server)))
		if f := faultOf(t, err); !strings.Contains(f.Cause.String(), want) || f.Ambiguous || f.Retryable != (server == down) {
			t.Errorf("got %+v, want %q", *f, want)
		}
	}
}

func TestTheContextEndsARequest(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel(errors.New("shutting down"))
		<-r.Context().Done()
	})
	_, err := NewClient().Do(ctx, withSecrets("http", hostOf(server)))
	if f := faultOf(t, err); !errors.Is(err, context.Canceled) || !f.Ambiguous {
		t.Errorf("cancelled: got %+v", *f)
	}

	late, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	_, err = NewClient().Do(late, withSecrets("http", hostOf(server)))
	if f := faultOf(t, err); !errors.Is(err, context.DeadlineExceeded) || !f.Retryable || f.Ambiguous || !strings.Contains(f.Cause.String(), "in time") {
		t.Errorf("timed out: got %+v", *f)
	}
}

func TestHeadersStayWithTheirServer(t *testing.T) {
	echo := func(w http.ResponseWriter, r *http.Request) {
		if to := r.URL.Query().Get("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
			return
		}
		_, _ = fmt.Fprint(w, r.Header)
	}
	home, other := serve(t, echo), serve(t, echo)
	for to, kept := range map[string]bool{"/end": true, other.URL + "/end": false, other.URL + "?to=" + home.URL + "/end": false} {
		resp, err := do(t, Request{URL: home.URL + "/s3cret?to=" + to, Headers: map[string]string{"X-Key": "s3cret"}})
		got := string(resp.Body)
		if err != nil || resp.URL.Path != "/end" || strings.Contains(got, "s3cret") != kept || strings.Contains(got, "X-Key") != kept || !strings.Contains(got, userAgent) {
			t.Errorf("to %s: got %s, %v", to, got, err)
		}
	}
}
