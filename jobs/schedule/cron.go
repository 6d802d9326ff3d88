package schedule

import (
	"iter"
	"math/bits"
	"slices"
	"time"

	cronlib "github.com/netresearch/go-cron"

	"github.com/vigil/vigil/jobs/lunar"
)

// set holds numbers from 0 to 63.
type set uint64

const (
	allMinutes  set = 1<<60 - 1
	allHours    set = 1<<24 - 1
	allDays     set = 1<<32 - 2
	allMonths   set = 1<<13 - 2
	allWeekdays set = 1<<7 - 1
)

// longLunarMonth is the most days that a lunar month has.
const longLunarMonth = 30

func (s set) has(n int) bool { return s>>n&1 == 1 }
func (s set) size() int      { return bits.OnesCount64(uint64(s)) }
func (s set) lowest() int    { return bits.TrailingZeros64(uint64(s)) }

func (s set) members() []int {
	var members []int
	for ; s != 0; s &= s - 1 {
		members = append(members, s.lowest())
	}
	return members
}

// cron is the series of a cron expression, by the rules of Vixie cron. It
// matches wall times, and maps them to instants one period at a time.
type cron struct {
	text string
	zone *time.Location
	// moon is nil unless the days and months are lunar.
	moon *lunar.Calendar

	minutes, hours, days, months, weekdays set
	lastDays                               []cronlib.DomConstraint
	nthDays                                []cronlib.DowConstraint

	// eitherDay says that neither day field starts with a star, so that
	// matching one of them is enough.
	eitherDay bool
	// fixedTime says that neither minute nor hour starts with a star. Such a
	// job makes up for a skipped time and sits out a repeated one.
	fixedTime bool
}

func (c *cron) first(from, to millis) millis {
	for from < to {
		p := periodAt(from, c.zone)
		wall := from + p.offset
		if c.fixedTime && from < p.start+day {
			// Go on from what the clock showed as it was changed.
			reached := p.start + periodAt(p.start-1, c.zone).offset
			if from == p.start || reached > wall {
				wall = reached
			}
		}
		for start, minutes := range c.matches(wall, min(p.end, to)+p.offset) {
			return max(start+millis(minutes.lowest())*minute-p.offset, p.start)
		}
		from = p.end
	}
	return never
}

func (c *cron) count(from, to millis) int {
	n := 0
	for slot := c.first(from, to); slot < to; {
		p := periodAt(slot, c.zone)
		n++
		for _, minutes := range c.matches(slot+1+p.offset, min(p.end, to)+p.offset) {
			n += minutes.size()
		}
		slot = c.first(p.end, to)
	}
	return n
}

// matches yields the start of each wall hour that has matches in [from, to),
// and the minutes that match.
func (c *cron) matches(from, to millis) iter.Seq2[millis, set] {
	return func(yield func(millis, set) bool) {
		for midnight := from.floor(day); midnight < to; midnight += day {
			if !c.firesOn(midnight.in(time.UTC)) {
				continue
			}
			for hours := c.hours; hours != 0; hours &= hours - 1 {
				start := midnight + millis(hours.lowest())*hour
				minutes := c.minutes & minutesBefore(to-start) &^ minutesBefore(from-start)
				if minutes != 0 && !yield(start, minutes) {
					return
				}
			}
		}
	}
}

// minutesBefore returns the minutes that begin less than d into an hour.
func minutesBefore(d millis) set {
	return 1<<ceilDiv(min(max(d, 0), hour), minute) - 1
}

func (c *cron) firesOn(date time.Time) bool {
	dayOfMonth, daysLeft, ok := c.placeInMonth(date)
	if !ok {
		return false
	}
	weekday := int(date.Weekday())
	byDay := c.days.has(dayOfMonth) || slices.ContainsFunc(c.lastDays, func(last cronlib.DomConstraint) bool {
		return last.N == daysLeft
	})
	// What is due on the 30th of a lunar month is kept on the 29th in a short one, as New Year's Eve is.
	byDay = byDay || c.moon != nil && daysLeft == 0 && c.days.has(longLunarMonth)
	byWeekday := c.weekdays.has(weekday) || slices.ContainsFunc(c.nthDays, func(nth cronlib.DowConstraint) bool {
		return nth.Weekday == weekday && (nth.N == (dayOfMonth+6)/7 || nth.N < 0 && daysLeft < 7)
	})
	if c.eitherDay {
		return byDay || byWeekday
	}
	return byDay && byWeekday
}

// placeInMonth returns which day of its month a date is, and how many follow. It reports
// false outside the cron's months. A leap month is among those only if all months are,
// so that a birthday comes once a year, and the 1st and the 15th come every month.
func (c *cron) placeInMonth(date time.Time) (dayOfMonth, daysLeft int, ok bool) {
	if c.moon != nil {
		m, known := c.moon.MonthOf(date)
		return m.Day(date), m.Days - m.Day(date), known && c.months.has(m.Number) && (!m.Leap || c.months == allMonths)
	}
	year, month, dayOfMonth := date.Date()
	if !c.months.has(int(month)) {
		return 0, 0, false
	}
	return dayOfMonth, time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() - dayOfMonth, true
}
