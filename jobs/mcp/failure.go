package mcp

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/web"
)

// rpcError returns the error that a working server answered with, if err is one.
// The library gives failures of the transport the same type.
func rpcError(err error, t *trace) *jsonrpc.Error {
	_, unreachable := errors.AsType[*url.Error](err)
	r := t.rejection()
	if unreachable || errors.Is(err, sdk.ErrConnectionClosed) || r != nil && r.StatusCode != http.StatusBadRequest {
		return nil
	}
	answer, _ := errors.AsType[*jsonrpc.Error](err)
	return answer
}

// explain says why there was no answer. It does not wrap err, which may hold the URL.
func (l *link) explain(ctx context.Context, err error, t *trace) *fault.Error {
	s := l.server
	e := fault.Error{Retryable: true, Ambiguous: s.URL == "" || t.sent.Load(), Err: ctx.Err()}
	rejection := t.rejection()
	switch {
	case errors.Is(e.Err, context.DeadlineExceeded):
		cause := l.withLastWords(message.New("mcpServer.timedOut", "server", s.Name))
		return e.Saying(cause, message.New("mcpServer.timedOutCure", "cure", s.hint()))
	case e.Err != nil || l.life.Err() != nil:
		return e.Saying(message.New("mcpServer.stopped", "server", s.Name))
	case l.overflowed.Load() || t.overflowed.Load():
		e.Retryable = false
		return e.Saying(message.New("mcpServer.tooLarge", "server", s.Name), message.New("mcpServer.tooLargeCure"))
	case rejection != nil:
		status := rejection.StatusCode
		e.Retryable = fault.RetryableStatus(status)
		e.RetryAfter = web.RetryAfter(rejection.Header)
		e.Ambiguous = status >= http.StatusInternalServerError
		return e.Saying(message.New("mcpServer.status", "server", s.Name, "status", status, "text", http.StatusText(status)), s.hint())
	case s.URL != "":
		return e.Saying(s.networkTrouble(err), s.hint())
	}
	if exit := l.awaitExit(); exit != nil {
		return e.Saying(message.New("mcpServer.ended", "server", s.Name, "ending", exit), s.hint())
	}
	cause := message.New("mcpServer.invalidAnswer", "server", s.Name, "error", s.quote(err.Error()))
	return e.Saying(l.withLastWords(cause), s.hint())
}

// networkTrouble words an error without the addresses in it.
func (s Server) networkTrouble(err error) message.Message {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return message.New("mcpServer.unknownHost", "server", s.Name)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return message.New("mcpServer.badCertificate", "server", s.Name)
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return message.New("mcpServer.unreachable", "server", s.Name, "error", errno)
	}
	return message.New("mcpServer.brokeOff", "server", s.Name)
}

// withLastWords adds to a cause what the server's program last printed, if anything.
func (l *link) withLastWords(cause message.Message) message.Message {
	process := l.process.Load()
	if process == nil || process.Stderr() == "" {
		return cause
	}
	return message.New("mcpServer.lastWords", "cause", cause, "words", process.Stderr())
}

func (s Server) hint() message.Message {
	if s.URL != "" {
		return message.New("mcpServer.checkURL", "server", s.Name)
	}
	return message.New("mcpServer.checkCommand", "server", s.Name)
}

// quote makes a server's words fit for an error: short, and without its secrets.
func (s Server) quote(words string) string {
	const maxRunes = 2000
	for _, secret := range s.secrets() {
		words = strings.ReplaceAll(words, secret, "…")
	}
	return plain.Cut(words, maxRunes)
}

// secrets lists the URL, the headers' values, and their pieces that are long enough to be tokens, longest first.
func (s Server) secrets() []string {
	const shortestToken = 8
	secrets := []string{s.URL}
	for _, value := range s.Headers {
		secrets = append(secrets, value)
	}
	pieces := strings.FieldsFunc(strings.Join(secrets, " "), func(r rune) bool { return strings.ContainsRune(" /?&=:@;", r) })
	secrets = append(secrets, slices.DeleteFunc(pieces, func(piece string) bool { return len(piece) < shortestToken })...)
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}
