package source

import (
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
)

func checkSince(spec manifest.Source, complain complaint) {
	if spec.Since.Named == manifest.Tomorrow {
		complain("since", `since looks back: use a duration such as "24h", "today" or "lastPost"`)
	}
}

// since is where the source's `since` begins; by default, at midnight.
func (r request) since() time.Time {
	switch {
	case r.spec.Since.Named == manifest.LastPost:
		return r.LastPost
	case r.spec.Since.Length > 0:
		return r.Now.Add(-r.spec.Since.Length)
	default:
		return scope.Midnight(r.Now)
	}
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
