package web

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func TestGuard(t *testing.T) {
	var hits atomic.Int32
	private := serve(t, func(http.ResponseWriter, *http.Request) { hits.Add(1) })
	gateway := serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, private.URL, http.StatusFound) })
	byName := strings.Replace(private.URL, "127.0.0.1", "localhost", 1)

	tests := map[string]struct {
		url     string
		allow   []string
		reaches bool
	}{
		"by address":             {private.URL, nil, false},
		"by name":                {byName, nil, false},
		"by a name not listed":   {byName, []string{"127.0.0.1"}, false},
		"another port is listed": {private.URL, []string{hostOf(gateway)}, false},
		"after a redirect":       {gateway.URL, []string{hostOf(gateway)}, false},
		"host listed":            {private.URL, []string{"127.0.0.1"}, true},
		"both hops listed":       {gateway.URL, []string{hostOf(gateway), hostOf(private)}, true},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			client := NewGuardedClient(test.allow)
			defer client.Close()
			_, err := client.Do(t.Context(), Request{URL: test.url + "/s3cret"})
			if reached := hits.Swap(0) > 0; reached != test.reaches || (err == nil) != test.reaches {
				t.Fatalf("reached = %v, error = %v", reached, err)
			}
			if err == nil {
				return
			}
			if f := faultOf(t, err); f.Retryable || f.Ambiguous || !strings.Contains(f.Hint.String(), "allowHosts") {
				t.Errorf("got %+v", *f)
			}
		})
	}
}
