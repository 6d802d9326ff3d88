package source

import (
	"cmp"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
)

// lookBack is the key of the kinds that read a stretch of the past.
type lookBack struct {
	Since manifest.Span `toml:"since" example:"\"24h\", \"today\", \"lastPost\"" doc:"How far to look back: a duration, today or lastPost."`
}

func (b lookBack) check(complain complaint) {
	if b.Since.Named == manifest.Tomorrow {
		complain("since", `since looks back: use a duration such as "24h", "today" or "lastPost"`)
	}
}

// start is where `since` begins; by default, at midnight.
func (b lookBack) start(r request) time.Time {
	switch {
	case b.Since.Named == manifest.LastPost:
		return r.LastPost
	case b.Since.Length > 0:
		return r.Now.Add(-b.Since.Length)
	default:
		return scope.Midnight(r.Now)
	}
}

// startOfDigest is start with a default of one day. It reaches further back if the look before did not come so far.
func (b lookBack) startOfDigest(r request) time.Time {
	b.Since = cmp.Or(b.Since, manifest.Span{Length: 24 * time.Hour})
	if unread := r.state.Memo.Unread; !unread.IsZero() {
		return earlier(b.start(r), unread)
	}
	return b.start(r)
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// dayStart is the start of the day so many days after now's. It counts from noon, which no clock change skips.
func dayStart(now time.Time, days int) time.Time {
	return scope.Midnight(time.Date(now.Year(), now.Month(), now.Day()+days, 12, 0, 0, 0, now.Location()))
}

// inZone gives t to the second, in now's zone. The zero time stays as it is.
func inZone(t, now time.Time) time.Time {
	if t.IsZero() {
		return t
	}
	return t.Truncate(time.Second).In(now.Location())
}
