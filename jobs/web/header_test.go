package web

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/fault"
)

func TestRetryAfter(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "3600": time.Hour, "99999999999999": MaxRetryAfter,
		"Tue, 05 Jan 2027 09:30:00 GMT": 30 * time.Minute, "Tue, 05 Jan 2027 08:00:00 GMT": 0, "Tue, 05 Jan 2038 09:00:00 GMT": MaxRetryAfter,
	} {
		if got := RetryAfter(http.Header{"Retry-After": {value}, "Date": {"Tue, 05 Jan 2027 09:00:00 GMT"}}); got != want {
			t.Errorf("%q: got %v, want %v", value, got, want)
		}
	}
}

func TestNext(t *testing.T) {
	for link, want := range map[string]string{
		`</1>; rel="prev", </3?a=1,2>; title="x, y"; rel="last next"`: "https://example.com/3?a=1,2",
		`<?page=2>;REL=next`:             "https://example.com/list?page=2",
		`</2>; rel="next-archive", </3>`: "<nil>",
	} {
		r := Response{Header: http.Header{"Link": {link}}, URL: &url.URL{Scheme: "https", Host: "example.com", Path: "/list"}}
		if got := fmt.Sprint(r.Next()); got != want {
			t.Errorf("%s: got %s, want %s", link, got, want)
		}
	}
}

func TestABusyServerHoldsUpOnlyItsOwnRequests(t *testing.T) {
	busy := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request went past the bound") })
	idle := serve(t, func(http.ResponseWriter, *http.Request) {})
	client := NewClient()
	defer client.Close()
	for range maxPerServer {
		if _, err := client.servers.Enter(t.Context(), hostOf(busy), maxPerServer); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := client.Do(t.Context(), Request{URL: idle.URL}); err != nil {
		t.Error(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := client.Do(ctx, Request{URL: busy.URL}); !errors.Is(err, context.DeadlineExceeded) || faultOf(t, err).Ambiguous {
		t.Errorf("got %v", err)
	}
}

func TestASpentQuotaIsNotBlamedOnTheCredentials(t *testing.T) {
	for _, c := range []struct {
		header, value, hint string
		wait                time.Duration
	}{
		{"X-RateLimit-Remaining", "0", "limit on requests", 10 * time.Minute},
		{"Retry-After", "60", "limit on requests", time.Minute},
		{"X-RateLimit-Remaining", "59", "credentials", 0},
	} {
		now := time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC)
		answer := Response{Status: http.StatusForbidden, URL: &url.URL{Host: "example.com"}, Header: http.Header{}}
		answer.Header.Set("Date", now.Format(http.TimeFormat))
		answer.Header.Set("X-RateLimit-Reset", strconv.FormatInt(now.Unix()+600, 10))
		answer.Header.Set(c.header, c.value)
		got := fault.Of(statusFault(answer))
		if !strings.Contains(got.Error(), c.hint) || got.RetryAfter != c.wait || got.Retryable != (c.wait > 0) {
			t.Errorf("%s: %s gave %q, a wait of %v, passing: %v", c.header, c.value, got, got.RetryAfter, got.Retryable)
		}
	}
}
