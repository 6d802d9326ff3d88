package web

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// ErrPrivate is in the chain of a guarded client's refusal.
var ErrPrivate = ssrf.ErrProhibitedIP

// DialFunc opens a connection, as net.Dialer.DialContext does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// NewGuardedClient returns a client for addresses that a model chose. It connects
// through NewGuardedDialer. No proxy is used: it would hide the address being dialled.
func NewGuardedClient(allowHosts []string) *Client {
	transport := NewTransport()
	transport.Proxy, transport.DialContext = nil, NewGuardedDialer(allowHosts)
	return &Client{transport: transport, guarded: true, allowHosts: slices.Clone(allowHosts)}
}

// AllowHostsFor returns the private hosts that a page at an address may reach in a browser: those that
// a guarded client allows or, where an owner wrote the address, its own server, also over https.
func (c *Client) AllowHostsFor(address *url.URL) []string {
	if c.guarded {
		return c.allowHosts
	}
	return []string{Server(address), Server(&url.URL{Scheme: "https", Host: address.Host})}
}

// NewGuardedDialer returns a dialer that refuses private and local addresses unless
// allowHosts names the host or host:port. The check is made on the address being
// dialled, so it holds after a redirect and whatever DNS answers.
func NewGuardedDialer(allowHosts []string) DialFunc {
	return guard{
		allowHosts: slices.Clone(allowHosts),
		open:       &net.Dialer{Timeout: connectTimeout},
		public:     &net.Dialer{Timeout: connectTimeout, Control: ssrf.New(ssrf.WithAnyPort()).Safe},
	}.dial
}

type guard struct {
	allowHosts   []string
	open, public *net.Dialer
}

func (g guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	if g.allows(address) {
		return g.open.DialContext(ctx, network, address)
	}
	conn, err := g.public.DialContext(ctx, network, address)
	if errors.Is(err, ssrf.ErrProhibitedIP) {
		return nil, fault.Error{Err: err}.Saying(message.New("web.private", "address", address), message.New("web.privateCure"))
	}
	return conn, err
}

func (g guard) allows(address string) bool {
	host, _, err := net.SplitHostPort(address)
	return err == nil && slices.ContainsFunc(g.allowHosts, func(allowed string) bool {
		return strings.EqualFold(allowed, address) || strings.EqualFold(strings.Trim(allowed, "[]"), host)
	})
}
