package mail

import (
	"cmp"
	"crypto/x509"
	"net"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const (
	securityTLS      = "tls"
	securityStartTLS = "starttls"
	securityNone     = "none"

	plainPort = "143"
	tlsPort   = "993"
)

// Account says which mailbox to read, and how to reach it.
type Account struct {
	// Host may carry a port. The default is 993 for "tls", else 143.
	Host     string
	User     string
	Password string
	// Mailbox defaults to INBOX.
	Mailbox string
	// Security is "tls", "starttls" or, on loopback only, "none". The default
	// is "starttls" on port 143, else "tls".
	Security string
	// RootCAs are the authorities to trust; nil means the system's.
	RootCAs *x509.CertPool
}

// Check reports what is wrong with Host and Security, without connecting.
func (a Account) Check() error {
	_, err := a.endpoint()
	return err
}

type endpoint struct{ host, port, security string }

func (e endpoint) address() string { return net.JoinHostPort(e.host, e.port) }

func (a Account) endpoint() (endpoint, error) {
	host, port, err := net.SplitHostPort(a.Host)
	if err != nil {
		host = strings.Trim(a.Host, "[]")
	}
	if host == "" || strings.ContainsAny(a.Host, "/@ ") {
		return endpoint{}, fault.New(message.New("imap.badHost"), message.New("imap.badHostCure"))
	}
	security := a.Security
	if port == plainPort {
		security = cmp.Or(security, securityStartTLS)
	}
	switch security {
	case "", securityTLS:
		return endpoint{host, cmp.Or(port, tlsPort), securityTLS}, nil
	case securityStartTLS:
	case securityNone:
		if !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			return endpoint{}, fault.New(message.New("imap.inTheClear", "host", host), message.New("imap.inTheClearCure"))
		}
	default:
		return endpoint{}, fault.New(message.New("imap.badSecurity", "security", security), message.New("imap.badSecurityCure"))
	}
	return endpoint{host, cmp.Or(port, plainPort), security}, nil
}
