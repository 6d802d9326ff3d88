package source_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

func TestTheAddressThatIsAsked(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "/?to=a b")
			w.WriteHeader(http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(r.RequestURI, "s3cr%26t%2F%22value%22", "ENCODED"))
	})
	for keys, want := range map[string]string{
		`/a b?q=sum by (job) (up{a="台"})&r=%2F'`: "/a%20b?q=sum%20by%20(job)%20(up{a=%22%E5%8F%B0%22})&r=%2F",
		`/moved'`: "/?to=a%20b",
		`/'; query = { q = "x&y", n = 2, f = 0.5, all = true }`: "/?all=true&f=0.5&n=2&q=x%26y",
		`/?a=1#top'; query = { id = [1, "b c"] }`:               "/?a=1&id=1&id=b+c",
		`/'; query = { key = "${TOKEN}" }`:                      "/?key=ENCODED",
	} {
		watch(t, `kind = "http"; url = '%s%s`, url, keys).look().has("s.text", want)
	}

	w := watch(t, `kind = "http"; url = %q; query = { key = "${TOKEN}" }`, url)
	assert.Equal(t, "secrets", w.Secrets, []string{"TOKEN"})
	equal(t, "the address in a proposal", w.Request.URL, url+"?key=${TOKEN}")
	w.look().has("s.url", url+"?[secret]")
	watch(t, `kind = "http"; url = %q; query = { key = "${UNSET}" }`, url).look().fails("UNSET is not set")
}

func TestKeysThatAreNotSetLeaveTheSignatureAlone(t *testing.T) {
	plain := watch(t, httpKeys)
	for keys, want := range map[string]bool{
		`expectStatus = [200]`: true, `followRedirects = true`: true, `query = {}`: true, `followRedirects = false`: false, `query = { a = 1 }`: false,
	} {
		equal(t, keys, watch(t, httpKeys+"; %s", keys).Continues(plain.Source), want)
	}
}

func TestExpectStatusAndRedirects(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header()["X-Path"] = []string{r.URL.Path, r.Header.Get("X-Key")}
		w.Header().Set("Set-Cookie", "session=1")
		w.Header().Set("Content-Type", "text/html")
		switch r.URL.Path {
		case "/moved":
			w.Header().Set("Location", "/")
			w.WriteHeader(http.StatusFound)
		case "/locked":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = io.WriteString(w, "<p>Home")
		}
	})
	look := func(path, keys string) reading {
		return watch(t, `kind = "http"; url = %q; headers = { X-Key = "${PIN}" }; %s`, url+path, keys).look()
	}
	look("/moved", ``).has(`[s.status, s.headers["x-path"], "set-cookie" in s.headers]`, "200, /, [secret], false")
	look("/moved", `followRedirects = false`).has("[s.ok, s.status, s.headers.location]", "true, 302, /")
	look("/moved", `followRedirects = false; body = "a"`).has("[s.ok, s.status]", "true, 302")
	look("/moved", `followRedirects = false; expectStatus = [200, 204]`).fails("answered 302, and `expectStatus` allows only 200, 204")
	look("/locked", `expectStatus = [401]`).has("[s.ok, s.status]", "true, 401")
	look("/locked", `expectStatus = [200]`).fails("401 Unauthorized").has(`s.headers["content-type"]`, "text/html")
	look("/", `expectStatus = [401]`).fails("answered 200")
}

func TestAProbesBodyIsNotJudged(t *testing.T) {
	site := newSite(t)
	for _, keys := range []string{``, `compare = "s.status"`} {
		w := watch(t, `kind = "http"; url = %q; %s`, site.url, keys)
		w.when(false, "s.ok", "s.previous", "s.previous.ok", "s.headers")
		for _, answer := range [][2]string{
			{"text/plain", "up"}, {"text/plain", ""}, {"application/json", "OK"}, {"text/plain", "\xb1\x48\xa5\x58\xb3\xf8"},
			{"text/html", "Loading…<script></script>"}, {"text/plain", strings.Repeat("x", 11<<20)},
		} {
			site.answer(200, answer[0], answer[1])
			w.look().has("s.ok", "true").handle()
		}
		site.handle(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		w.look().fails("503")
		site.answer(200, "text/plain", "")
		w.look().has("s.ok", "true")
	}
}

// certify returns a certificate for loopback that signs itself, and the same as PEM.
func certify(t *testing.T, expires time.Time) (*tls.Certificate, string) {
	public, private, err := ed25519.GenerateKey(nil)
	assert.NoError(t, err)
	template := &x509.Certificate{NotAfter: expires, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	assert.NoError(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func TestTheDaysLeftOnACertificate(t *testing.T) {
	var current atomic.Pointer[tls.Certificate]
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{*current.Load()}}, nil
	}}
	server.StartTLS()
	defer server.Close()

	w := watch(t, `kind = "http"; url = %q; caFile = "ca.pem"`, server.URL)
	w.world.Now = time.Now() // The library checks a certificate by the real clock.
	for _, days := range []int{-3, 10, 90} {
		certificate, text := certify(t, w.world.Now.Add(time.Duration(days*24+1)*time.Hour))
		current.Store(certificate)
		w.write("ca.pem", text)
		w.look().has("[s.ok, s.certificate.daysLeft, s.certificate.expires > now]", fmt.Sprintf("%t, %d, %[1]t", days > 0, days))
	}

	server.Close()
	w.world.Now = w.world.Now.Add(24 * time.Hour)
	w.look().fails("refused").has("s.certificate.daysLeft", "89")

	plain := serve(t, func(http.ResponseWriter, *http.Request) {})
	watch(t, `kind = "http"; url = %q`, plain).look().has("[s.certificate.daysLeft < 400, s.certificate.expires < now]", "false, false")
}

func TestTCP(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	w := watch(t, `kind = "tcp"; address = %q; compare = "s.ok"`, listener.Addr())
	r := w.look().has(`[s.ok, s.changed, s.elapsed > duration("0s")]`, "true, false, true")
	equal(t, "summary and prompt", r.Summary().String()+" "+r.Prompt(), "reachable [it can be reached]")
	assert.NoError(t, listener.Close())
	w.look().fails(listener.Addr().String()+" refused the connection").has("s.changed", "true")

	watch(t, `kind = "tcp"; address = " %s　"`, listener.Addr()).look().fails("refused the connection")
	watch(t, `kind = "tcp"; address = "${PIN}"`).look().fails("${PIN} does not give a host and a port")
}
