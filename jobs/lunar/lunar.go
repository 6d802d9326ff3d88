// Package lunar gives the months of the Chinese calendar.
//
// A date here is a midnight in UTC, which stands for that day wherever the reader is.
package lunar

import (
	"sync"
	"time"

	lunarlib "github.com/6tail/lunar-go/calendar"
)

// The years that are known.
const (
	FirstYear = 1600
	LastYear  = 2999
)

const (
	day = 24 * time.Hour
	// unixEpoch is the Julian day number of 1 January 1970.
	unixEpoch = 2440588
)

// Month is one lunar month.
type Month struct {
	// Year is the Gregorian year in which the month's lunar year begins.
	Year int
	// Number is from 1 to 12. A leap month has that of the month before it.
	Number int
	Leap   bool
	// Start is the date of its first day.
	Start time.Time
	// Days is 29 or 30.
	Days int
}

// Date returns the date of a day, counted from 1. One that the month lacks lies outside it.
func (m Month) Date(dayOfMonth int) time.Time { return m.Start.AddDate(0, 0, dayOfMonth-1) }

// Day returns which day of the month a date is, counted from 1.
func (m Month) Day(date time.Time) int { return int(date.Sub(m.Start)/day) + 1 }

// Calendar remembers the years that it has worked out, as each takes about a
// millisecond. The zero Calendar is ready, and is safe for concurrent use.
type Calendar struct {
	mu    sync.Mutex
	years map[int][]Month
}

// Year returns a year's 12 or 13 months, or nil if it is not known. The caller must not change them.
func (c *Calendar) Year(year int) []Month {
	if year < FirstYear || year > LastYear {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.years == nil {
		c.years = map[int][]Month{}
	}
	if c.years[year] == nil {
		c.years[year] = monthsOf(year)
	}
	return c.years[year]
}

// MonthOf returns the month that holds a date, or false if its year is not known.
func (c *Calendar) MonthOf(date time.Time) (Month, bool) {
	for year := date.Year(); year >= date.Year()-1; year-- {
		for _, m := range c.Year(year) {
			if !date.Before(m.Start) && m.Day(date) <= m.Days {
				return m, true
			}
		}
	}
	return Month{}, false
}

func monthsOf(year int) []Month {
	var months []Month
	for e := lunarlib.NewLunarYear(year).GetMonthsInYear().Front(); e != nil; e = e.Next() {
		m := e.Value.(*lunarlib.LunarMonth)
		start := time.Date(1970, time.January, 1+int(m.GetFirstJulianDay())-unixEpoch, 0, 0, 0, 0, time.UTC)
		months = append(months, Month{Year: year, Number: max(m.GetMonth(), -m.GetMonth()), Leap: m.IsLeap(), Start: start, Days: m.GetDayCount()})
	}
	return months
}
