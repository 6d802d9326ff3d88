package browser

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	netproxy "golang.org/x/net/proxy"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/web"
)

// reachOut makes a request to OTHER in each way that a page has, and then shows #done.
const reachOut = `<link rel=prefetch href="http://OTHER/prefetch"><img src="http://OTHER/image"><iframe src="http://OTHER/frame"></iframe>
<iframe src="//ads.test:PORT/foreign"></iframe>
<script>
const event = (target, name) => new Promise(resolve => target.addEventListener(name, resolve));
const shared = new SharedWorker("/shared.js").port;
shared.start();
const peer = new RTCPeerConnection({iceServers: [{urls: "stun:UDP"}]});
peer.createDataChannel("c");
navigator.sendBeacon("http://OTHER/beacon");
Promise.allSettled([
	fetch("http://OTHER/fetch"),
	fetch("/redirect"),
	event(new WebSocket("ws://OTHER/socket"), "close"),
	event(new Worker("/worker.js"), "message"),
	event(shared, "message"),
	event(window, "message"),
	navigator.serviceWorker.register("/service.js").then(() => navigator.serviceWorker.ready),
	peer.setLocalDescription().then(() => new Promise(resolve => setTimeout(resolve, 500))),
]).then(() => document.body.id = "done");
</script>`

func TestTheGuardHoldsForAllThatAPageStarts(t *testing.T) {
	t.Parallel()
	for name, allowed := range map[string]bool{"refused": false, "allowed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var connections, paths record
			other := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { paths.add(r.URL.Path + ";") }))
			other.Config.ConnState = func(_ net.Conn, state http.ConnState) { connections.add(state.String()) }
			other.Start()
			defer other.Close()
			udp, err := net.ListenPacket("udp", "127.0.0.1:0")
			assert.NoError(t, err)
			defer func() { _ = udp.Close() }()

			fill := func(contentType, text string) http.HandlerFunc {
				return func(w http.ResponseWriter, r *http.Request) {
					_, port, _ := net.SplitHostPort(r.Host)
					places := strings.NewReplacer("OTHER", serverOf(other.URL), "UDP", udp.LocalAddr().String(), "PORT", port)
					typed(contentType, places.Replace(text))(w, r)
				}
			}
			own := serve(t, routes{
				"/":           fill("text/html", reachOut),
				"/redirect":   redirect(other.URL + "/redirect"),
				"/foreign":    fill("text/html", `<script>new WebSocket("ws://OTHER/foreign").onclose = () => top.postMessage(1, "*")</script>`),
				"/worker.js":  fill("text/javascript", `fetch("http://OTHER/worker").finally(() => postMessage(1))`),
				"/shared.js":  fill("text/javascript", `onconnect = e => fetch("http://OTHER/shared").finally(() => e.ports[0].postMessage(1))`),
				"/service.js": fill("text/javascript", `oninstall = e => e.waitUntil(fetch("http://OTHER/service").catch(() => {}))`),
			})
			request := Request{URL: own.URL, WaitFor: "#done"}
			if allowed {
				request.AllowHosts = []string{serverOf(other.URL)}
			}
			mustLook(t, request)

			if allowed {
				assert.Contains(t, strings.Join(paths.all(), ""),
					"/prefetch;", "/image;", "/frame;", "/foreign;", "/beacon;", "/fetch;", "/redirect;", "/socket;", "/worker;", "/shared;", "/service;")
			} else {
				assert.Equal(t, "connections", connections.all(), nil)
			}
			assert.NoError(t, udp.SetReadDeadline(time.Now().Add(10*time.Millisecond)))
			if _, _, err := udp.ReadFrom(make([]byte, 1500)); err == nil {
				t.Error("WebRTC sent a datagram")
			}
		})
	}
}

func TestAPageThatMovesToAPrivateAddressFails(t *testing.T) {
	t.Parallel()
	other := serve(t, routes{"/": show("Private")})
	own := serve(t, routes{"/redirect": redirect(other.URL), "/script": show(`<script>location = "` + other.URL + `"</script>`)})
	for _, path := range []string{"/redirect", "/script"} {
		if _, err := lookIn(t, shared, ample, Request{URL: own.URL + path}); !errors.Is(failure(t, err, "allowHosts"), web.ErrPrivate) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestTheProxyDialsOnlyWhatThePageAskedFor(t *testing.T) {
	t.Parallel()
	var dialled record
	asked, unasked := serverOf(serve(t, nil).URL), serverOf(serve(t, nil).URL)
	guarded := web.NewGuardedDialer([]string{asked, unasked})
	p, err := startProxy(t.Context(), func(ctx context.Context, network, address string) (net.Conn, error) {
		dialled.add(address)
		return guarded(ctx, network, strings.Replace(address, "own.test", "127.0.0.1", 1))
	}, nil)
	assert.NoError(t, err)
	defer p.close()
	client, err := netproxy.SOCKS5("tcp", p.listener.Addr().String(), nil, nil)
	assert.NoError(t, err)
	byName := func(server string) string { return strings.Replace(server, "127.0.0.1", "own.test", 1) }

	p.expect(byName(asked))
	conn, err := client.Dial("tcp", byName(asked))
	assert.NoError(t, err)
	assert.NoError(t, conn.Close())

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := client.(netproxy.ContextDialer).DialContext(ctx, "tcp", byName(unasked)); err == nil {
		t.Error("a server that the page never asked for was reached")
	}
	assert.Equal(t, "dialled", dialled.all(), []string{byName(asked)})
}

func TestRoots(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { show("Over "+r.Proto)(w, r) }))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := x509.NewCertPool()
	roots.AddCert(server.Certificate())

	assert.Contains(t, mustLook(t, Request{URL: server.URL, Roots: roots}).HTML, "Over HTTP/2")
	for _, untrusted := range []Request{
		{URL: server.URL},
		{URL: server.URL, Roots: x509.NewCertPool()},
		{URL: named(server, "wrong-name.test"), Roots: roots},
	} {
		_, err := lookIn(t, shared, ample, untrusted)
		assertFails(t, err, "is not trusted")
	}
}
