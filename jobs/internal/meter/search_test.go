package meter_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serve gives one fixed answer, and passes on each request as text.
func serve(t *testing.T, status int, answer string) (url string, requests <-chan string) {
	seen := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		seen <- fmt.Sprintln(r.Method, r.URL, r.Header.Get("Authorization")+r.Header.Get("X-Subscription-Token"), string(body))
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, seen
}

const searchKeys = "BRAVE_API_KEY=brave-key\nTAVILY_API_KEY=tavily-key\nOPENAI_API_KEY=openai-key"

func TestEachSearchServiceGivesTheSameResults(t *testing.T) {
	const page = `{"title":"股市 & co","url":"https://example.com/a","content":"It\nrose."}`
	w := newWorld(t)
	for _, c := range []struct {
		provider, answer, request string
		cents                     float64
	}{
		{"searxng", `{"results":[` + page + `,` + page + `,{"url":"javascript:0"}]}`, "GET /search?format=json&q=a%26b+%5Bsecret%5D", 0},
		{"tavily", `{"results":[` + page + `]}`, `POST /search Bearer tavily-key {"max_results":10`, 0},
		{"brave", `{"web":{"results":[{"title":"股市 &amp; co","url":"https://example.com/a","description":"It <strong>rose</strong>."}]}}`,
			"GET /res/v1/web/search?count=10&q=a%26b+%5Bsecret%5D brave-key", 0},
		{"openai", `{"usage":{"input_tokens":100},"output":[{"type":"web_search_call"},{"type":"message","content":[{"type":"output_text",
			"text":"找到了：\n- It rose. ([example.com](https://example.com/a))\nMore.",
			"annotations":[{"type":"url_citation","title":"股市 & co","url":"https://example.com/a?utm_source=openai","start_index":16}]}]}]}`,
			`{"type":"web_search"}`, 1},
	} {
		url, requests := serve(t, http.StatusOK, c.answer)
		w.load(searchKeys, fmt.Sprintf("search = { provider = %q, url = %q }", c.provider, url))
		results, err := w.account("a/m").Search(t.Context(), "a&b brave-key")
		equal(t, c.provider, fmt.Sprint(results, err), "[{股市 & co https://example.com/a It rose.}] <nil>")
		if request := <-requests; !strings.Contains(request, c.request) {
			t.Errorf("%s got %s", c.provider, request)
		}
		equal(t, "cents", math.Round(w.charged("").USD*100), c.cents)
	}
}

func TestASearchThatFailsSaysItsCure(t *testing.T) {
	w := newWorld(t)
	want := func(query, hint string) {
		t.Helper()
		if _, err := w.account("a/m").Search(t.Context(), query); !strings.Contains(fmt.Sprint(err), hint) {
			t.Errorf("got %v, want %q", err, hint)
		}
	}
	want("news", "under [search]")
	want(" ", "1 to 400 characters")
	for _, c := range []struct {
		provider     string
		status       int
		answer, hint string
	}{
		{"searxng", 403, "", "search.formats"},
		{"searxng", 200, "<html>", "other than search results"},
		{"searxng", 200, `{"results":[],"unresponsive_engines":[["a","timeout"]]}`, "engines did not answer"},
		{"brave", 422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`, "vigil secret set BRAVE_API_KEY"},
		{"tavily", 432, "", "your plan"},
	} {
		url, _ := serve(t, c.status, c.answer)
		w.load(searchKeys, fmt.Sprintf("search = { provider = %q, url = %q }", c.provider, url))
		want("news", c.hint)
	}
}
