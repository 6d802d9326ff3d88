package browser

import (
	"bufio"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"net"
	"time"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

// tlsRelay checks certificates in the browser's place, since Chromium takes no roots for one context.
// It ends each TLS connection, and carries its bytes over one of its own that it has verified.
// The tab is told to accept any certificate, which is safe since it meets none but the relay's.
type tlsRelay struct {
	roots *x509.CertPool
	own   tls.Certificate
}

func newTLSRelay(roots *x509.CertPool) (*tlsRelay, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{DNSNames: []string{"relay.invalid"}, NotBefore: time.Now(), NotAfter: time.Now().Add(24 * time.Hour)}
	template.Subject.CommonName = "Vigil"
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return &tlsRelay{roots: roots, own: tls.Certificate{Certificate: [][]byte{certificate}, PrivateKey: key}}, nil
}

// join returns the two ends to copy between. If the server fails its handshake, failed is called before the browser hears of it.
func (r *tlsRelay) join(ctx context.Context, client, upstream net.Conn, server string, failed func(error)) (near, far net.Conn, err error) {
	peeked := peekedConn{client, bufio.NewReader(client)}
	if first, err := peeked.reader.Peek(1); err != nil || first[0] != tlsHandshake {
		return peeked, upstream, err
	}
	host, _, _ := net.SplitHostPort(server) // The proxy joined them.
	var verified *tls.Conn
	secured := tls.Server(peeked, &tls.Config{
		// The server's handshake comes first, so that both sides agree on the protocol that it chose.
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			verified = tls.Client(upstream, &tls.Config{ServerName: host, RootCAs: r.roots, NextProtos: hello.SupportedProtos})
			if err := verified.HandshakeContext(ctx); err != nil {
				failed(err)
				return nil, err
			}
			config := &tls.Config{Certificates: []tls.Certificate{r.own}, SessionTicketsDisabled: true}
			if protocol := verified.ConnectionState().NegotiatedProtocol; protocol != "" {
				config.NextProtos = []string{protocol}
			}
			return config, nil
		},
	})
	if err := secured.HandshakeContext(ctx); err != nil {
		return nil, nil, err
	}
	return secured, verified, nil
}

// peekedConn is a connection whose first bytes are in a buffer.
type peekedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c peekedConn) Read(data []byte) (int, error) { return c.reader.Read(data) }
