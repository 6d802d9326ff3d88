package schedule

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// String is Words in English.
func (s *Schedule) String() string { return s.Words().String() }

// Words says the schedule plainly. It names the zone where that matters, unless
// it is the machine's or was left unset.
func (s *Schedule) Words() message.Message {
	words := s.slotWords()
	var zone string
	if s.spec.Every == 0 || !s.spec.Anchor.IsZero() || s.days != nil {
		zone = zoneName(s.spec.Zone)
	}
	if s.IsOnce() {
		return inZone(words, zone)
	}
	if s.days != nil {
		words = message.New("slots.onlyOn", "schedule", words, "name", s.spec.Days.Name)
	}
	if !s.window.alwaysOpen() {
		if own := zoneName(cmp.Or(s.spec.Window.Zone, s.spec.Zone)); own != zone {
			words = inZone(words, zone)
			zone = own
		}
		if s.IsCron() {
			words = message.New("slots.onlyWithin", "schedule", words, "window", s.window.words())
		} else {
			words = message.New("slots.within", "schedule", words, "window", s.window.words())
		}
	}
	words = inZone(words, zone)
	if delay := s.spec.delay(); delay > 0 {
		words = message.New("slots.delayed", "schedule", words, "length", lengthWords(delay))
	}
	if !s.spec.Until.IsZero() {
		words = message.New("slots.until", "schedule", words, "time", endWords(s.spec.Until.In(s.zone)))
	}
	return words
}

// slotWords says the slots as they are before a table of days, a window, a delay or an end applies.
func (s *Schedule) slotWords() message.Message {
	switch {
	case s.IsCron():
		return s.crons.words()
	case s.IsOnce():
		return message.New("slots.once", "time", momentWords(s.spec.At.In(s.zone)))
	case s.spec.Anchor.IsZero():
		return everyWords(length(s.spec.Every))
	}
	return message.New("slots.anchored", "every", everyWords(length(s.spec.Every)), "time", momentWords(s.spec.Anchor.In(s.zone)))
}

func (w Window) words() message.Message {
	hours := message.Quote(clock(length(w.Start)) + "-" + clock(length(w.End)))
	if days := w.weekdays(); days != allWeekdays {
		return message.New("slots.windowOn", "hours", hours, "days", weekdayWords(days))
	}
	return hours
}

// zoneName returns "" for a zone that need not be named.
func zoneName(zone *time.Location) string {
	if zone == nil || zone == time.Local {
		return ""
	}
	return zone.String()
}

func inZone(words message.Message, zone string) message.Message {
	if zone == "" {
		return words
	}
	return message.New("slots.inZone", "schedule", words, "zone", zone)
}

func dateWords(t time.Time) message.Message {
	return message.New("slots.date", "weekday", weekdayName(int(t.Weekday())), "day", t.Day(), "month", monthName(int(t.Month())), "year", t.Year())
}

func momentWords(t time.Time) message.Message {
	return message.New("slots.dateAndTime", "date", dateWords(t), "time", strings.TrimSuffix(t.Format(time.TimeOnly), ":00"))
}

// endWords says the last instant of a day as that day's date.
func endWords(t time.Time) message.Message {
	if t.Add(time.Millisecond).Day() != t.Day() {
		return dateWords(t)
	}
	return momentWords(t)
}

// clock writes a time of day, with seconds only if it has any.
func clock(t millis) string {
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", t/hour, t%hour/minute, t%minute/second), ":00")
}

// lengthWords says a length of time, as in "1 hour 30 minutes".
func lengthWords(d millis) message.Message {
	return message.Length(time.Duration(d) * time.Millisecond)
}

// everyWords says an interval, as in "every hour" or "every 2 hours".
func everyWords(d millis) message.Message {
	switch {
	case d == week:
		return message.New("slots.everyWeek")
	case d == day:
		return message.New("slots.everyDay")
	case d == hour:
		return message.New("slots.everyHour")
	case d == minute:
		return message.New("slots.everyMinute")
	case d == second:
		return message.New("slots.everySecond")
	case d%week == 0:
		return message.New("slots.every", "length", message.New("slots.weeks", "count", d/week))
	}
	return message.New("slots.every", "length", lengthWords(d))
}

func ordinal(n int) message.Message {
	teen := n/10 == 1
	switch {
	case n%10 == 1 && !teen:
		return message.New("slots.st", "n", n)
	case n%10 == 2 && !teen:
		return message.New("slots.nd", "n", n)
	case n%10 == 3 && !teen:
		return message.New("slots.rd", "n", n)
	}
	return message.New("slots.th", "n", n)
}

// weekdayName takes both 0 and 7 for Sunday.
func weekdayName(weekday int) message.Message {
	return []message.Message{
		message.New("slots.sunday"), message.New("slots.monday"), message.New("slots.tuesday"), message.New("slots.wednesday"),
		message.New("slots.thursday"), message.New("slots.friday"), message.New("slots.saturday"),
	}[weekday%7]
}

// monthName takes 1 for January.
func monthName(month int) message.Message {
	return []message.Message{
		message.New("slots.january"), message.New("slots.february"), message.New("slots.march"), message.New("slots.april"),
		message.New("slots.may"), message.New("slots.june"), message.New("slots.july"), message.New("slots.august"),
		message.New("slots.september"), message.New("slots.october"), message.New("slots.november"), message.New("slots.december"),
	}[month-1]
}

func weekdayWords(days set) message.Message {
	// People's weeks start on Monday, unless a run of days starts on Sunday.
	if days.has(0) && (days.has(6) || !days.has(1)) {
		days = days&^1 | 1<<7
	}
	return listWords(runs(days, weekdayName))
}

// runs names the members of s, three or more in a row as "first to last".
func runs(s set, name func(int) message.Message) []message.Message {
	var parts []message.Message
	for s != 0 {
		first := s.lowest()
		last := first + (^(s >> first)).lowest() - 1
		if last-first < 2 {
			last = first
			parts = append(parts, name(first))
		} else {
			parts = append(parts, message.New("slots.range", "first", name(first), "last", name(last)))
		}
		s &^= 1<<(last+1) - 1
	}
	return parts
}

// listWords joins parts as "a, b and c".
func listWords(parts []message.Message) message.Message {
	if last := len(parts) - 1; last > 0 {
		return message.New("slots.and", "rest", message.List(parts[:last]...), "last", parts[last])
	}
	return message.List(parts...)
}
