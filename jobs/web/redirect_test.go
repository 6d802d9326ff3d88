package web

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// relay redirects with the status and to the address in its query, or else says what it received.
func relay(w http.ResponseWriter, r *http.Request) {
	if status, _ := strconv.Atoi(r.FormValue("status")); status != 0 {
		w.Header().Set("Location", r.FormValue("to"))
		w.WriteHeader(status)
		return
	}
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s %s %s", r.Method, body, r.Header.Get("Content-Type"))
}

func TestARedirectNeverDropsABodyInSilence(t *testing.T) {
	home, other := serve(t, relay), serve(t, relay)
	const whole, refused = "POST hi text/plain", "use the address that it redirects to"
	for query, want := range map[string]string{
		"status=301&to=/end":                     whole,
		"status=302&to=/end":                     whole,
		"status=301&to=/%3Fstatus=307%26to=/end": whole,
		"status=308&to=" + other.URL:             whole,
		"status=303&to=" + other.URL:             "GET  ",
		"status=301&to=" + other.URL:             refused,
		"status=302&to=" + other.URL:             refused,
		"status=301":                             refused,
	} {
		resp, err := do(t, Request{Method: "POST", URL: home.URL + "?" + query, Body: "hi", Headers: map[string]string{"Content-Type": "text/plain"}})
		got := string(resp.Body)
		if err != nil && !faultOf(t, err).Retryable {
			got = faultOf(t, err).Hint.String()
		}
		if got != want {
			t.Errorf("%s: got %q, %v; want %q", query, got, err, want)
		}
	}
}

func TestSeeOtherEndsARequestThatOnlySends(t *testing.T) {
	home, missing := serve(t, relay), serve(t, http.NotFound)
	resp, err := do(t, Request{Method: "POST", URL: home.URL + "?status=303&to=" + missing.URL, Body: "hi", SendOnly: true})
	if err != nil || resp.Status != http.StatusSeeOther {
		t.Errorf("got %d, %v", resp.Status, err)
	}
}

func TestCookiesLastForOneRequest(t *testing.T) {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			w.Header().Set("Set-Cookie", "visited=1")
			http.Redirect(w, r, "/show", http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, r.Header.Get("Cookie"))
	})
	client := NewClient()
	defer client.Close()
	var got []string
	for _, path := range []string{"/", "/show"} {
		resp, _ := client.Do(t.Context(), Request{URL: server.URL + path})
		got = append(got, string(resp.Body))
	}
	if strings.Join(got, "|") != "visited=1|" {
		t.Errorf("the server got the cookies %q", got)
	}
}
