package calendar

import (
	"errors"
	"fmt"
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
	local    zone
	resolved map[string]zone
	defined  map[string]*ical.VTimezone
	horizon  time.Time // how far a VTIMEZONE's rules are followed
	work     *budget
}

func newZones(doc *ical.Calendar, local *time.Location, to time.Time, work *budget) *zones {
	z := &zones{
		local:    locationZone(local),
		resolved: map[string]zone{},
		defined:  map[string]*ical.VTimezone{},
		horizon:  to.UTC().AddDate(2, 0, 0),
		work:     work,
	}
	for _, definition := range doc.Timezones() {
		z.defined[value(&definition.ComponentBase, ical.ComponentPropertyTzid)] = definition
	}
	return z
}

// of returns the zone that a property names, or else that of its event's start,
// or else the local one.
func (z *zones) of(p *ical.IANAProperty, start zone) (zone, error) {
	id := strings.TrimSpace(strings.Join(p.ICalParameters["TZID"], ","))
	switch {
	case id == "" && start != nil:
		return start, nil
	case id == "":
		return z.local, nil
	case z.resolved[id] == nil:
		found, err := z.resolve(id)
		if err != nil {
			return nil, fmt.Errorf("time zone %.80q: %w", id, err)
		}
		z.resolved[id] = found
	}
	return z.resolved[id], nil
}

// resolve prefers the time zone database, whose history is fuller than a VTIMEZONE's.
func (z *zones) resolve(id string) (zone, error) {
	if location := ical.WindowsTimezoneToIANA(id); location != nil {
		return locationZone(location), nil
	}
	if location, err := time.LoadLocation(strings.TrimPrefix(id, "/")); err == nil && location != time.Local {
		return locationZone(location), nil
	}
	var changes []clockChange
	if definition := z.defined[id]; definition != nil {
		for _, observance := range definition.Components {
			more, err := z.clockChanges(&ical.ComponentBase{Properties: observance.UnknownPropertiesIANAProperties()})
			if err != nil {
				return nil, err
			}
			changes = append(changes, more...)
		}
	}
	if len(changes) == 0 {
		return nil, errors.New("it is unknown, and the calendar does not define it: use a name like Asia/Taipei")
	}
	slices.SortFunc(changes, func(a, b clockChange) int { return a.at.Compare(b.at) })
	return func(instant time.Time) time.Duration {
		if next := sort.Search(len(changes), func(i int) bool { return changes[i].at.After(instant) }); next > 0 {
			return changes[next-1].to
		}
		return changes[0].from
	}, nil
}

type clockChange struct {
	at       time.Time
	from, to time.Duration
}

// clockChanges expands a STANDARD or DAYLIGHT block, which recurs as an event does.
func (z *zones) clockChanges(c *ical.ComponentBase) ([]clockChange, error) {
	from, fromErr := parseOffset(value(c, "TZOFFSETFROM"))
	to, toErr := parseOffset(value(c, "TZOFFSETTO"))
	if err := errors.Join(fromErr, toErr); err != nil {
		return nil, err
	}
	e, err := readEntry(c, &zones{local: fixedZone(from), resolved: map[string]zone{}})
	if err != nil || e.start.zone == nil {
		return nil, err
	}
	var changes []clockChange
	for _, p := range append(e.extra, e.period) {
		changes = append(changes, clockChange{p.start.instant(), from, to})
	}
	for _, text := range e.rules {
		for start, err := range recur(text, e.start, e.start.wall, z.horizon, z.work) {
			if err != nil {
				return nil, err
			}
			changes = append(changes, clockChange{start.instant(), from, to})
		}
	}
	return changes, nil
}

func parseOffset(text string) (time.Duration, error) {
	for _, layout := range []string{"-0700", "-070000"} {
		if t, err := time.Parse(layout, text); err == nil {
			_, seconds := t.Zone()
			return time.Duration(seconds) * time.Second, nil
		}
	}
	return 0, fmt.Errorf("%.40q is not an offset like +0800", text)
}
