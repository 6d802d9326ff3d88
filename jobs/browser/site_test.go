package browser

import (
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestSameSite(t *testing.T) {
	tests := []struct {
		own, origin string
		want        bool
	}{
		{"https://www.example.com/a", "https://login.example.com", true},
		{"http://example.com", "https://example.com:8443", true},
		{"https://example.com", "http://example.com", false},
		{"https://example.com", "https://example.com.other.test", false},
		{"https://a.com.tw", "https://b.com.tw", false},
		{"https://a.github.io", "https://b.github.io", false},
		{"https://例子.tw", "https://www.xn--fsqu00a.tw", true},
		{"http://127.0.0.1:81", "http://127.0.0.1:81", true},
		{"http://127.0.0.1:81", "http://127.0.0.1:82", false},
		{"http://127.0.0.1", "http://127.1.0.1", false},
		{"http://[::1]:81", "http://[::1]:82", false},
		{"http://localhost:81", "http://localhost:82", false},
		{"http://app.localhost:81", "http://app.localhost:82", false},
		{"http://nas:80", "http://nas", true},
		{"https://example.com", "null", false},
	}
	for _, test := range tests {
		assert.Equal(t, test.origin+" for "+test.own, sameSite(asBrowserWrites(parseAddress(test.own)), test.origin), test.want)
	}
}

func TestServerOf(t *testing.T) {
	for address, want := range map[string]string{
		"https://Example.com/100%": "example.com:443",
		"ws://[::1]/":              "[::1]:80",
		"wss://example.com":        "example.com:443",
		"data:text/html,a":         "",
	} {
		assert.Equal(t, address, serverOf(address), want)
	}
}
