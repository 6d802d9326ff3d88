package web

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"

	"code.dny.dev/ssrf"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// ErrPrivate is in the chain of a guarded client's refusal.
var ErrPrivate = ssrf.ErrProhibitedIP

// NewGuardedClient returns a client for addresses that a model chose. It refuses
// private and local addresses unless allowHosts names the URL's host or
// host:port. The check is made on the address being dialled, so it holds after a
// redirect and whatever DNS answers. No proxy is used: it would hide that address.
func NewGuardedClient(allowHosts []string) *Client {
	g := guard{
		allowHosts: slices.Clone(allowHosts),
		open:       &net.Dialer{Timeout: connectTimeout},
		public:     &net.Dialer{Timeout: connectTimeout, Control: ssrf.New(ssrf.WithAnyPort()).Safe},
	}
	transport := NewTransport()
	transport.Proxy, transport.DialContext = nil, g.dial
	return &Client{transport: transport}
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
