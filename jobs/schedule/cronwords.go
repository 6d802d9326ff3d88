package schedule

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/vigil/vigil/jobs/message"
)

// maxListed is the most times or days that are spelled out one by one.
const maxListed = 6

// words says a few times on the same days as one list, and any other expressions one by one.
func (cs crons) words() message.Message {
	if len(cs) == 1 {
		return cs[0].words()
	}
	days, alike := cs[0].dayWords()
	var times []millis
	for _, c := range cs {
		own, ok := c.dayWords()
		alike = alike && ok && own == days
		times = append(times, c.times()...)
	}
	slices.Sort(times)
	if times = slices.Compact(times); alike && len(times) <= maxListed {
		return timesOnDays(atWords(times), true, days)
	}
	return message.Clauses(mapped(cs, (*cron).words)...)
}

// words says the expression plainly, or quotes it if that would be no clearer.
func (c *cron) words() message.Message {
	times, listed := c.timeWords()
	days, ok := c.dayWords()
	switch {
	case !times.IsZero() && ok:
		return timesOnDays(times, listed, days)
	case c.moon != nil:
		return message.New("slots.lunarCron", "expression", strconv.Quote(c.text))
	}
	return message.New("slots.cron", "expression", strconv.Quote(c.text))
}

// timesOnDays joins what timeWords and dayWords say.
func timesOnDays(times message.Message, listed bool, days message.Message) message.Message {
	switch {
	case !days.IsZero():
		return message.New("slots.timesOnDays", "times", times, "days", days)
	case listed:
		return message.New("slots.timesDaily", "times", times)
	}
	return times
}

// times returns the times of day, in order.
func (c *cron) times() []millis {
	var times []millis
	for _, h := range c.hours.members() {
		for _, m := range c.minutes.members() {
			times = append(times, millis(h)*hour+millis(m)*minute)
		}
	}
	return times
}

func atWords(times []millis) message.Message {
	return message.New("slots.at", "times", listWords(mapped(times, clockWords)))
}

// timeWords says the times of day, and whether it listed them one by one.
func (c *cron) timeWords() (words message.Message, listed bool) {
	minutes, times := c.minutes.members(), c.times()
	step, even := evenStep(times)
	switch {
	case len(times) <= 4 || !even && len(times) <= maxListed:
		return atWords(times), true
	case even && step*millis(len(times)) == day && times[0] == 0:
		return everyWords(step), false
	case c.hours == allHours && len(minutes) <= maxListed:
		return message.New("slots.hourlyAt", "minutes", listWords(mapped(minutes, minuteWords))), false
	case even:
		stretch := message.New("slots.fromTo", "first", clock(times[0]), "last", clock(times[len(times)-1]))
		return message.New("slots.everyDuring", "every", everyWords(step), "stretches", stretch), false
	}
	return c.stretchWords(), false
}

// stretchWords says times that are even within each of a few stretches of
// hours, as "*/15 9-11,14-16" is. It says nothing of any others.
func (c *cron) stretchWords() message.Message {
	minutes := c.minutes.members()
	step := 60 / len(minutes)
	for i, m := range minutes {
		if m != minutes[0]+i*step || step*len(minutes) != 60 {
			return message.Message{}
		}
	}
	var parts []message.Message
	for hours := c.hours; hours != 0; {
		first := hours.lowest()
		last := first + (^(hours >> first)).lowest() - 1
		from := clock(millis(first)*hour + millis(minutes[0])*minute)
		to := clock(millis(last)*hour + millis(minutes[len(minutes)-1])*minute)
		if from == to {
			parts = append(parts, message.New("slots.at", "times", from))
		} else {
			parts = append(parts, message.New("slots.fromTo", "first", from, "last", to))
		}
		hours &^= 1<<(last+1) - 1
	}
	if len(parts) > 3 {
		return message.Message{}
	}
	return message.New("slots.everyDuring", "every", everyWords(millis(step)*minute), "stretches", listWords(parts))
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

// dayWords says the days, or nothing if they are all days. It fails if they are too many to list.
func (c *cron) dayWords() (message.Message, bool) {
	months := listWords(runs(c.months, monthName))
	if c.moon != nil {
		months = listWords(runs(c.months, lunarMonthName))
	}
	ofMonths := func(days message.Message) message.Message {
		switch {
		case c.moon != nil && c.months == allMonths:
			return message.New("slots.ofEachLunarMonth", "days", days)
		case c.moon != nil:
			return message.New("slots.ofLunarMonths", "days", days, "months", months)
		case c.months == allMonths:
			return message.New("slots.ofEachMonth", "days", days)
		}
		return message.New("slots.ofMonths", "days", days, "months", months)
	}
	weekdays := c.weekdayPhrase()
	if len(c.nthDays) > 0 {
		weekdays = ofMonths(weekdays)
	} else if c.months != allMonths {
		weekdays = message.New("slots.inMonths", "days", weekdays, "months", months)
	}
	dates := c.dateParts()
	onDates := ofMonths(message.New("slots.onDates", "dates", listWords(dates)))
	if c.moon != nil && c.days.has(longLunarMonth) && !c.days.has(longLunarMonth-1) {
		onDates = message.New("slots.orShortMonth", "dates", onDates)
	}
	anyDate, anyWeekday := c.days == allDays, c.weekdays == allWeekdays
	switch {
	case anyDate && anyWeekday, c.eitherDay && (anyDate || anyWeekday):
		if c.months == allMonths {
			return message.Message{}, true
		}
		return message.New("slots.everyDayIn", "months", months), true
	case anyDate:
		return weekdays, true
	case len(dates) > maxListed:
		return message.Message{}, false
	case anyWeekday:
		return onDates, true
	case c.eitherDay:
		return message.New("slots.andAlso", "dates", onDates, "weekdays", weekdays), true
	}
	return message.Message{}, false
}

func (c *cron) dateParts() []message.Message {
	parts := runs(c.days, func(n int) message.Message { return message.New("slots.dayOfMonth", "ordinal", ordinal(n)) })
	if c.moon != nil {
		parts = runs(c.days&^(1<<(longLunarMonth+1)), lunarDayName)
	}
	for _, last := range c.lastDays {
		if last.N == 0 {
			parts = append(parts, message.New("slots.lastDay"))
		} else {
			parts = append(parts, message.New("slots.nthLastDay", "ordinal", ordinal(last.N+1)))
		}
	}
	return parts
}

func (c *cron) weekdayPhrase() message.Message {
	var parts []message.Message
	switch c.weekdays.size() {
	case 0:
	case 1, 2:
		parts = append(parts, message.New("slots.everyWeekday", "days", weekdayWords(c.weekdays)))
	default:
		parts = append(parts, weekdayWords(c.weekdays))
	}
	for _, nth := range c.nthDays {
		if nth.N > 0 {
			parts = append(parts, message.New("slots.nthWeekday", "ordinal", ordinal(nth.N), "weekday", weekdayName(nth.Weekday)))
		} else {
			parts = append(parts, message.New("slots.lastWeekday", "weekday", weekdayName(nth.Weekday)))
		}
	}
	return listWords(parts)
}

func clockWords(t millis) message.Message { return message.Quote(clock(t)) }

func minuteWords(m int) message.Message {
	return message.New("slots.minutePast", "minute", fmt.Sprintf("%02d", m))
}

func mapped[T any](values []T, name func(T) message.Message) []message.Message {
	names := make([]message.Message, len(values))
	for i, value := range values {
		names[i] = name(value)
	}
	return names
}
