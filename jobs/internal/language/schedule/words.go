package schedule

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// String says the schedule in plain English. It names the zone where that
// matters, unless it is the machine's or was left unset.
func (s *Schedule) String() string {
	var text string
	switch {
	case s.IsCron():
		text = s.cron.words()
	case s.IsOnce():
		text = "once, on " + dateWords(s.spec.At.In(s.zone))
	default:
		text = everyWords(length(s.spec.Every))
		if !s.spec.Anchor.IsZero() {
			text += " from " + dateWords(s.spec.Anchor.In(s.zone))
		}
	}
	var zone string
	if s.spec.Every == 0 || !s.spec.Anchor.IsZero() {
		zone = zoneWords(s.spec.Zone)
	}
	if !s.window.alwaysOpen() && !s.IsOnce() {
		if own := zoneWords(cmp.Or(s.spec.Window.Zone, s.spec.Zone)); own != zone {
			text, zone = text+zone, own
		}
		text += ", "
		if s.IsCron() {
			text += "only "
		}
		text += s.window.String()
	}
	text += zone
	if delay := s.spec.delay(); delay > 0 && !s.IsOnce() {
		text += ", delayed by " + lengthWords(delay)
	}
	return text
}

func zoneWords(zone *time.Location) string {
	if zone == nil || zone == time.Local || zone.String() == "" {
		return ""
	}
	return " (" + zone.String() + ")"
}

func dateWords(t time.Time) string {
	return t.Format("Monday 2 January 2006 at ") + strings.TrimSuffix(t.Format(time.TimeOnly), ":00")
}

// clock writes a time of day, with seconds only if it has any.
func clock(t millis) string {
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", t/hour, t%hour/minute, t%minute/second), ":00")
}

// lengthWords writes a length of time, as in "1 hour 30 minutes".
func lengthWords(d millis) string {
	units := []struct {
		name string
		size millis
	}{{"day", day}, {"hour", hour}, {"minute", minute}, {"second", second}, {"millisecond", 1}}
	var parts []string
	for _, unit := range units {
		if n := int(d / unit.size); n > 0 {
			parts = append(parts, counted(n, unit.name))
		}
		d %= unit.size
	}
	return strings.Join(parts, " ")
}

// everyWords writes an interval, as in "every hour" or "every 2 hours".
func everyWords(d millis) string {
	text := lengthWords(d)
	if d%week == 0 {
		text = counted(int(d/week), "week")
	}
	if unit, ok := strings.CutPrefix(text, "1 "); ok && !strings.Contains(unit, " ") {
		text = unit
	}
	return "every " + text
}

func counted(n int, unit string) string {
	if n != 1 {
		unit += "s"
	}
	return strconv.Itoa(n) + " " + unit
}

func ordinal(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n/10 != 1 {
		return strconv.Itoa(n) + [...]string{"st", "nd", "rd"}[last-1]
	}
	return strconv.Itoa(n) + "th"
}

func weekdayWords(days set) string {
	// People's weeks start on Monday, unless a run of days starts on Sunday.
	if days.has(0) && (days.has(6) || !days.has(1)) {
		days = days&^1 | 1<<7
	}
	return listWords(runs(days, func(d int) string { return time.Weekday(d % 7).String() }))
}

// runs names the members of s, three or more in a row as "first to last".
func runs(s set, name func(int) string) []string {
	var parts []string
	for s != 0 {
		first := s.lowest()
		last := first + (^(s >> first)).lowest() - 1
		if last-first < 2 {
			last = first
			parts = append(parts, name(first))
		} else {
			parts = append(parts, name(first)+" to "+name(last))
		}
		s &^= 1<<(last+1) - 1
	}
	return parts
}

// listWords joins parts as "a, b and c".
func listWords(parts []string) string {
	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return strings.Join(parts, "")
}
