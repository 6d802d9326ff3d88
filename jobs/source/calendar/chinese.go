package calendar

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/vigil/vigil/jobs/lunar"
)

// meanMonth is the mean length of a lunar month, in seconds.
const meanMonth = 29.530588 * 86400

// chineseRule is the parts of an RSCALE=CHINESE rule (RFC 7529) that rrule-go cannot read.
type chineseRule struct {
	months []monthName // BYMONTH
	// skip says what becomes of a leap month or a day that does not exist: BACKWARD, FORWARD, or else it is omitted.
	skip string
}

// monthName is a month such as 5, or 5L for the leap month that follows it.
type monthName struct {
	number int
	leap   bool
}

func nameOf(m lunar.Month) monthName { return monthName{m.Number, m.Leap} }

// takeChinese takes BYMONTH out of a rule's parts. It returns nil for a rule that is the same in any calendar.
func takeChinese(parts map[string]string) (*chineseRule, error) {
	if parts["FREQ"] != "YEARLY" && parts["FREQ"] != "MONTHLY" {
		if parts["BYMONTH"]+parts["BYMONTHDAY"]+parts["BYYEARDAY"] != "" {
			return nil, errUnfollowable
		}
		return nil, nil
	}
	c := &chineseRule{skip: parts["SKIP"]}
	for text := range strings.FieldsFuncSeq(parts["BYMONTH"], func(r rune) bool { return r == ',' }) {
		digits, leap := strings.CutSuffix(text, "L")
		number, err := strconv.Atoi(digits)
		if err != nil || number < 1 || number > 12 {
			return nil, errUnfollowable
		}
		c.months = append(c.months, monthName{number, leap})
	}
	delete(parts, "BYMONTH")
	return c, nil
}

// checkChinese refuses the parts that are not worked out for lunar months.
func checkChinese(o *rrule.ROption, hasMonths bool) error {
	withinMonth := o.Freq == rrule.MONTHLY || hasMonths
	switch {
	case o.Interval > maxInterval,
		len(o.Byweekno)+len(o.Byhour)+len(o.Byminute)+len(o.Bysecond) > 0,
		len(o.Byyearday) > 0 && (withinMonth || len(o.Bymonthday)+len(o.Byweekday) > 0),
		!withinMonth && slices.ContainsFunc(o.Byweekday, func(d rrule.Weekday) bool { return d.N() != 0 }),
		slices.ContainsFunc(o.Bymonthday, func(n int) bool { return n == 0 || n > 31 || n < -31 }):
		return errUnfollowable
	}
	return nil
}

// chineseCandidates is candidates for a rule that goes by lunar months. It works out a lunar year at a time.
func (r rule) chineseCandidates(start, first, last time.Time, work *budget) (func() (time.Time, error), error) {
	startDay := start.Truncate(day)
	origin, known := work.moon.MonthOf(startDay)
	if !known || last.Year() > lunar.LastYear {
		return nil, errUnfollowable
	}
	s := chineseSeries{chineseRule: *r.chinese, options: r.options, origin: origin, moon: &work.moon}
	if o := &s.options; len(o.Bymonthday)+len(o.Byyearday)+len(o.Byweekday) == 0 {
		o.Bymonthday = []int{origin.Day(startDay)}
		if o.Freq == rrule.YEARLY && len(s.months) == 0 {
			s.months = []monthName{nameOf(origin)}
		}
	}
	year := origin.Year
	if r.count <= 0 { // A COUNT has to be counted from the start.
		year = max(year, first.Year()-1)
	}
	var dates []time.Time
	var latest time.Time
	return func() (time.Time, error) {
		for len(dates) == 0 {
			if year > last.Year() {
				return last.Add(time.Second), nil
			}
			dates = s.datesIn(year)
			if err := work.spend(1 + len(dates)); err != nil {
				return time.Time{}, err
			}
			// SKIP may have moved a date onto one that the rule gives anyway.
			dates = slices.DeleteFunc(slices.Compact(dates), func(date time.Time) bool { return !date.After(latest) })
			year++
		}
		latest, dates = dates[0], dates[1:]
		return latest.Add(start.Sub(startDay)), nil
	}, nil
}

// chineseSeries is a rule, filled in from the month in which it starts.
type chineseSeries struct {
	chineseRule
	options rrule.ROption
	origin  lunar.Month
	moon    *lunar.Calendar
}

// datesIn returns, in order, the dates that the rule gives for a lunar year.
func (s chineseSeries) datesIn(year int) []time.Time {
	var dates []time.Time
	if s.options.Freq == rrule.MONTHLY {
		for _, m := range s.moon.Year(year) {
			elapsed := int(math.Round(float64(m.Start.Unix()-s.origin.Start.Unix()) / meanMonth))
			if elapsed >= 0 && elapsed%s.options.Interval == 0 && (len(s.months) == 0 || slices.Contains(s.months, nameOf(m))) {
				dates = append(dates, s.atPositions(s.datesOf(m))...)
			}
		}
		return dates
	}
	if (year-s.origin.Year)%s.options.Interval != 0 {
		return nil
	}
	for _, m := range s.monthsIn(year) {
		dates = append(dates, s.datesOf(m)...)
	}
	if len(s.options.Byyearday) > 0 {
		dates = pick(dates, s.options.Byyearday)
	}
	return s.atPositions(dates)
}

// monthsIn returns the months in which a yearly rule falls.
func (s chineseSeries) monthsIn(year int) []lunar.Month {
	all := s.moon.Year(year)
	if len(s.months) == 0 {
		return all
	}
	var months []lunar.Month
	for _, name := range s.months {
		exact := slices.IndexFunc(all, func(m lunar.Month) bool { return nameOf(m) == name })
		regular := all[slices.IndexFunc(all, func(m lunar.Month) bool { return m.Number == name.number })]
		switch {
		case exact >= 0:
			months = append(months, all[exact])
		case s.skip == "BACKWARD":
			months = append(months, regular)
		case s.skip == "FORWARD":
			if next, known := s.moon.MonthOf(regular.Date(regular.Days + 1)); known {
				months = append(months, next)
			}
		}
	}
	return months
}

// datesOf returns the days that BYMONTHDAY and BYDAY leave of a month.
func (s chineseSeries) datesOf(m lunar.Month) []time.Time {
	var days []int
	for _, n := range s.options.Bymonthday {
		if n < 0 {
			n += m.Days + 1
		}
		switch {
		case n >= 1 && n <= m.Days:
			days = append(days, n)
		case s.skip == "BACKWARD":
			days = append(days, min(max(n, 0), m.Days))
		case s.skip == "FORWARD":
			days = append(days, min(max(n, 1), m.Days+1))
		}
	}
	if len(s.options.Bymonthday) == 0 {
		for n := range m.Days {
			days = append(days, n+1)
		}
	}
	var dates []time.Time
	for _, n := range days {
		date := m.Date(n)
		fits := func(d rrule.Weekday) bool {
			fromMonday := (int(date.Weekday()) + 6) % 7
			return d.Day() == fromMonday && (d.N() == 0 || d.N() == (n+6)/7 || -d.N() == (m.Days-n)/7+1)
		}
		if len(s.options.Byweekday) == 0 || slices.ContainsFunc(s.options.Byweekday, fits) {
			dates = append(dates, date)
		}
	}
	return dates
}

// atPositions sorts the dates of one month or year, and applies BYSETPOS.
func (s chineseSeries) atPositions(dates []time.Time) []time.Time {
	slices.SortFunc(dates, time.Time.Compare)
	dates = slices.Compact(dates)
	if len(s.options.Bysetpos) > 0 {
		dates = pick(dates, s.options.Bysetpos)
		slices.SortFunc(dates, time.Time.Compare)
	}
	return dates
}

// pick returns the dates at these positions, which count from 1, or back from -1.
func pick(dates []time.Time, positions []int) []time.Time {
	var picked []time.Time
	for _, n := range positions {
		if n < 0 {
			n += len(dates) + 1
		}
		if n >= 1 && n <= len(dates) {
			picked = append(picked, dates[n-1])
		}
	}
	return picked
}
