package schedule

import (
	"math"
	"time"
	_ "time/tzdata" // zones must resolve on machines with no zone database
)

// millis is a time in Unix milliseconds, or a length of time. An instant plus
// its zone's offset is a "wall" time: what the clock shows, read as if in UTC.
type millis int64

const (
	second millis = 1000
	minute        = 60 * second
	hour          = 60 * minute
	day           = 24 * hour
	week          = 7 * day

	// never is later than any slot, with room left to add to it.
	never millis = math.MaxInt64 / 4
)

func instant(t time.Time) millis       { return millis(t.UnixMilli()) }
func length(d time.Duration) millis    { return millis(d.Milliseconds()) }
func ceilDiv(a, b millis) millis       { return (a + b - 1) / b }
func (t millis) past(u millis) millis  { return (t%u + u) % u }
func (t millis) floor(u millis) millis { return t - t.past(u) }

// in returns t as a time in zone, and never as the zero time.
func (t millis) in(zone *time.Location) time.Time {
	if t >= never {
		return time.Time{}
	}
	return time.UnixMilli(int64(t)).In(zone)
}

// period is a stretch [start, end) in which a zone's offset does not change.
type period struct{ start, end, offset millis }

func periodAt(t millis, zone *time.Location) period {
	local := time.UnixMilli(int64(t)).In(zone)
	_, offset := local.Zone()
	start, end := local.ZoneBounds()
	p := period{start: -never, end: never, offset: millis(offset) * second}
	if !start.IsZero() {
		p.start = instant(start)
	}
	if !end.IsZero() {
		p.end = instant(end)
	}
	// Where a zone goes by rule, ZoneBounds ends a leap year one day early.
	if p.end <= t {
		p.end = t.floor(day) + day
	}
	return p
}
