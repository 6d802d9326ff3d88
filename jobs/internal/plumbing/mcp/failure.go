package mcp

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
)

// rpcError returns the error that a working server answered with, if err is one.
// The library gives failures of the transport the same type.
func rpcError(err error, t *trace) *jsonrpc.Error {
	_, unreachable := errors.AsType[*url.Error](err)
	if r := t.rejection(); unreachable || errors.Is(err, sdk.ErrConnectionClosed) || r != nil && r.StatusCode != http.StatusBadRequest {
		return nil
	}
	answer, _ := errors.AsType[*jsonrpc.Error](err)
	return answer
}

// explain says why there was no answer. It does not wrap err, which may hold the URL.
func (l *link) explain(ctx context.Context, err error, t *trace) *fault.Error {
	s := l.server
	e := &fault.Error{Cure: s.cure(), Passing: true, Unclear: s.URL == "" || t.sent.Load(), Err: ctx.Err()}
	switch rejection := t.rejection(); {
	case errors.Is(e.Err, context.DeadlineExceeded):
		e.Cause, e.Cure = s.says("did not answer in time"+l.lastWords()), "raise timeout, or "+e.Cure
	case e.Err != nil || l.life.Err() != nil:
		e.Cause, e.Cure = s.says("had not answered when the call was stopped"), ""
	case l.overflowed.Load() || t.overflowed.Load():
		e.Cause, e.Cure, e.Passing = s.says("answered with more than 10 MiB"), "ask it for less", false
	case rejection != nil:
		e.Cause = s.says(fmt.Sprintf("answered %d (%s)", rejection.StatusCode, http.StatusText(rejection.StatusCode)))
		e.Passing, e.RetryAfter = fault.PassingStatus(rejection.StatusCode), fault.RetryAfter(rejection.Header)
		e.Unclear = rejection.StatusCode >= http.StatusInternalServerError
	case s.URL != "":
		e.Cause = s.says(networkTrouble(err))
	default:
		if exit := l.awaitExit(); exit != nil {
			e.Cause = s.says("ended with " + exit.Error())
		} else {
			e.Cause = s.says("gave no valid answer (" + s.quote(err.Error()) + ")" + l.lastWords())
		}
	}
	return e
}

// networkTrouble words an error without the addresses in it.
func networkTrouble(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot be reached (no address was found for its host)"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "cannot be reached (its certificate is not valid)"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return "cannot be reached (" + errno.Error() + ")"
	}
	return "broke off, or does not speak streamable HTTP"
}

func (l *link) lastWords() string {
	if process := l.process.Load(); process != nil && process.Stderr() != "" {
		return ", and last printed: " + process.Stderr()
	}
	return ""
}

func (s Server) says(what string) string { return "MCP server " + s.Name + " " + what }

func (s Server) cure() string {
	keys := "command"
	if s.URL != "" {
		keys = "url and headers"
	}
	return fmt.Sprintf("check %s under [mcp.%s] in manifests/settings.toml", keys, s.Name)
}

// quote makes a server's words fit for an error: short, and without its secrets.
func (s Server) quote(words string) string {
	const mostRunes = 2000
	for _, secret := range s.secrets() {
		words = strings.ReplaceAll(words, secret, "…")
	}
	if head := fmt.Sprintf("%.*s", mostRunes, words); len(head) < len(words) {
		return head + "…"
	}
	return words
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
