// Package fault describes a failure of something outside Vigil: what it was,
// what would mend it, and whether trying again can help.
package fault

import (
	"errors"
	"net/http"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// Error is a classified failure.
type Error struct {
	// Cause holds nothing that varies between attempts, since failures with the same cause share one notice.
	Cause message.Message `json:"cause,omitzero"`
	// Hint says what would mend it. It may be zero.
	Hint message.Message `json:"hint,omitzero"`
	// Retryable says that the same request may work later.
	Retryable bool `json:"retryable,omitempty"`
	// Ambiguous says that the other side may have acted on the request.
	Ambiguous bool `json:"ambiguous,omitempty"`
	// RetryAfter is the wait that the other side asked for, or zero.
	RetryAfter time.Duration `json:"retryAfter,omitempty"`
	// Rejected says that what was sent is at fault, not the way there: other content may work.
	Rejected bool `json:"rejected,omitempty"`
	// Shared says that, though it is not retryable, one fix serves every job that meets it.
	Shared bool `json:"shared,omitempty"`
	// Err is for errors.Is and errors.As, and is not stored.
	Err error `json:"-"`
}

// New returns a failure that is not retryable. It has at most one hint.
func New(cause message.Message, hint ...message.Message) *Error {
	return Error{}.Saying(cause, hint...)
}

// Saying returns a failure that is classified as e is, with this cause and at most one hint.
func (e Error) Saying(cause message.Message, hint ...message.Message) *Error {
	e.Cause, e.Hint = cause, message.Clauses(hint...)
	return &e
}

// Message returns what Error says.
func (e *Error) Message() message.Message {
	if e.Hint.IsZero() {
		return e.Cause
	}
	return message.New("fault.withCure", "cause", e.Cause, "cure", e.Hint)
}

func (e *Error) Error() string { return e.Message().String() }

func (e *Error) Unwrap() error { return e.Err }

// Of returns the Error in err's chain. An unclassified error is permanent.
func Of(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Error{Err: err}.Saying(message.Of(err))
}

// RetryableStatus reports whether an HTTP status is worth another try.
func RetryableStatus(status int) bool {
	return status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
}

// Flatten returns err as one Error that can be stored: classified as Of finds it, with all of its words. It is nil for nil.
func Flatten(err error) *Error {
	if err == nil {
		return nil
	}
	flat := *Of(err)
	if words := message.Of(err); words != flat.Message() { // A wrapper has added some.
		flat.Cause, flat.Hint = words, message.Message{}
	}
	flat.Err = err
	return &flat
}

// AsError returns e as an error, which is nil if e is.
func (e *Error) AsError() error {
	if e == nil {
		return nil
	}
	return e
}
