// Package fault describes a failure of something outside Vigil: what it was,
// how to cure it, and whether trying again can help.
package fault

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// Error is a classified failure, made by New or Saying. Its cause holds nothing that
// varies between attempts, since failures with the same cause share one notice.
type Error struct {
	// Cause and Cure are in English. Words gives them as messages.
	Cause string
	Cure  string

	// Passing says that the same request may work later.
	Passing bool
	// Unclear says that the other side may have acted on the request.
	Unclear bool
	// RetryAfter is the wait that the other side asked for, or zero.
	RetryAfter time.Duration
	// Rejected says that what was sent is at fault, not the way there: other content may work.
	Rejected bool
	// Shared says that, though it will not pass, one cure serves every job that meets it.
	Shared bool

	Err error

	cause, cure message.Message
}

// New returns a failure that will not pass by itself. It has at most one cure.
func New(cause message.Message, cure ...message.Message) *Error {
	return Error{}.Saying(cause, cure...)
}

// Saying returns a failure that is classified as e is, with this cause and at most one cure.
func (e Error) Saying(cause message.Message, cure ...message.Message) *Error {
	e.cause, e.cure = cause, message.Clauses(cure...)
	e.Cause, e.Cure = e.cause.String(), e.cure.String()
	return &e
}

// Words returns the cause and the cure. Where Cause and Cure were set by hand, it quotes them.
func (e *Error) Words() (cause, cure message.Message) {
	if e.cause.IsZero() {
		return message.Quote(e.Cause), message.Quote(e.Cure)
	}
	return e.cause, e.cure
}

// Message returns what Error says.
func (e *Error) Message() message.Message {
	cause, cure := e.Words()
	if cure.IsZero() {
		return cause
	}
	return message.New("fault.withCure", "cause", cause, "cure", cure)
}

func (e *Error) Error() string {
	if e.Cure == "" {
		return e.Cause
	}
	return e.Cause + ": " + e.Cure
}

func (e *Error) Unwrap() error { return e.Err }

// Of returns the Error in err's chain. An unclassified error is permanent.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Error{Err: err}.Saying(message.Of(err))
}

// PassingStatus reports whether an HTTP status is worth another try.
func PassingStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
}

// RetryAfter reads a Retry-After header given in seconds; anything else is zero.
func RetryAfter(header http.Header) time.Duration {
	seconds, _ := strconv.ParseUint(header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}
