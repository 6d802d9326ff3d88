package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// NetworkFault classifies a failed exchange with host, in any protocol. The
// Cause takes no words from err, which may hold an ephemeral port or a secret.
// If ctx has ended, that is the cause, and errors.Is finds it.
func NetworkFault(ctx context.Context, host string, err error) *fault.Error {
	if ctx.Err() != nil {
		err = ctx.Err()
	}
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return known
	}
	retryable := fault.Error{Retryable: true, Err: err}
	final := fault.Error{Err: err}
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return retryable.Saying(message.New("web.cancelled", "host", host))
	case is[*net.DNSError](err):
		return retryable.Saying(message.New("web.noSuchHost", "host", host), message.New("web.noSuchHostCure"))
	case netErr != nil && netErr.Timeout():
		return retryable.Saying(message.New("web.timeout", "host", host))
	case errors.Is(err, syscall.ECONNREFUSED):
		return retryable.Saying(message.New("web.refused", "host", host), message.New("web.refusedCure"))
	case errors.Is(err, syscall.EHOSTUNREACH):
		return retryable.Saying(message.New("web.noRoute", "host", host), LocalNetworkHint(err))
	case is[*tls.CertificateVerificationError](err):
		return final.Saying(message.New("web.untrusted", "host", host), message.New("web.untrustedCure"))
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return final.Saying(message.New("web.noTLS", "host", host), message.New("web.noTLSCure"))
	}
	return retryable.Saying(message.New("web.failed", "host", host))
}

// LocalNetworkHint returns the hint for "no route to host" on the local network, and zero for any other error.
// From macOS 15, that is what a service gets until it is allowed there, though the same program works in a terminal.
func LocalNetworkHint(err error) message.Message {
	failed, ok := errors.AsType[*net.OpError](err)
	if !ok || !errors.Is(err, syscall.EHOSTUNREACH) || failed.Addr == nil {
		return message.Message{}
	}
	address, _ := netip.ParseAddrPort(failed.Addr.String()) // What is no IP address is not local.
	if !address.Addr().IsPrivate() && !address.Addr().IsLinkLocalUnicast() {
		return message.Message{}
	}
	return message.New("web.localNetworkCure")
}

func is[E error](err error) bool {
	var target E
	return errors.As(err, &target)
}

func requestFault(ctx context.Context, host string, err error, sent bool) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		err = quoted.Err // The wrapper quotes the whole URL.
		if last, parseErr := url.Parse(quoted.URL); parseErr == nil && last.Host != "" {
			host = last.Host
		}
	}
	f := *NetworkFault(ctx, host, err)
	f.Ambiguous = sent && f.Retryable
	return &f
}

func statusFault(r Response) error {
	f := fault.Error{Retryable: fault.RetryableStatus(r.Status), RetryAfter: RetryAfter(r.Header)}
	status := strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
	cause := message.New("web.status", "host", r.URL.Host, "status", status)
	// GitHub answers 403, and not 429, when it is asked too often.
	if r.Status == http.StatusForbidden && (quotaSpent(r.Header) || f.RetryAfter > 0) {
		f.Retryable = true
		return f.Saying(cause, message.New("web.askLess"))
	}
	switch r.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return f.Saying(cause, message.New("web.checkCredentials"))
	case http.StatusNotFound, http.StatusGone:
		return f.Saying(cause, message.New("web.checkAddress"))
	}
	return f.Saying(cause)
}
