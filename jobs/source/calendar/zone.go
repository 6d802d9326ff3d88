package calendar

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"
)

// zone gives the offset from UTC at an instant. It is not a time.Location, as
// those cannot be built from the rules in a VTIMEZONE.
type zone func(instant time.Time) time.Duration

func fixedZone(offset time.Duration) zone {
	return func(time.Time) time.Duration { return offset }
}

func locationZone(location *time.Location) zone {
	return func(instant time.Time) time.Duration {
		_, seconds := instant.In(location).Zone()
		return time.Duration(seconds) * time.Second
	}
}

// instant places a wall time. As RFC 5545 asks, one that a clock change skips or
// repeats is read with the offset from before the change.
func (z zone) instant(wall time.Time) time.Time {
	before := z(wall.Add(-day))
	if after := z(wall.Add(-before)); after != before && z(wall.Add(-after)) == after {
		return wall.Add(-after)
	}
	return wall.Add(-before)
}

// wallsNear bounds the wall times that could stand for an instant.
func (z zone) wallsNear(instant time.Time) (earliest, latest time.Time) {
	before, after := z(instant.Add(-day)), z(instant.Add(day))
	return instant.UTC().Add(min(before, after)), instant.UTC().Add(max(before, after))
}

// zones resolves a calendar's TZIDs, each once.
type zones struct {
	local zone
	// floating is the zone of the times that name none.
	floating zone
	resolved map[string]resolution
	defined  map[string]*component // by TZID, in lower case
	horizon  time.Time             // how far a VTIMEZONE's rules are followed
	work     *budget
}

// resolution is a zone, which is a guess unless it is sure.
type resolution struct {
	zone zone
	sure bool
}

func newZones(doc *document, local *time.Location, to time.Time, work *budget) *zones {
	z := &zones{
		local:    locationZone(local),
		floating: locationZone(local),
		resolved: map[string]resolution{},
		defined:  map[string]*component{},
		horizon:  to.UTC().AddDate(2, 0, 0),
		work:     work,
	}
	for _, definition := range doc.zones {
		z.defined[strings.ToLower(definition.value("TZID"))] = definition
	}
	// Google says UTC of a calendar that has no zone of its own.
	if doc.usualZone != "" && doc.usualZone != "UTC" {
		z.floating = z.resolve(doc.usualZone).zone
	}
	return z
}

// of returns the zone that a property names, or else that of its event's start,
// or else the calendar's. It reports whether that is more than a guess.
func (z *zones) of(p property, start zone) (zone, bool) {
	switch {
	case p.zoneID == "" && start != nil:
		return start, true
	case p.zoneID == "":
		return z.floating, true
	}
	found, ok := z.resolved[p.zoneID]
	if !ok {
		found = z.resolve(p.zoneID)
		z.resolved[p.zoneID] = found
	}
	return found.zone, found.sure
}

// offsetInName matches "GMT+8", and Outlook's "(UTC+08:00) Taipei".
var offsetInName = regexp.MustCompile(`^\(?(?:UTC|GMT) ?([+-])(\d\d?)[:.]?(\d\d)?\)?(.*)`)

// resolve prefers the time zone database, whose history is fuller than a VTIMEZONE's.
func (z *zones) resolve(id string) resolution {
	if named := namedZone(strings.TrimPrefix(id, "/")); named != nil {
		return resolution{named, true}
	}
	if defined := z.definedZone(z.defined[strings.ToLower(id)]); defined != nil {
		return resolution{defined, true}
	}
	// A vendor may put its own path before the name, as in "/mozilla.org/20050126_1/Asia/Taipei".
	path := strings.Split(id, "/")
	for i := max(len(path)-3, 1); i < len(path); i++ {
		if named := namedZone(strings.Join(path[i:], "/")); named != nil {
			return resolution{named, true}
		}
	}
	if m := offsetInName.FindStringSubmatch(id); m != nil {
		offset := clockLength(m[2], m[3], "")
		if m[1] == "-" {
			offset = -offset
		}
		return resolution{fixedZone(offset), m[4] == ""} // A place that it names may have summer time.
	}
	return resolution{z.floating, false}
}

// namedZone returns the zone with this IANA or Windows name, or nil.
func namedZone(name string) zone {
	if strings.EqualFold(name, "UTC") {
		return fixedZone(0)
	}
	if location := ical.WindowsTimezoneToIANA(name); location != nil {
		return locationZone(location)
	}
	location, err := time.LoadLocation(name)
	if err != nil || name == "" || location == time.Local {
		return nil
	}
	return locationZone(location)
}

// definedZone returns the zone that a VTIMEZONE describes, or nil if there is none or it cannot be read.
func (z *zones) definedZone(definition *component) zone {
	if definition == nil {
		return nil
	}
	var changes []clockChange
	for _, observance := range definition.observances {
		more, ok := z.clockChanges(observance)
		if !ok {
			return nil
		}
		changes = append(changes, more...)
	}
	if len(changes) == 0 {
		return nil
	}
	slices.SortFunc(changes, func(a, b clockChange) int { return a.at.Compare(b.at) })
	return func(instant time.Time) time.Duration {
		next := sort.Search(len(changes), func(i int) bool { return changes[i].at.After(instant) })
		if next == 0 {
			return changes[0].from
		}
		return changes[next-1].to
	}
}

type clockChange struct {
	at       time.Time
	from, to time.Duration
}

// clockChanges expands a STANDARD or DAYLIGHT block, which recurs as an event does.
func (z *zones) clockChanges(c *component) ([]clockChange, bool) {
	from, hasFrom := parseOffset(c.value("TZOFFSETFROM"))
	to, hasTo := parseOffset(c.value("TZOFFSETTO"))
	if !hasFrom || !hasTo {
		return nil, false
	}
	e := readEntry(c, &zones{local: fixedZone(from), floating: fixedZone(from), resolved: map[string]resolution{}})
	if e.start.zone == nil {
		return nil, e.unreadable == ""
	}
	var changes []clockChange
	add := func(start stamp) bool {
		changes = append(changes, clockChange{start.instant(), from, to})
		return true
	}
	add(e.start)
	for _, p := range e.extra {
		add(p.start)
	}
	for _, text := range e.rules {
		r, err := parseRule(text, e.start)
		if err != nil || r.walk(e.start, e.start.wall, z.horizon, z.work, add) != nil {
			return nil, false
		}
	}
	return changes, true
}

func parseOffset(text string) (time.Duration, bool) {
	for _, layout := range []string{"-0700", "-070000", "-07:00", "-07"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, seconds := t.Zone()
			return time.Duration(seconds) * time.Second, true
		}
	}
	return 0, false
}
