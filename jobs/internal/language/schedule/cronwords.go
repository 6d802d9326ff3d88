package schedule

import (
	"fmt"
	"time"
)

// maxListed is the most times or days that are spelled out one by one.
const maxListed = 6

// words says the expression in English, or quotes it if that would be no clearer.
func (c *cron) words() string {
	times, listed := c.timeWords()
	days, ok := c.dayWords()
	switch {
	case times == "" || !ok:
		return fmt.Sprintf("cron %q", c.text)
	case days != "":
		return times + ", " + days
	case listed:
		return times + " every day"
	}
	return times
}

// timeWords says the times of day, and whether it listed them one by one.
func (c *cron) timeWords() (text string, listed bool) {
	minutes, hours := c.minutes.members(), c.hours.members()
	var times []millis
	for _, h := range hours {
		for _, m := range minutes {
			times = append(times, millis(h)*hour+millis(m)*minute)
		}
	}
	step, even := evenStep(times)
	switch {
	case len(times) <= 4 || !even && len(times) <= maxListed:
		return "at " + listWords(mapped(times, clock)), true
	case even && step*millis(len(times)) == day && times[0] == 0:
		return everyWords(step), false
	case c.hours == allHours && len(minutes) <= maxListed:
		return "every hour at " + listWords(mapped(minutes, func(m int) string { return fmt.Sprintf(":%02d", m) })), false
	case even:
		return everyWords(step) + " from " + clock(times[0]) + " to " + clock(times[len(times)-1]), false
	}
	return c.stretchWords(), false
}

// stretchWords says times that are even within each of a few stretches of
// hours, as "*/15 9-11,14-16" is. It returns "" for any others.
func (c *cron) stretchWords() string {
	minutes := c.minutes.members()
	step := 60 / len(minutes)
	for i, m := range minutes {
		if m != minutes[0]+i*step || step*len(minutes) != 60 {
			return ""
		}
	}
	var parts []string
	for hours := c.hours; hours != 0; {
		first := hours.lowest()
		last := first + (^(hours >> first)).lowest() - 1
		from := clock(millis(first)*hour + millis(minutes[0])*minute)
		to := clock(millis(last)*hour + millis(minutes[len(minutes)-1])*minute)
		if from == to {
			parts = append(parts, "at "+from)
		} else {
			parts = append(parts, "from "+from+" to "+to)
		}
		hours &^= 1<<(last+1) - 1
	}
	if len(parts) > 3 {
		return ""
	}
	return everyWords(millis(step)*minute) + " " + listWords(parts)
}

// evenStep returns the gap between times, if there is one and it is the same throughout.
func evenStep(times []millis) (millis, bool) {
	if len(times) < 2 {
		return 0, false
	}
	step := times[1] - times[0]
	for i, t := range times {
		if t != times[0]+millis(i)*step {
			return 0, false
		}
	}
	return step, true
}

// dayWords says the days, "" being every day. It fails if they are too many to list.
func (c *cron) dayWords() (string, bool) {
	months := listWords(runs(c.months, func(m int) string { return time.Month(m).String() }))
	in, of := " in "+months, " of "+months
	if c.months == allMonths {
		in, of = "", " of the month"
	}
	dates, weekdays := c.dateParts(), c.weekdayPhrase()
	if len(c.nthDays) > 0 {
		weekdays += of
	} else {
		weekdays += in
	}
	anyDate, anyWeekday := c.days == allDays, c.weekdays == allWeekdays
	onDates := "on the " + listWords(dates) + of
	switch {
	case anyDate && anyWeekday, c.eitherDay && (anyDate || anyWeekday):
		if c.months == allMonths {
			return "", true
		}
		return "every day" + in, true
	case anyDate:
		return weekdays, true
	case len(dates) > maxListed:
		return "", false
	case anyWeekday:
		return onDates, true
	case c.eitherDay:
		return onDates + ", and also " + weekdays, true
	}
	return "", false
}

func (c *cron) dateParts() []string {
	parts := runs(c.days, ordinal)
	for _, last := range c.lastDays {
		if last.N == 0 {
			parts = append(parts, "last day")
		} else {
			parts = append(parts, ordinal(last.N+1)+" last day")
		}
	}
	return parts
}

func (c *cron) weekdayPhrase() string {
	var parts []string
	switch c.weekdays.size() {
	case 0:
	case 1, 2:
		parts = append(parts, "every "+weekdayWords(c.weekdays))
	default:
		parts = append(parts, weekdayWords(c.weekdays))
	}
	for _, nth := range c.nthDays {
		which := "last"
		if nth.N > 0 {
			which = ordinal(nth.N)
		}
		parts = append(parts, "on the "+which+" "+time.Weekday(nth.Weekday).String())
	}
	return listWords(parts)
}

func mapped[T any](values []T, name func(T) string) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = name(value)
	}
	return names
}
