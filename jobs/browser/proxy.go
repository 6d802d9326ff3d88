package browser

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/web"
)

// askGrace is how long a connection waits for word that the page asked for its server.
// The two come by different ways, so either may be first.
const askGrace = 5 * time.Second

// The bytes of SOCKS 5 (RFC 1928) that Chromium uses.
const (
	socksVersion   = 5
	socksNoAuth    = 0
	socksConnect   = 1
	socksByName    = 3
	socksSucceeded = 0
	socksRefused   = 2
)

// proxy is one look's only way to the network: a SOCKS 5 server on loopback.
// It dials only servers that the page has asked for, which leaves out the browser's own services.
type proxy struct {
	listener net.Listener
	dial     web.DialFunc
	// relay is nil unless the look has roots of its own.
	relay  *tlsRelay
	cancel context.CancelFunc
	served sync.WaitGroup

	mu sync.Mutex
	// asked has a channel for each server, which is closed once the page has asked for it.
	asked    map[string]chan struct{}
	failures map[string]*fault.Error
}

func startProxy(ctx context.Context, dial web.DialFunc, relay *tlsRelay) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &proxy{
		listener: listener, dial: dial, relay: relay, cancel: cancel,
		asked: map[string]chan struct{}{}, failures: map[string]*fault.Error{},
	}
	p.served.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.served.Go(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

func (p *proxy) url() string { return "socks5://" + p.listener.Addr().String() }

// close ends every connection.
func (p *proxy) close() {
	p.cancel()
	_ = p.listener.Close()
	p.served.Wait()
}

// expect records that the page has asked for a server. The guard still decides whether it is reached.
func (p *proxy) expect(server string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := p.signal(server)
	select {
	case <-asked:
	default:
		close(asked)
	}
}

// signal returns a server's channel in p.asked. The caller holds p.mu.
func (p *proxy) signal(server string) chan struct{} {
	if p.asked[server] == nil {
		p.asked[server] = make(chan struct{})
	}
	return p.asked[server]
}

func (p *proxy) isExpected(ctx context.Context, server string) bool {
	p.mu.Lock()
	asked := p.signal(server)
	p.mu.Unlock()
	select {
	case <-asked:
		return true
	case <-ctx.Done():
	case <-time.After(askGrace):
	}
	return false
}

// failure returns why a server could not be reached, or nil. The browser knows only that the proxy refused.
func (p *proxy) failure(server string) *fault.Error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[server]
}

func (p *proxy) fail(ctx context.Context, server string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.failures[server] = web.NetworkFault(ctx, server, err)
}

func (p *proxy) serve(ctx context.Context, client net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })

	server, err := readDestination(client)
	if err != nil {
		return
	}
	if !p.isExpected(ctx, server) {
		reply(client, socksRefused)
		return
	}
	upstream, err := p.dial(ctx, "tcp", server)
	if err != nil {
		p.fail(ctx, server, err)
		reply(client, socksRefused)
		return
	}
	context.AfterFunc(ctx, func() { _ = upstream.Close() })
	reply(client, socksSucceeded)

	near, far := client, upstream
	if p.relay != nil {
		if near, far, err = p.relay.join(ctx, client, upstream, server, func(err error) { p.fail(ctx, server, err) }); err != nil {
			return
		}
	}
	p.served.Go(func() {
		defer cancel()
		_, _ = io.Copy(far, near)
	})
	_, _ = io.Copy(near, far)
}

// readDestination answers a client's greeting, and returns the host:port that it asks for.
// Chromium gives every host by name, even an IP address.
func readDestination(client io.ReadWriter) (string, error) {
	var err error
	read := func(n int) []byte {
		data := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(client, data)
		}
		return data
	}
	greeting := read(2)
	if greeting[0] != socksVersion {
		return "", errors.ErrUnsupported
	}
	read(int(greeting[1]))
	_, _ = client.Write([]byte{socksVersion, socksNoAuth}) // If it fails, so does the next read.
	request := read(5)
	if request[1] != socksConnect || request[3] != socksByName {
		return "", errors.ErrUnsupported
	}
	host := string(read(int(request[4])))
	port := binary.BigEndian.Uint16(read(2))
	return net.JoinHostPort(host, strconv.Itoa(int(port))), err
}

// reply gives the outcome of a request, with an IPv4 address of zeros that Chromium does not read.
func reply(client io.Writer, outcome byte) {
	_, _ = client.Write([]byte{socksVersion, outcome, 0, 1, 0, 0, 0, 0, 0, 0})
}
