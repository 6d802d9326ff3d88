package search_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/web"
)

func TestNoResultsAreToldFromNoAnswer(t *testing.T) {
	hit := []search.Hit{{Title: "Tea & cake", Link: "https://example.com/", Summary: "Hot tea."}}
	for name, c := range map[string]struct {
		kind             search.Kind
		body             string
		want             []search.Hit
		fails, retryable bool
	}{
		"Brave's markup": {kind: search.Brave, want: hit,
			body: `{"web": {"results": [{"title": "Tea &amp; cake", "url": "https://example.com/", "description": "Hot <strong>tea</strong>."}]}}`},
		"Tavily":                {kind: search.Tavily, want: hit, body: `{"results": [{"title": "Tea & cake", "url": "https://example.com/", "content": "Hot tea."}]}`},
		"Brave finds nothing":   {kind: search.Brave, body: `{"type": "search"}`},
		"SearXNG finds nothing": {kind: search.SearXNG, body: `{"results": []}`},
		"no engine answers":     {kind: search.SearXNG, body: `{"results": [], "unresponsive_engines": [["a", "timeout"]]}`, fails: true, retryable: true},
		"another service":       {kind: search.Tavily, body: `{"hello": 1}`, fails: true},
		"a web page":            {kind: search.SearXNG, body: `<html>`, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, c.body) }))
			defer server.Close()
			client := web.NewClient()
			defer client.Close()
			got, err := search.Service{Kind: c.kind, URL: server.URL}.Search(t.Context(), client, "tea")
			assert.Equal(t, "the results", got, c.want)
			assert.Equal(t, "it fails, and is retryable", []bool{err != nil, err != nil && fault.Of(err).Retryable}, []bool{c.fails, c.retryable})
		})
	}
}

func TestTidy(t *testing.T) {
	var many []search.Hit
	for n := range 12 {
		many = append(many, search.Hit{Title: "A page", Link: fmt.Sprint("https://example.com/", n)})
	}
	for name, c := range map[string]struct{ found, want []search.Hit }{
		"at most ten":        {many, many[:10]},
		"each address once":  {[]search.Hit{many[0], many[1], many[0]}, many[:2]},
		"only web addresses": {[]search.Hit{{Link: "javascript:void(0)"}, {Link: "/relative"}, many[0]}, many[:1]},
		"one line, a title, and no secret": {
			[]search.Hit{{Link: "https://example.com/?key=hunter2", Summary: " It is\n hunter2. "}},
			[]search.Hit{{Title: "example.com", Link: "https://example.com/?key=X", Summary: "It is X."}},
		},
	} {
		assert.Equal(t, name, search.Tidy(c.found, strings.NewReplacer("hunter2", "X").Replace), c.want)
	}
}
