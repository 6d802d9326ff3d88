package search_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/web"
)

func TestOnlyARefusedKeyIsBlamed(t *testing.T) {
	for name, c := range map[string]struct {
		kind       search.Kind
		status     int
		body, hint string
		badKey     bool
	}{
		"Brave's bad key":    {search.Brave, 422, `{"error":{"code":"SUBSCRIPTION_TOKEN_INVALID"}}`, "secret set KEY", true},
		"Brave's long query": {search.Brave, 422, `{"error":{"code":"VALIDATION"}}`, "50 words", false},
		"Tavily's bad key":   {search.Tavily, 401, `{}`, "secret set KEY", true},
		"Tavily's bad query": {search.Tavily, 422, `{}`, "query", false},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}))
			defer server.Close()
			client := web.NewClient()
			defer client.Close()
			_, err := search.Service{Kind: c.kind, URL: server.URL, Key: "a-key", KeyEnv: "KEY"}.Search(t.Context(), client, "news")
			assert.Contains(t, fault.Of(err).Hint.String(), c.hint)
			assert.Equal(t, "a new key is asked for", secret.ToSet(err) == "KEY", c.badKey)
			assert.Equal(t, "other jobs fail alike", fault.Of(err).Shared, c.badKey)
		})
	}
}
