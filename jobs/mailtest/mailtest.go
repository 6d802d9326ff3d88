// Package mailtest runs an IMAP server on loopback, for tests. As in httptest, a
// server that cannot be set up is a panic.
package mailtest

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"
)

const inbox = "INBOX"

// Server holds one user's INBOX in memory.
type Server struct {
	// Addr is the host:port that it listens on.
	Addr string

	user     *imapmemserver.User
	server   *imapserver.Server
	listener net.Listener
}

// New starts a server that speaks no TLS.
func New(user, password string) *Server {
	return start(user, password, listen(), nil)
}

// NewTLS starts a server that speaks TLS from the first byte.
func NewTLS(user, password string, config *tls.Config) *Server {
	return start(user, password, tls.NewListener(listen(), config), config)
}

// NewStartTLS starts a server that takes a login only after STARTTLS.
func NewStartTLS(user, password string, config *tls.Config) *Server {
	return start(user, password, listen(), config)
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	return listener
}

func start(user, password string, listener net.Listener, config *tls.Config) *Server {
	s := &Server{Addr: listener.Addr().String(), user: imapmemserver.NewUser(user, password), listener: listener}
	must(s.user.Create(inbox, nil))
	memory := imapmemserver.New()
	memory.AddUser(s.user)
	s.server = imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return memory.NewSession(), nil, nil
		},
		TLSConfig:    config,
		InsecureAuth: config == nil,
		Logger:       log.New(io.Discard, "", 0),
	})
	go func() { _ = s.server.Serve(listener) }()
	return s
}

// Deliver adds an unread mail: headers, a blank line and a body. Lines may end in LF.
func (s *Server) Deliver(raw string) {
	raw = strings.ReplaceAll(strings.ReplaceAll(raw, "\r\n", "\n"), "\n", "\r\n")
	_, err := s.user.Append(inbox, strings.NewReader(raw), &imap.AppendOptions{})
	must(err)
}

// Reset replaces the INBOX with an empty one, whose UIDs start again under a new UIDVALIDITY.
func (s *Server) Reset() {
	must(s.user.Delete(inbox))
	must(s.user.Create(inbox, nil))
}

// Close stops the server and drops its connections.
func (s *Server) Close() {
	_ = s.server.Close()
	_ = s.listener.Close() // Serve may not have taken it over yet.
}

func must(err error) {
	if err != nil {
		panic(fmt.Sprintf("mailtest: %v", err))
	}
}
