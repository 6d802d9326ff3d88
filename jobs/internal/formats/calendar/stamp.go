package calendar

import (
	"fmt"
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
}

// parseStamp reads a time in zone, unless it is in UTC. A date is always local.
func parseStamp(text string, zone, local zone) (stamp, error) {
	digits, isUTC := strings.CutSuffix(strings.TrimSpace(text), "Z")
	s, layout := stamp{zone: zone}, timeLayout
	if len(digits) == len(dateLayout) {
		s, layout = stamp{zone: local, isDate: true}, dateLayout
	} else if isUTC {
		s.zone = fixedZone(0)
	}
	var err error
	if s.wall, err = time.Parse(layout, digits); err != nil {
		return stamp{}, fmt.Errorf("%.40q is not a date like 20270105 or a time like 20270105T150000", text)
	}
	return s, nil
}

func (s stamp) instant() time.Time { return s.zone.instant(s.wall) }

func (s stamp) day() time.Time { return s.wall.Truncate(day) }

func (s stamp) key() string {
	if s.isDate {
		return s.wall.Format(dateLayout)
	}
	return s.instant().Format(timeLayout) + "Z"
}

func (s stamp) defaultLength() length {
	if s.isDate {
		return length{days: 1}
	}
	return length{}
}

func (s stamp) lengthTo(end stamp) length {
	if s.isDate {
		return length{days: max(int(end.wall.Sub(s.wall)/day), 1)}
	}
	return length{exact: max(end.instant().Sub(s.instant()), 0)}
}

// length keeps days apart, since a clock change makes one 23 or 25 hours long.
type length struct {
	days  int
	exact time.Duration
}

var durationSyntax = regexp.MustCompile(`^([+-]?)P(?:(\d{1,4})W)?(?:(\d{1,5})D)?(?:T(?:(\d{1,6})H)?(?:(\d{1,7})M)?(?:(\d{1,9})S)?)?$`)

// parseLength reads a DURATION. A negative one has no length.
func parseLength(text string) (length, error) {
	m := durationSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return length{}, fmt.Errorf("%.40q is not a duration like PT1H30M or P2D", text)
	}
	if m[1] == "-" {
		return length{}, nil
	}
	part := func(i int) int {
		n, _ := strconv.Atoi(m[i]) // A part that is absent is zero.
		return n
	}
	return length{days: 7*part(2) + part(3), exact: time.Duration(3600*part(4)+60*part(5)+part(6)) * time.Second}, nil
}

type period struct {
	start  stamp
	length length
}

// parsePeriod reads "start", "start/end" or "start/duration".
func parsePeriod(text string, usual length, zone, local zone) (period, error) {
	first, second, hasEnd := strings.Cut(text, "/")
	start, err := parseStamp(first, zone, local)
	if err != nil || !hasEnd {
		return period{start, usual}, err
	}
	if end, err := parseStamp(second, zone, local); err == nil {
		return period{start, start.lengthTo(end)}, nil
	}
	given, err := parseLength(second)
	return period{start, given}, err
}

func (p period) end() time.Time {
	return p.start.zone.instant(p.start.wall.AddDate(0, 0, p.length.days)).Add(p.length.exact)
}
