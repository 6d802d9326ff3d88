package calendar

import (
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/teambition/rrule-go"
)

const (
	maxSteps = 2_000_000
	// daysPerStep is about how many days rrule-go rules out in the time that it takes to yield one.
	daysPerStep = 16
)

var errTooCostly = errors.New("the calendar's rules take too long to follow: mend or remove this one")

// budget bounds the work on all of a calendar's rules together.
type budget struct {
	left    int
	stopped func() error
}

func (b *budget) spend(steps int) error {
	if b.left -= steps; b.left < 0 {
		return errTooCostly
	}
	return b.stopped()
}

// recur yields the starts that an RRULE gives between two wall times. It ends
// after yielding an error.
func recur(text string, start stamp, first, last time.Time, work *budget) iter.Seq2[stamp, error] {
	return func(yield func(stamp, error) bool) {
		r, err := parseRule(text, start)
		if err == nil {
			err = r.walk(start, first, last, work, func(s stamp) bool { return yield(s, nil) })
		}
		if err != nil {
			yield(stamp{}, fmt.Errorf("RRULE %.80q: %w", text, err))
		}
	}
}

func (r rule) walk(start stamp, first, last time.Time, work *budget, yield func(stamp) bool) error {
	if r.until != nil {
		if _, end := start.zone.wallsNear(r.until.instant()); end.Before(last) {
			last = end
		}
	}
	if last.Before(first) || last.Before(start.wall) {
		return nil
	}
	next, err := r.candidates(r.skipTo(start.wall, first), last, work)
	if err != nil {
		return err
	}
	// DTSTART is the first occurrence, whether or not it fits the rule.
	for counted := 1; r.count <= 0 || counted < r.count; {
		wall, err := next()
		if err != nil || wall.After(last) {
			return err
		}
		if !wall.After(start.wall) || !r.allows(wall) {
			continue
		}
		counted++
		s := stamp{wall: wall, zone: start.zone, isDate: start.isDate}
		if !wall.Before(first) && (r.until == nil || !s.instant().After(r.until.instant())) && !yield(s) {
			break
		}
	}
	return nil
}

// candidates returns a function that gives the rule's next wall time, charging
// for the search. When there is none, it gives one after last.
//
// rrule-go gives up on a rule that never matches only in the year 9999. The
// calendar repeats every 400 years, so the search is run as close to that as it can be.
func (r rule) candidates(start, last time.Time, work *budget) (func() (time.Time, error), error) {
	shift := max(rrule.MAXYEAR-1-last.Year(), 0) / 400 * 400
	o := r.options
	o.Dtstart, o.Until = start.AddDate(shift, 0, 0), time.Date(rrule.MAXYEAR+1, 1, 1, 0, 0, 0, 0, time.UTC)
	series, err := rrule.NewRRule(o)
	if err != nil {
		return nil, err
	}
	next, previous := series.Iterator(), o.Dtstart
	return func() (time.Time, error) {
		found, ok := next()
		wall := found.AddDate(-shift, 0, 0)
		if !ok {
			found, wall = o.Until, last.Add(time.Second)
		}
		days := int((found.Unix() - previous.Unix()) / 86400)
		previous = found
		return wall, work.spend(1 + days*(1+len(o.Bysetpos))/daysPerStep)
	}, nil
}
