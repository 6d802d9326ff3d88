package schedule

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// Window is a part of each day, read off the wall clock: when clocks change it
// holds whichever of its times the clock shows, as often as it shows them.
type Window struct {
	// Start (inclusive) and End (exclusive) count from midnight. End may be
	// 24h, or before Start for a night. With equal ends it never opens.
	Start, End time.Duration
	// Days are those on which the window opens. None means all.
	Days []time.Weekday
	// Zone defaults to that of the Spec that holds the window, else to UTC.
	Zone *time.Location
}

// Contains reports whether t is inside the window.
func (w Window) Contains(t time.Time) bool {
	at := instant(t)
	return w.shows(at + periodAt(at, w.zone()).offset)
}

// NextClosing returns the first instant at or after t that is outside the
// window, or the zero time if it never closes.
func (w Window) NextClosing(t time.Time) time.Time {
	if !w.Contains(t) {
		return t
	}
	return w.closing(instant(t)).in(w.zone())
}

// String gives the hours and days, as in "09:00-17:00, Monday to Friday".
func (w Window) String() string { return w.words().String() }

func (w Window) check() error {
	switch {
	case w.Start < 0 || length(w.Start) >= day || w.End < 0 || length(w.End) > day:
		return errors.New("active hours are out of range: start by 23:59 and end by 24:00")
	case w.Start == w.End:
		return errors.New("active hours start and end at the same time: for the whole day write 00:00 and 24:00")
	case w.Start%time.Second != 0 || w.End%time.Second != 0:
		return errors.New("active hours have a fraction of a second: write whole seconds")
	}
	return nil
}

func (w Window) zone() *time.Location { return cmp.Or(w.Zone, time.UTC) }

func (w Window) weekdays() set {
	if len(w.Days) == 0 {
		return allWeekdays
	}
	return weekdaySet(w.Days)
}

func weekdaySet(weekdays []time.Weekday) set {
	var days set
	for d := time.Sunday; d <= time.Saturday; d++ {
		if slices.Contains(weekdays, d) {
			days |= 1 << d
		}
	}
	return days
}

// span is how long the window stays open by the wall clock.
func (w Window) span() millis {
	if w.End < w.Start {
		return length(w.End-w.Start) + day
	}
	return length(w.End - w.Start)
}

func (w Window) alwaysOpen() bool { return w.span() == day && w.weekdays() == allWeekdays }

// shows reports whether the window is open at a wall time.
func (w Window) shows(wall millis) bool {
	sinceStart := wall - length(w.Start)
	return sinceStart.past(day) < w.span() && w.weekdays().has(int(sinceStart.in(time.UTC).Weekday()))
}

func (w Window) opening(t millis) millis { return w.seek(t, true) }
func (w Window) closing(t millis) millis { return w.seek(t, false) }

// seek returns the first instant from t on at which the window is open, or is
// not. That can change only at its two ends and when the clocks do.
func (w Window) seek(t millis, open bool) millis {
	if w.alwaysOpen() {
		if open {
			return t
		}
		return never
	}
	// A clock change can swallow one opening of a weekly window.
	for limit := t + 3*week; t < limit; {
		p := periodAt(t, w.zone())
		wall := t + p.offset
		if w.shows(wall) == open {
			return t
		}
		toStart := day - (wall - length(w.Start)).past(day)
		toEnd := day - (wall - length(w.End)).past(day)
		t = min(t+toStart, t+toEnd, p.end)
	}
	return never
}
