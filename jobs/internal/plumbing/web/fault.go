package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/vigil/vigil/jobs/fault"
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
	f := &fault.Error{Passing: true, Err: err}
	netErr, _ := errors.AsType[net.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		f.Cause = "the request to " + host + " was cancelled"
	case is[*net.DNSError](err):
		f.Cause, f.Cure = "cannot look up "+host, "check the name and the network"
	case netErr != nil && netErr.Timeout():
		f.Cause = host + " did not answer in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		f.Cause, f.Cure = host+" refused the connection", "check the port, and that the server is running"
	case is[*tls.CertificateVerificationError](err):
		f.Cause, f.Cure = "the certificate of "+host+" is not trusted", "check that it is current, made for that name, and signed by an authority that this machine trusts"
		f.Passing = false
	case is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		f.Cause, f.Cure = host+" does not speak TLS", "check the port"
		f.Passing = false
	default:
		f.Cause = "the connection to " + host + " failed"
	}
	return f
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
	f.Unclear = sent && f.Passing
	return &f
}

func statusFault(r Response) error {
	f := &fault.Error{
		Cause:      strings.TrimSpace(fmt.Sprintf("%s answered %d %s", r.URL.Host, r.Status, http.StatusText(r.Status))),
		Passing:    fault.PassingStatus(r.Status),
		RetryAfter: fault.RetryAfter(r.Header),
	}
	switch r.Status {
	case http.StatusUnauthorized, http.StatusForbidden:
		f.Cure = "check the credentials and what they may reach"
	case http.StatusNotFound, http.StatusGone:
		f.Cure = "check the address"
	}
	return f
}
