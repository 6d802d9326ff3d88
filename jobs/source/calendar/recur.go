package calendar

import (
	"time"

	"github.com/teambition/rrule-go"

	"github.com/vigil/vigil/jobs/lunar"
	"github.com/vigil/vigil/jobs/message"
)

const (
	// Each event has ownSteps to follow its rules, and then draws on maxSteps, which all share.
	ownSteps = 2_000
	maxSteps = 2_000_000
	// maxOverruns is how many rules may run out of steps before the calendar is refused.
	maxOverruns = 100
	// daysPerStep is about how many days rrule-go rules out in the time that it takes to yield one.
	daysPerStep = 16
)

var errTooCostly = message.Error("icalendar.tooCostly")

// budget bounds the work on a calendar's rules, so that a costly one leaves enough for the others.
type budget struct {
	own, shared int
	overruns    int
	stopped     func() error
	// moon keeps the lunar years that have been worked out, so that each is paid for once.
	moon lunar.Calendar
}

// renew starts on another event.
func (b *budget) renew() { b.own = ownSteps }

func (b *budget) spend(steps int) error {
	fromOwn := min(steps, b.own)
	b.own -= fromOwn
	b.shared -= steps - fromOwn
	if steps > fromOwn && b.shared < 0 {
		b.overruns++
		return errTooCostly
	}
	return b.stopped()
}

// check returns the error that ends the whole reading, if there is one.
func (b *budget) check() error {
	if b.overruns > maxOverruns {
		return errTooCostly
	}
	return b.stopped()
}

// mayReach reports whether the rule's bounds allow a start between two wall times.
func (r rule) mayReach(start stamp, first, last time.Time) bool {
	return !last.Before(start.wall) && (r.until == nil || !r.until.wall.Add(day).Before(first))
}

// walk yields the starts after its first that a rule gives between two wall times, until yield returns false.
func (r rule) walk(start stamp, first, last time.Time, work *budget, yield func(stamp) bool) error {
	if r.until != nil {
		if _, end := start.zone.wallsNear(r.until.instant()); end.Before(last) {
			last = end
		}
	}
	if last.Before(first) || last.Before(start.wall) {
		return nil
	}
	if err := work.check(); err != nil {
		return err
	}
	next, err := r.candidates(start.wall, first, last, work)
	if err != nil {
		return err
	}
	// DTSTART is the first occurrence, whether or not it fits the rule. It is an exception only if it fits.
	counted, after := 1, start.wall
	if r.isException {
		counted, after = 0, start.wall.Add(-time.Second)
	}
	for r.count <= 0 || counted < r.count {
		wall, err := next()
		if err != nil || wall.After(last) {
			return err
		}
		if !wall.After(after) || !r.allows(wall) {
			continue
		}
		counted++
		s := start.at(wall)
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
func (r rule) candidates(start, first, last time.Time, work *budget) (func() (time.Time, error), error) {
	if r.chinese != nil {
		return r.chineseCandidates(start, first, last, work)
	}
	start = r.skipTo(start, first)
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
