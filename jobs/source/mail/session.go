package mail

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync/atomic"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

const connectTimeout = 20 * time.Second

// session is one connection. The client takes no context, so the end of the
// context closes the connection under it.
type session struct {
	address string
	conn    *meteredConn
	client  *imapclient.Client
	unwatch func() bool
}

func connect(ctx context.Context, account Account) (*session, error) {
	e, err := account.endpoint()
	if err != nil {
		return nil, err
	}
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, "tcp", e.address())
	if err != nil {
		return nil, web.NetworkFault(ctx, e.address(), err)
	}
	s := &session{address: e.address(), conn: &meteredConn{Conn: conn}}
	s.unwatch = context.AfterFunc(ctx, func() { _ = conn.Close() })
	if err := s.greet(ctx, e.security, &tls.Config{ServerName: e.host, RootCAs: account.RootCAs}); err != nil {
		s.close()
		return nil, s.fault(ctx, err, fault.New(message.New("imap.refusedConnection", "server", s.address), message.New("imap.refusedConnectionCure")))
	}
	return s, nil
}

func (s *session) greet(ctx context.Context, security string, config *tls.Config) (err error) {
	switch security {
	case securityStartTLS:
		s.client, err = imapclient.NewStartTLS(s.conn, &imapclient.Options{TLSConfig: config})
		return err
	case securityTLS:
		conn := tls.Client(s.conn, config)
		if err := conn.HandshakeContext(ctx); err != nil {
			return err
		}
		s.client = imapclient.New(conn, nil)
	default:
		s.client = imapclient.New(s.conn, nil)
	}
	return s.client.WaitGreeting()
}

func (s *session) close() {
	s.unwatch()
	_ = s.conn.Close()
	if s.client != nil {
		_ = s.client.Close()
	}
}

func (s *session) fetch(set imap.NumSet, options *imap.FetchOptions) ([]*imapclient.FetchMessageBuffer, error) {
	s.conn.received.Store(0)
	return s.client.Fetch(set, options).Collect()
}

// fault classifies err, and returns refusal if it is the server's "no".
// The server's own words are left out: they vary, and may quote the password.
func (s *session) fault(ctx context.Context, err error, refusal *fault.Error) error {
	if s.conn.overflowed() {
		return fault.New(message.New("imap.tooLarge", "server", s.address, "limit", web.MaxBytes>>20), message.New("imap.tooLargeCure"))
	}
	answer, ok := errors.AsType[*imap.Error](err)
	if !ok || ctx.Err() != nil {
		return web.NetworkFault(ctx, s.address, err)
	}
	if isBusy(answer) {
		return fault.Error{Retryable: true}.Saying(message.New("imap.busy", "server", s.address))
	}
	return refusal
}

func isBusy(answer *imap.Error) bool {
	switch answer.Code {
	case imap.ResponseCodeUnavailable, imap.ResponseCodeInUse, imap.ResponseCodeLimit, imap.ResponseCodeServerBug, codeExpunged:
		return true
	}
	return answer.Type == imap.StatusResponseTypeBye
}

const codeExpunged imap.ResponseCode = "EXPUNGEISSUED"

func isExpunge(err error) bool {
	answer, ok := errors.AsType[*imap.Error](err)
	return ok && answer.Code == codeExpunged
}

// meteredConn stops reading once the server has sent more than one answer may hold.
type meteredConn struct {
	net.Conn
	received atomic.Int64
}

func (c *meteredConn) overflowed() bool { return c.received.Load() > web.MaxBytes }

func (c *meteredConn) Read(p []byte) (int, error) {
	if c.overflowed() {
		return 0, errors.New("the answer is too long")
	}
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}
