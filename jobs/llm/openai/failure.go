package openai

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"regexp"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/web"
)

// A failure wraps one of these where its caller can do something about it.
var (
	// ErrKeyRefused says that every call with this key will fail.
	ErrKeyRefused = errors.New("the key was refused")
	// ErrMalformedCall says that the model wrote one bad tool call, so that asking again is likely to work.
	ErrMalformedCall = errors.New("the model wrote a malformed call")
	// ErrMaybeContent says that the content may be at fault, which a call without it would show.
	ErrMaybeContent = errors.New("the content may be at fault")

	errNotTaken = errors.New("something in the request is not taken")
	errNoCache  = errors.New("the model takes no cache breakpoints")
)

// shortestSecret is the least length of a value that is taken for a secret. Shorter ones would match ordinary text.
const shortestSecret = 8

// refused describes an error that the provider answered with. It is Rejected only if the provider's own code blames the content.
func (p Provider) refused(status int, header http.Header, c complaint) *fault.Error {
	cause := message.New("provider.answered", "provider", p.Name, "status", status)
	if words := p.quote(cmp.Or(c.words, c.code, http.StatusText(status))); words != "" {
		cause = message.New("provider.answeredWith", "provider", p.Name, "status", status, "words", words)
	}
	e := fault.Error{RetryAfter: web.RetryAfter(header), Shared: true}
	hint := message.New("provider.cure.request", "provider", p.Name)
	switch c.trouble(status) {
	case noCredit:
		hint = message.New("provider.cure.credit")
	case badKey:
		e.Err = errors.Join(ErrKeyRefused, secret.Refused{Name: p.KeyEnv})
		hint = p.keyHint()
	case forbidden:
		hint = p.keyHint()
	case tooLong:
		e = fault.Error{Rejected: true, Err: llm.ErrTooLong}
		hint = message.New("provider.cure.shorten")
	case seemsTooLong:
		e.Err = errors.Join(llm.ErrTooLong, ErrMaybeContent)
		hint = message.New("provider.cure.shorten")
	case flagged:
		e = fault.Error{Rejected: true}
		hint = message.New("provider.cure.reword")
	case unknownModel:
		hint = message.New("provider.cure.model")
	case notFound:
		e.Err = errNotTaken
		hint = message.New("provider.cure.modelOrAddress", "provider", p.Name)
	case malformedCall:
		e.Retryable = true
		e.Err = ErrMalformedCall
		hint = message.New("provider.cure.anotherModel")
	case noCache:
		e.Err = errNoCache
	case busy:
		e.Retryable = true
		hint = message.New("provider.cure.wait")
	case badRequest:
		e.Err = ErrMaybeContent
	case badSetting, unknownTrouble:
		e.Err = errNotTaken
	}
	return e.Saying(cause, hint)
}

// unanswered describes a request that got no whole answer. sent says that it left
// this machine, and begun that a model is likely to have started on it.
func (p Provider) unanswered(ctx context.Context, err error, sent, begun bool) *fault.Error {
	e := fault.Error{Retryable: true, Ambiguous: sent, Err: errors.Join(ctx.Err(), err)}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return e.Saying(message.New("provider.timeout", "provider", p.Name), message.New("provider.cure.timeout"))
	case ctx.Err() != nil:
		e.Retryable = false
		return e.Saying(message.New("provider.stopped", "provider", p.Name))
	case sent:
		e.Ambiguous = begun
		return e.Saying(message.New("provider.connectionBroke", "provider", p.Name), message.New("provider.cure.network"))
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	e.Retryable = !untrusted
	e.Shared = true
	hint := cmp.Or(web.LocalNetworkHint(err), message.New("provider.cure.reach", "provider", p.Name))
	return e.Saying(message.New("provider.unreachable", "provider", p.Name, "cause", p.rootCause(err)), hint)
}

// unusable describes a success whose body is of no use.
func (p Provider) unusable(cause message.Message) *fault.Error {
	return fault.Error{Shared: true}.Saying(cause, message.New("provider.cure.address", "provider", p.Name))
}

// brokeOff describes an answer that the provider gave up on halfway.
func (p Provider) brokeOff(reason string) *fault.Error {
	return fault.Error{Retryable: true, Ambiguous: true}.Saying(
		message.New("provider.brokeOff", "provider", p.Name, "reason", p.quote(reason)),
		message.New("provider.cure.wait"))
}

func (p Provider) keyHint() message.Message {
	if p.KeyEnv == "" {
		return message.New("provider.cure.nameKey", "provider", p.Name)
	}
	return message.New("provider.cure.setKey", "name", p.KeyEnv)
}

// rootCause words a network error without its ports, which differ on each attempt.
func (p Provider) rootCause(err error) message.Message {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return message.New("provider.noAddress", "host", lookup.Name)
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return message.Quote(p.quote(err.Error()))
}

// unquotable matches what a provider's words must lose: masked keys, which show
// their ends, and the request ids and rate figures that differ on each attempt.
var unquotable = regexp.MustCompile(`\S*\*{3,}\S*|\breq_\w+|\b[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b[[:xdigit:]]{32}\b` +
	`|Used \d+, Requested \d+|\b\d[\d.hms]*s\b`)

// quote makes a provider's words fit to show: one short line, with no secret.
func (p Provider) quote(words string) string {
	const maxTokens = 100
	if p.Key != "" {
		words = strings.ReplaceAll(words, p.Key, "…")
	}
	for _, value := range p.Headers {
		if len(value) >= shortestSecret {
			words = strings.ReplaceAll(words, value, "…")
		}
	}
	if p.Redact != nil {
		words = p.Redact(words)
	}
	words = llm.Shorten(words, maxTokens)
	return plain.Line(unquotable.ReplaceAllString(words, "…"))
}
