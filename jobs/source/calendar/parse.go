package calendar

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	ical "github.com/arran4/golang-ical"

	"github.com/vigil/vigil/jobs/message"
)

const maxParameters = 100

// document is the parts of a file that are used. Several calendars in one file are read as one.
type document struct {
	events []*component
	zones  []*component
	// usualZone is X-WR-TIMEZONE, by which Google and Apple name the calendar's own zone.
	usualZone string
}

// component is a VEVENT, a VTIMEZONE, or one of a VTIMEZONE's observances.
type component struct {
	properties  []property
	observances []*component
}

type property struct {
	name, value   string
	zoneID        string
	valueIsDate   bool
	thisAndFuture bool
}

// value returns the first property with this name, or "".
func (c *component) value(name string) string {
	for _, p := range c.properties {
		if p.name == name {
			return p.value
		}
	}
	return ""
}

// parse takes lines and properties from the library, but nests them itself,
// because the library gives up on the whole file at one bad line.
func parse(ctx context.Context, ics []byte) (*document, error) {
	const begin = "BEGIN:VCALENDAR"
	ics = bytes.TrimSpace(bytes.TrimPrefix(ics, []byte("\uFEFF")))
	if !bytes.EqualFold(ics[:min(len(ics), len(begin))], []byte(begin)) {
		return nil, message.Error("icalendar.notCalendar")
	}
	if !bytes.Contains(ics, []byte("\n")) {
		ics = bytes.ReplaceAll(ics, []byte("\r"), []byte("\n"))
	}
	var p parser
	lines := ical.NewCalendarStream(bytes.NewReader(ics))
	for ctx.Err() == nil {
		line, _, err := lines.ReadLine()
		if line != nil {
			p.read(string(*line))
		}
		if err != nil { // Reading from memory fails only at the end.
			break
		}
	}
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case !p.complete:
		return nil, message.Error("icalendar.cutShort")
	}
	return &p.document, nil
}

type parser struct {
	document
	// current takes the properties that are read. It is nil in what is not used, such as an alarm.
	current *component
	// outer is the event or zone that is open, to which the end of a nested component returns.
	outer    *component
	complete bool
}

// read keeps only the properties that are used. The others make up most of a
// calendar, and hold most of the mistakes that exporters make.
func (p *parser) read(line string) {
	if name, rest, found := strings.Cut(line, "："); found && !strings.Contains(name, ":") { // A Chinese keyboard types this colon.
		line = name + ":" + rest
	}
	nameEnd := max(strings.IndexAny(line, ":;"), 0)
	name, rest := strings.ToUpper(line[:nameEnd]), line[nameEnd:]
	switch name {
	case "BEGIN":
		p.begin(strings.ToUpper(strings.TrimSpace(rest[1:])))
	case "END":
		p.end(strings.ToUpper(strings.TrimSpace(rest[1:])))
	case "X-WR-TIMEZONE":
		p.usualZone = parseProperty(name, rest).value
	case "UID", "SUMMARY", "LOCATION", "STATUS", "SEQUENCE", "DTSTAMP", "LAST-MODIFIED", outlookAllDay,
		"DTSTART", "DTEND", "DURATION", "RRULE", "EXRULE", "RDATE", "EXDATE", "RECURRENCE-ID",
		"TZID", "TZOFFSETFROM", "TZOFFSETTO":
		if p.current != nil {
			p.current.properties = append(p.current.properties, parseProperty(name, rest))
		}
	}
}

// begin also ends an event or a zone whose END is missing.
func (p *parser) begin(kind string) {
	p.current = nil
	switch kind {
	case "VCALENDAR":
		p.outer, p.complete = nil, false
	case "VEVENT":
		p.current = &component{}
		p.outer, p.complete = p.current, false
		p.events = append(p.events, p.current)
	case "VTIMEZONE":
		p.current = &component{}
		p.outer = p.current
		p.zones = append(p.zones, p.current)
	case "STANDARD", "DAYLIGHT":
		if p.outer != nil {
			p.current = &component{}
			p.outer.observances = append(p.outer.observances, p.current)
		}
	}
}

func (p *parser) end(kind string) {
	switch kind {
	case "VCALENDAR":
		p.outer, p.complete = nil, true
	case "VEVENT", "VTIMEZONE":
		p.outer = nil
	}
	p.current = p.outer
}

// unquotedZone matches a TZID that holds a colon or a semicolon and lacks the
// quotes that this needs, as in Outlook's "TZID=(UTC+08:00) Taipei:20270105T150000".
var unquotedZone = regexp.MustCompile(`^(.*;TZID=)([^"=:;]*[:;][^"=]*)(:\d{8}[^:]*)$`)

// parseProperty reads what follows a name. Parameters that cannot be read are
// dropped, unless they name a zone: then the value is left whole, and so unreadable.
func parseProperty(name, rest string) property {
	rest = strings.ToValidUTF8(rest, "\uFFFD")
	if strings.Count(rest, ":")+strings.Count(rest, ";") > 2 {
		rest = unquotedZone.ReplaceAllString(rest, `$1"$2"$3`)
	}
	p := property{name: name}
	var parsed *ical.BaseProperty
	if strings.Count(rest, ";")-strings.Count(rest, `\;`) <= maxParameters {
		parsed, _ = ical.ParseProperty(ical.ContentLine(name + rest))
	}
	if parsed == nil {
		parameters, value, _ := strings.Cut(rest, ":")
		if value == "" || strings.Contains(parameters, "TZID") {
			value = rest
		}
		p.value = strings.TrimSpace(value)
		return p
	}
	p.value = strings.TrimSpace(parsed.Value)
	for parameter, values := range parsed.ICalParameters {
		value := strings.TrimSpace(strings.Join(values, ","))
		switch strings.ToUpper(parameter) {
		case "TZID":
			p.zoneID = value
		case "VALUE":
			p.valueIsDate = strings.EqualFold(value, "DATE")
		case "RANGE":
			p.thisAndFuture = strings.EqualFold(value, "THISANDFUTURE")
		}
	}
	return p
}
