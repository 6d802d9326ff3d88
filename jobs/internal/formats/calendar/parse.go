package calendar

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	ical "github.com/arran4/golang-ical"
)

const maxParameters = 100

func parse(ctx context.Context, ics []byte) (*ical.Calendar, error) {
	const begin, end = "BEGIN:VCALENDAR", "END:VCALENDAR"
	ics = bytes.TrimSpace(bytes.TrimPrefix(ics, []byte("\uFEFF")))
	if !bytes.EqualFold(ics[:min(len(ics), len(begin))], []byte(begin)) {
		return nil, errors.New("this is not an iCalendar file: use the calendar's iCal (.ics) address, not its web page")
	}
	complete := false
	doc, err := ical.ParseCalendarWithOptions(bytes.NewReader(ics),
		ical.WithUnknownPropertyHandler(ical.AcceptUnknownPropertyHandler),
		ical.WithPropertyParser(func(line ical.ContentLine) (*ical.BaseProperty, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			p, err := parseLine(string(line))
			complete = complete || p != nil && p.IANAToken+":"+p.Value == end
			return p, err
		}))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("the calendar is malformed or cut short: %w", err)
	case !complete:
		return nil, errors.New("the calendar is cut short: it has no " + end)
	}
	return doc, nil
}

// parseLine reads only the properties that are used. The others make up most of
// a calendar, and hold most of the mistakes that exporters make.
func parseLine(line string) (*ical.BaseProperty, error) {
	nameEnd := max(strings.IndexAny(line, ":;"), 0)
	name, rest := strings.ToUpper(line[:nameEnd]), line[nameEnd:]
	switch name {
	case "BEGIN", "END":
		return &ical.BaseProperty{IANAToken: name, Value: strings.ToUpper(strings.TrimSpace(rest[1:]))}, nil
	case "UID", "SUMMARY", "LOCATION", "STATUS", "DTSTART", "DTEND", "DURATION",
		"RRULE", "RDATE", "EXDATE", "RECURRENCE-ID", "TZID", "TZOFFSETFROM", "TZOFFSETTO":
		if strings.Count(rest, ";")-strings.Count(rest, `\;`) > maxParameters {
			return nil, fmt.Errorf("%s has more than %d parameters", name, maxParameters)
		}
		return ical.ParseProperty(ical.ContentLine(name + strings.ToValidUTF8(rest, "\uFFFD")))
	}
	return nil, ical.ErrPropertySkipped
}
