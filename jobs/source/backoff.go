package source

import (
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/web"
)

// backoff is a site's Retry-After. Until it has passed, each look fails as the refused one did, without asking.
type backoff struct {
	Until  time.Time       `json:"until"`
	Status int             `json:"status,omitempty"`
	URL    string          `json:"url,omitempty"`
	Cause  message.Message `json:"cause"`
}

// holdsAt is false for a wait longer than any that is granted, which means that the clock was set back.
func (b backoff) holdsAt(now time.Time) bool {
	return now.Before(b.Until) && b.Until.Sub(now) <= web.MaxRetryAfter+time.Hour
}

func (b backoff) fault(now time.Time) error {
	until := b.Until.In(now.Location()).Format(time.DateTime)
	return fault.Error{Retryable: true, RetryAfter: b.Until.Sub(now)}.Saying(b.Cause, message.New("reading.backoff", "until", until))
}

// noteBackoff starts the wait that a failed look was asked for, and forgets one that has passed.
func (r *Assessed) noteBackoff(now time.Time) {
	if r.state.Backoff.holdsAt(now) {
		return
	}
	r.state.Backoff = backoff{}
	if r.Err == nil || r.Spec.URL == "" {
		return
	}
	failure := fault.Of(r.Err)
	if failure.RetryAfter <= 0 {
		return
	}
	cause := failure.Cause
	until := now.Add(r.Look.Elapsed.Truncate(time.Second) + failure.RetryAfter)
	r.state.Backoff = backoff{Until: until.UTC(), Status: r.Look.Status, URL: r.Look.URL, Cause: cause}
	r.Err = r.state.Backoff.fault(now)
	r.Look.Error = r.Err.Error()
}
