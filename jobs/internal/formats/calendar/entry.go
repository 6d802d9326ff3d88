package calendar

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

const maxText = 500 // characters

// entry is one VEVENT: a single event, a series, or a change to one occurrence.
// Without a DTSTART it has no zone, and never occurs.
type entry struct {
	period
	uid, title, location string
	cancelled            bool

	rules    []string // RRULE
	extra    []period // RDATE
	except   []stamp  // EXDATE
	replaces *stamp   // RECURRENCE-ID
}

func readEntry(c *ical.ComponentBase, zones *zones) (entry, error) {
	e := entry{
		title:     readable.Cut(value(c, ical.ComponentPropertySummary), maxText),
		location:  readable.Cut(value(c, ical.ComponentPropertyLocation), maxText),
		cancelled: strings.EqualFold(value(c, ical.ComponentPropertyStatus), "CANCELLED"),
	}
	e.uid = readable.Cut(cmp.Or(value(c, ical.ComponentPropertyUniqueId), e.title), maxText)
	// The start comes first and the lists last, as each leans on what is before it.
	for _, name := range [...]ical.ComponentProperty{"DTSTART", "DURATION", "DTEND", "RECURRENCE-ID", "RRULE", "RDATE", "EXDATE"} {
		for _, p := range c.GetProperties(name) {
			if strings.TrimSpace(p.Value) == "" {
				continue
			}
			if err := e.set(p, zones); err != nil {
				return e, fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	return e, nil
}

func (e *entry) set(p *ical.IANAProperty, zones *zones) error {
	zone, err := zones.of(p, e.start.zone)
	if err != nil {
		return err
	}
	switch p.IANAToken {
	case "DTSTART":
		e.start, err = parseStamp(p.Value, zone, zones.local)
		e.length = e.start.defaultLength()
	case "DURATION":
		e.length, err = parseLength(p.Value)
	case "DTEND":
		var end stamp
		if end, err = parseStamp(p.Value, zone, zones.local); err == nil && e.start.zone != nil {
			e.length = e.start.lengthTo(end)
		}
	case "RECURRENCE-ID":
		e.replaces = new(stamp)
		*e.replaces, err = parseStamp(p.Value, zone, zones.local)
	case "RRULE":
		e.rules = append(e.rules, p.Value)
	default:
		return e.addDates(p, zone, zones.local)
	}
	return err
}

// addDates reads an RDATE or EXDATE: a list of dates, times or periods.
func (e *entry) addDates(p *ical.IANAProperty, zone, local zone) error {
	for text := range strings.SplitSeq(strings.Trim(p.Value, ", "), ",") {
		listed, err := parsePeriod(text, e.length, zone, local)
		if err != nil {
			return err
		}
		if p.IANAToken == "EXDATE" {
			e.except = append(e.except, listed.start)
			continue
		}
		if listed.start.isDate && !e.start.isDate && e.start.zone != nil {
			listed.start = stamp{wall: listed.start.wall.Add(e.start.wall.Sub(e.start.day())), zone: e.start.zone}
		}
		e.extra = append(e.extra, listed)
	}
	return nil
}

func value(c *ical.ComponentBase, name ical.ComponentProperty) string {
	if p := c.GetProperty(name); p != nil {
		return strings.TrimSpace(p.Value)
	}
	return ""
}

// exclusions holds the starts at which series do not occur. Exporters mix dates
// with times, so a date excludes any time on that day, and a time excludes an
// all-day occurrence on its day.
type exclusions map[exclusion]bool

type exclusion struct {
	uid   string
	scope scope
	at    time.Time // in UTC
}

type scope int

const (
	thatInstant scope = iota
	timedThatDay
	allDayThatDay
)

func (x exclusions) add(uid string, s stamp) {
	x[exclusion{uid, allDayThatDay, s.day()}] = true
	if s.isDate {
		x[exclusion{uid, timedThatDay, s.day()}] = true
	} else {
		x[exclusion{uid, thatInstant, s.instant()}] = true
	}
}

func (x exclusions) has(uid string, s stamp) bool {
	if s.isDate {
		return x[exclusion{uid, allDayThatDay, s.day()}]
	}
	return x[exclusion{uid, timedThatDay, s.day()}] || x[exclusion{uid, thatInstant, s.instant()}]
}
