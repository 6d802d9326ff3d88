package provider

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
)

// complaint is a provider's own account of a failure.
type complaint struct {
	words, code, kind string
	// status is a code given as a number, as gateways do under a 200.
	status int
}

// complaintIn finds the error in a body, in any of the shapes that compatible servers give it.
func complaintIn(body []byte) complaint {
	var list []json.RawMessage
	if bytes.HasPrefix(body, []byte("[")) && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	// A field of another type than expected stays empty, and the others still tell.
	var outer struct {
		Error           json.RawMessage
		Message, Detail string
	}
	_ = json.Unmarshal(body, &outer)
	var inner struct {
		Message, Type string
		Code          json.RawMessage
	}
	if json.Unmarshal(outer.Error, &inner) != nil {
		_ = json.Unmarshal(outer.Error, &inner.Message)
	}
	c := complaint{words: cmp.Or(inner.Message, outer.Message, outer.Detail), kind: inner.Type}
	_ = json.Unmarshal(inner.Code, &c.code)
	_ = json.Unmarshal(inner.Code, &c.status)
	return c
}

func (c complaint) is(code string) bool { return c.code == code || c.kind == code }

// refused describes an error that the provider answered with.
func (p Provider) refused(status int, header http.Header, c complaint) *fault.Error {
	e := &fault.Error{Cause: fmt.Sprintf("provider %s answered %d", p.Name, status), RetryAfter: fault.RetryAfter(header)}
	if words := p.quote(cmp.Or(c.words, c.code, http.StatusText(status))); words != "" {
		e.Cause += " (" + words + ")"
	}
	if status < http.StatusBadRequest {
		status = cmp.Or(c.status, status)
	}
	switch {
	case c.is("insufficient_quota") || status == http.StatusPaymentRequired:
		e.Cure = "add credit to the account, or raise its spending limit"
	case c.is("context_length_exceeded") || c.is("exceed_context_size_error") || status == http.StatusRequestEntityTooLarge:
		e.Cure = "shorten the prompt, lower contextTokens or a source's maxTokens, or choose a model with a longer context"
	case c.is("model_not_found"):
		e.Cure = "correct the model's id in the job or in manifests/settings.toml"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.Cure = p.keyCure()
	case status == http.StatusNotFound:
		e.Cure = "check the model's id, and " + p.settings("baseURL and api")
	case fault.PassingStatus(status) || c.is("server_error") || c.is("rate_limit_exceeded"):
		e.Passing = true
		e.Cure = "wait, or give the model fallbacks in manifests/settings.toml"
	default:
		e.Cure = "check that the model takes this thinking level and tools, and " + p.settings("api")
	}
	// Whatever its status, other content cures no account, model id, setting or busy server.
	e.Rejected = blamesContent(status) && !e.Passing &&
		!slices.ContainsFunc([]string{"insufficient_quota", "model_not_found", "unsupported_value", "unsupported_parameter", "unknown_parameter"}, c.is)
	return e
}

func blamesContent(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity
}

// unanswered describes a request that got no whole answer.
func (p Provider) unanswered(ctx context.Context, err error, sent bool) *fault.Error {
	e := &fault.Error{Passing: true, Unclear: sent, Err: errors.Join(ctx.Err(), err)}
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		e.Cause = fmt.Sprintf("provider %s did not answer in time", p.Name)
		e.Cure = "raise timeout, or lower thinking"
	case ctx.Err() != nil:
		e.Cause = fmt.Sprintf("the call to provider %s was stopped", p.Name)
		e.Passing = false
	case sent:
		e.Cause = fmt.Sprintf("the connection to provider %s broke before it answered", p.Name)
		e.Cure = "check the network and the server's log"
	default:
		e.Cause = fmt.Sprintf("provider %s cannot be reached (%s)", p.Name, p.quote(rootCause(err)))
		e.Cure = "check the network, that the server is running, and " + p.settings("baseURL")
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		e.Passing = !untrusted
	}
	return e
}

// unusable describes a success, perhaps billed, whose body is of no use.
func (p Provider) unusable(what string) *fault.Error {
	return &fault.Error{
		Cause:   fmt.Sprintf("provider %s answered with %s", p.Name, what),
		Cure:    "check " + p.settings("baseURL and api"),
		Unclear: true,
	}
}

func (p Provider) keyCure() string {
	if p.KeyEnv == "" {
		return "name the key's variable as " + p.settings("apiKeyEnv")
	}
	return "run `vigil secret set " + p.KeyEnv + "`"
}

func (p Provider) settings(keys string) string {
	return fmt.Sprintf("%s under [providers.%s] in manifests/settings.toml", keys, p.Name)
}

// rootCause words a network error without its ports, which differ on each attempt.
func rootCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "no address found for " + lookup.Name
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

// unquotable matches what a provider's words must lose: masked keys, which show
// their ends, and the request ids and rate figures that differ on each attempt.
var unquotable = regexp.MustCompile(`\S*\*{3,}\S*|\breq_\w+|\b[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b|\b[[:xdigit:]]{32}\b` +
	`|Used \d+, Requested \d+|\b\d[\d.hms]*s\b`)

// quote makes a provider's words fit to show: one short line, with no secret.
func (p Provider) quote(words string) string {
	const mostTokens = 100
	if p.Key != "" {
		words = strings.ReplaceAll(words, p.Key, "…")
	}
	words, cut := llm.Cut(words, mostTokens)
	if cut {
		words += "…"
	}
	return strings.Join(strings.Fields(unquotable.ReplaceAllString(words, "…")), " ")
}
