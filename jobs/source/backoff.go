package source

import (
	"net/http"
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
func (a *Assessed) noteBackoff(now time.Time) {
	if a.state.Backoff.holdsAt(now) {
		return
	}
	a.state.Backoff = backoff{}
	if a.Err == nil || a.Request == nil {
		return
	}
	failure := fault.Of(a.Err)
	isProbeOfOutage := !a.needs.body && a.Look.Status >= http.StatusInternalServerError // It must see the recovery.
	if failure.RetryAfter <= 0 || isProbeOfOutage {
		return
	}
	cause := failure.Cause
	until := now.Add(a.Look.Elapsed.Truncate(time.Second) + failure.RetryAfter)
	a.state.Backoff = backoff{Until: until.UTC(), Status: a.Look.Status, URL: a.Look.URL, Cause: cause}
	a.fail(a.state.Backoff.fault(now))
}

// BacksOff reports whether the site has asked for a wait that still holds. Read then fails at once, and reaches nothing.
func (s *Source) BacksOff(state State, now time.Time) bool {
	return s.current(state).Backoff.holdsAt(now)
}
