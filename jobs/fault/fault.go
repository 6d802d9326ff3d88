// Package fault describes a failure of something outside Vigil: what it was,
// how to cure it, and whether trying again can help.
package fault

import (
	"errors"
	"net/http"
	"strconv"
	"time"
)

// Error is a classified failure. Cause holds nothing that varies between
// attempts, since failures with the same Cause share one notice.
type Error struct {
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
	return &Error{Cause: err.Error(), Err: err}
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
