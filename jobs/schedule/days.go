package schedule

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"
)

// Date is a day of the Gregorian calendar, in no zone.
type Date struct {
	Year  int
	Month time.Month
	Day   int
}

// DateOf returns the date of t in its own zone.
func DateOf(t time.Time) Date {
	year, month, dayOfMonth := t.Date()
	return Date{year, month, dayOfMonth}
}

func (d Date) String() string { return fmt.Sprintf("%04d-%02d-%02d", d.Year, d.Month, d.Day) }

// midnight returns the wall time at which the date begins.
func (d Date) midnight() millis {
	return instant(time.Date(d.Year, d.Month, d.Day, 0, 0, 0, 0, time.UTC))
}

// Days is a table of days, such as those on which an exchange trades.
type Days struct {
	Name string
	// Weekdays are the usual days. Nil means Monday to Friday, and an empty list means none.
	Weekdays []time.Weekday
	// Closed and Open are the exceptions: holidays, and make-up workdays.
	Closed, Open []Date
}

// LastYear returns the last year that the table names, or 0 if it names no date.
// After that year only Weekdays count.
func (d Days) LastYear() int {
	last := 0
	for _, date := range slices.Concat(d.Closed, d.Open) {
		last = max(last, date.Year)
	}
	return last
}

// Check returns an error if a date does not exist, or is both closed and open. New calls it too.
func (d Days) Check() error {
	_, err := d.in(time.UTC)
	return err
}

// dayTable is Days in a zone. It is a gate that is open for whole days.
type dayTable struct {
	zone     *time.Location
	weekdays set
	// exceptions says whether a listed date is open, by its midnight as a wall time. dates holds its keys, in order.
	exceptions map[millis]bool
	dates      []millis
}

func (d Days) in(zone *time.Location) (*dayTable, error) {
	const mondayToFriday set = 0b0111110
	table := &dayTable{zone: zone, weekdays: weekdaySet(d.Weekdays), exceptions: map[millis]bool{}}
	if d.Weekdays == nil {
		table.weekdays = mondayToFriday
	}
	for i, date := range slices.Concat(d.Closed, d.Open) {
		open, midnight := i >= len(d.Closed), date.midnight()
		if DateOf(midnight.in(time.UTC)) != date {
			return nil, fmt.Errorf("the days %q list %s, which is no date: correct it", d.Name, date)
		}
		if was, listed := table.exceptions[midnight]; listed && was != open {
			return nil, fmt.Errorf("the days %q list %s as both closed and open: remove it from one", d.Name, date)
		}
		table.exceptions[midnight] = open
	}
	table.dates = slices.Sorted(maps.Keys(table.exceptions))
	return table, nil
}

func (d *dayTable) wall(t millis) millis { return t + periodAt(t, d.zone).offset }

// isUsual reports whether a wall time is on one of the table's weekdays.
func (d *dayTable) isUsual(wall millis) bool { return d.weekdays.has(int(wall.in(time.UTC).Weekday())) }

// isOpen takes a midnight as a wall time.
func (d *dayTable) isOpen(midnight millis) bool {
	if open, listed := d.exceptions[midnight]; listed {
		return open
	}
	return d.isUsual(midnight)
}

func (d *dayTable) opening(t millis) millis { return d.seek(t, true) }
func (d *dayTable) closing(t millis) millis { return d.seek(t, false) }

// seek returns the first instant from t on that is on an open day, or is not.
func (d *dayTable) seek(t millis, open bool) millis {
	for t < never {
		p := periodAt(t, d.zone)
		midnight := (t + p.offset).floor(day)
		if d.isOpen(midnight) == open {
			return t
		}
		next := midnight + day
		if open && d.weekdays == 0 || !open && d.weekdays == allWeekdays { // Only a listed date can differ.
			i, _ := slices.BinarySearch(d.dates, next)
			if i == len(d.dates) {
				break
			}
			next = d.dates[i]
		}
		t = min(next-p.offset, p.end)
	}
	return never
}

// DaysKey identifies what the schedule's table of days holds, which Key leaves out. It is "" if there is none.
// When it changes, the stored cursor has to pass through AfterDaysEdit.
func (s *Schedule) DaysKey() string {
	if s.days == nil {
		return ""
	}
	sum := sha256.Sum256(fmt.Append(nil, s.days.weekdays, s.days.exceptions)) // A map is printed in the order of its keys.
	return fmt.Sprintf("%x", sum[:8])
}

// AfterDaysEdit returns the cursor from which to go on when the table of days was edited at now.
// The slots of past days that the edit opened are not owed, so none is missed. A slot of the last
// hour that can still run does so, and an interval keeps its rhythm.
func (s *Schedule) AfterDaysEdit(c Cursor, now time.Time) Cursor {
	due := s.Due(c, now)
	switch {
	case !due.Run.IsZero() && now.Sub(due.Run) <= time.Hour:
		if due.Missed > 0 {
			c.Last = due.LastMissed
		}
	case !due.Run.IsZero():
		c.Last = due.Run
	case due.Missed > 0:
		c.Last = due.LastMissed
	}
	return c
}

// intervalOnDays is an interval less its slots on closed days, through which it keeps its rhythm.
type intervalOnDays struct {
	base interval
	days *dayTable
}

func (r intervalOnDays) start(since millis) millis      { return r.kept(r.base.start(since)) }
func (r intervalOnDays) next(last, since millis) millis { return r.kept(r.base.next(last, since)) }

// kept returns the first of a slot and those after it that is on an open day, or never.
func (r intervalOnDays) kept(slot millis) millis {
	for limit := slot + horizon; slot < limit; {
		switch opening := r.days.opening(slot); {
		case opening == slot, opening == never:
			return opening
		case r.base.step%week == 0 && !r.days.isUsual(r.days.wall(slot)):
			// Whole weeks would stay on a weekday that is always closed, so the rhythm moves on by a day.
			slot = r.base.next(slot+day-r.base.step, slot)
		default:
			_, latest := r.base.tally(slot, opening-1)
			slot = r.base.next(latest, latest)
		}
	}
	return never
}

func (r intervalOnDays) tally(slot, until millis) (n int, latest millis) {
	for slot <= until {
		var more int
		more, latest = r.base.tally(slot, min(r.days.closing(slot)-1, until))
		n += more
		slot = r.next(latest, latest)
	}
	return n, latest
}
