package calendar

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	dateLayout = "20060102"
	timeLayout = "20060102T150405"
	day        = 24 * time.Hour
)

// stamp is a date or a time, as the calendar wrote it.
type stamp struct {
	wall   time.Time
	zone   zone
	isDate bool
	isUTC  bool
}

// yearOfNoYear is the year that Apple writes for a birthday that has none.
const yearOfNoYear = "1604"

// parseStamp reads a time in zone, unless it names UTC or an offset. A date is always
// local. It also takes the other forms of ISO 8601, which hand-made calendars have.
func parseStamp(text string, zone, local zone) (stamp, bool) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if monthAndDay, ok := strings.CutPrefix(text, "--"); ok {
		text = yearOfNoYear + monthAndDay
	}
	date, clock, _ := strings.Cut(strings.Replace(text, " ", "T", 1), "T")
	midnight, err := time.Parse(dateLayout, strings.ReplaceAll(strings.TrimSuffix(date, "Z"), "-", ""))
	if err != nil {
		return stamp{}, false
	}
	if clock == "" {
		return stamp{wall: midnight, zone: local, isDate: true}, true
	}
	m := clockSyntax.FindStringSubmatch(clock)
	if m == nil {
		return stamp{}, false
	}
	s := stamp{wall: midnight.Add(clockLength(m[1], m[2], m[3])), zone: zone, isUTC: m[4] == "Z"}
	if m[4] != "" {
		offset, _ := parseOffset(m[4]) // "Z" is no offset.
		s.zone = fixedZone(offset)
	}
	return s, true
}

var clockSyntax = regexp.MustCompile(`^([01]\d|2[0-4]):?([0-5]\d)(?::?([0-5]\d|60)(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?$`)

func clockLength(hours, minutes, seconds string) time.Duration {
	return time.Duration(3600*numberIn(hours)+60*numberIn(minutes)+numberIn(seconds)) * time.Second
}

// numberIn reads the digits that a pattern matched. None are zero.
func numberIn(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func (s stamp) instant() time.Time { return s.zone.instant(s.wall) }

func (s stamp) day() time.Time { return s.wall.Truncate(day) }

// at returns a stamp of the same kind and zone at another wall time.
func (s stamp) at(wall time.Time) stamp {
	s.wall = wall
	return s
}

// wallOf returns what the clock of s reads at other. A date takes the time of day of s.
func (s stamp) wallOf(other stamp, local zone) time.Time {
	switch {
	case s.isDate:
		return other.meantDay(local)
	case other.isDate:
		return other.wall.Add(s.wall.Sub(s.day()))
	}
	instant := other.instant()
	return instant.Add(s.zone(instant))
}

// named returns the occurrence that other names, in a series that starts at s.
func (s stamp) named(other stamp, local zone) stamp {
	if s.zone == nil {
		return other
	}
	return s.at(s.wallOf(other, local))
}

// meantDay is the day that s stands for in an all-day series. Exporters write the
// first or the last moment of their author's day in UTC, without saying in which
// zone that day was. It is the local zone if that fits, and else the nearest to UTC.
func (s stamp) meantDay(local zone) time.Time {
	if !s.isUTC {
		return s.day()
	}
	const zoneStep = 15 * time.Minute // Every zone is a multiple of this from UTC.
	edge := s.wall.Add(time.Minute).Truncate(zoneStep)
	midnight := edge.Add(local(edge))
	if !midnight.Equal(midnight.Truncate(day)) {
		midnight = edge.Add(-time.Second).Round(day)
	}
	if edge.After(s.wall) {
		return midnight.Add(-day)
	}
	return midnight
}

func (s stamp) defaultLength() length {
	if s.isDate {
		return length{days: 1}
	}
	return length{}
}

func (s stamp) lengthTo(end stamp) length {
	switch {
	case s.isDate:
		return length{days: cmp.Or(int(end.wall.Sub(s.wall)/day), 1)}
	case end.isDate && end.wall.Equal(s.day()): // It ends at some time that day.
		return length{}
	}
	return length{exact: end.instant().Sub(s.instant())}
}

// length keeps days apart, since a clock change makes one 23 or 25 hours long.
// It is negative for an event whose end is written before its start.
type length struct {
	days  int
	exact time.Duration
}

var durationSyntax = regexp.MustCompile(`^([+-]?)P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

// parseLength reads a DURATION.
func parseLength(text string) (length, bool) {
	m := durationSyntax.FindStringSubmatch(strings.ToUpper(strings.TrimSpace(text)))
	if m == nil {
		return length{}, false
	}
	l := length{days: 7*numberIn(m[2]) + numberIn(m[3]), exact: clockLength(m[4], m[5], m[6])}
	if m[1] == "-" {
		l = length{-l.days, -l.exact}
	}
	return l, true
}

type period struct {
	start  stamp
	length length
}

// parsePeriod reads "start", "start/end" or "start/duration".
func parsePeriod(text string, usual length, zone, local zone) (period, bool) {
	first, second, hasEnd := strings.Cut(text, "/")
	start, ok := parseStamp(first, zone, local)
	if !ok || !hasEnd {
		return period{start, usual}, ok
	}
	if end, ok := parseStamp(second, zone, local); ok {
		return period{start, start.lengthTo(end)}, true
	}
	given, ok := parseLength(second)
	return period{start, given}, ok
}

func (p period) end() time.Time {
	return p.start.zone.instant(p.start.wall.AddDate(0, 0, p.length.days)).Add(p.length.exact)
}

// forwards swaps the start and the end of a period that ends before it starts.
func (p period) forwards() period {
	if p.length.days >= 0 && p.length.exact >= 0 {
		return p
	}
	if p.start.isDate {
		days := p.length.days + int(p.length.exact/day)
		return period{p.start.at(p.start.wall.AddDate(0, 0, days)), length{days: max(-days, 1)}}
	}
	end := p.end()
	return period{p.start.at(end.Add(p.start.zone(end))), length{exact: p.start.instant().Sub(end)}}
}
