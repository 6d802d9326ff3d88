package calendar

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// keptOfTooMany is how many occurrences are shown of an event that has more than maxOccurrences.
	keptOfTooMany = 10
	// lunarDrift is the most days between a yearly date of a lunisolar calendar and its Gregorian anniversary.
	lunarDrift = 31
)

// agenda gathers the occurrences in a span.
type agenda struct {
	from, to time.Time
	zone     *time.Location
	local    zone
	work     *budget
	events   map[string]occurrence // by ID
}

// occurrence is an event, and the entry that gave it.
type occurrence struct {
	Event
	source *entry
}

// addSeries adds the masters' occurrences, and the overrides, which stand on their
// own wherever the original fell. Its error is one that ends the whole reading.
func (a *agenda) addSeries(s *series) error {
	replaced := exclusions{}
	for _, override := range s.overrides {
		replaced.add(*override.replaces, a.local)
	}
	var last *entry
	for _, master := range s.masters {
		last = master
		if master.cancelled {
			continue
		}
		if master.start.zone == nil {
			a.addUndated(master)
			continue
		}
		if err := a.addMaster(master, s.stretches(master, a.local), replaced); err != nil {
			return err
		}
	}
	if last != nil && last.cancelled {
		return nil
	}
	a.addOverrides(s.overrides, last)
	return a.checkLimits()
}

// addOverrides adds the occurrences that were moved or edited. The master may be nil.
// Of several with one start, the one that was there first has the plain ID.
func (a *agenda) addOverrides(overrides []*entry, master *entry) {
	var excepted exclusions
	if master != nil {
		excepted = master.exceptions(a.local)
	}
	byAge := func(a, b *entry) int { return strings.Compare(a.modified, b.modified) }
	for _, override := range slices.SortedStableFunc(slices.Values(overrides), byAge) {
		event, overlaps := a.event(override, override.period, override.key(override.start, a.local))
		if !overlaps || override.cancelled {
			continue
		}
		// Some exporters list a moved occurrence as an exception too, but then the move is the later change.
		if len(excepted) > 0 && excepted.has(master.start.named(*override.replaces, a.local)) && !override.changedAfter(master) {
			continue
		}
		if master != nil && override.sequence < master.sequence && a.isStray(override, master) {
			continue // It is left over from an earlier version of the series.
		}
		// A stray one with the start of a regular occurrence is meant for that one.
		if there, taken := a.events[event.ID]; taken && (there.source != master || !a.isStray(override, master)) {
			event.ID += "/" + override.key(*override.replaces, a.local)
		}
		a.events[event.ID] = occurrence{event, override}
	}
}

// add lists an occurrence of a master. Where a generator gives several events one UID
// and one start, the last has the plain ID, and the others add what tells them apart.
func (a *agenda) add(event Event, master *entry) {
	there, taken := a.events[event.ID]
	if taken && there.source != master && (there.Title != event.Title || there.Location != event.Location) {
		if !master.hasUID || master.modifiedSince(there.source).Abs() <= exportTime {
			there.ID += "/" + there.Title + "/" + there.Location
			a.events[there.ID] = there
		}
	}
	a.events[event.ID] = occurrence{event, master}
}

func (a *agenda) checkLimits() error {
	if len(a.events) > maxOccurrences {
		return errTooMany
	}
	return a.work.check()
}

func (a *agenda) addMaster(master *entry, stretches []stretch, replaced exclusions) error {
	a.work.renew()
	var found []Event
	var failure error
	for _, part := range stretches {
		if part.shape.cancelled {
			continue
		}
		// An occurrence that is moved, or shown as all day, may fall up to a day from where its start says.
		margin := time.Duration(0)
		if part.shape.markedAllDay || part.shift != 0 {
			margin = day
		}
		reach := part.shape.length
		first, _ := master.start.zone.wallsNear(a.from.Add(-max(reach.exact, 0) - part.shift - margin))
		_, last := master.start.zone.wallsNear(a.to.Add(-min(reach.exact, 0) - part.shift + margin))
		first, last = first.AddDate(0, 0, -max(reach.days, 0)), last.AddDate(0, 0, -min(reach.days, 0))
		err := a.expand(master, first, last, func(p period) bool {
			if replaced.has(p.start) || !part.holds(master.start.wallOf(p.start, a.local)) {
				return true
			}
			if event, overlaps := a.event(part.shape, part.place(p), master.key(p.start, a.local)); overlaps {
				found = append(found, event)
			}
			return len(found) <= maxOccurrences
		})
		failure = errors.Join(failure, err)
	}
	if len(found) > maxOccurrences {
		found = found[:keptOfTooMany]
		master.markUnreadable("RRULE", strings.Join(master.rules, " "))
	}
	for _, event := range found {
		if event.Unreadable == "" {
			event.Unreadable = master.unreadable
		}
		a.add(event, master)
	}
	if failure != nil && len(found) == 0 {
		a.addUnfollowed(master, failure)
	}
	return a.checkLimits()
}

// expand yields a master's occurrences, less its exceptions, until yield returns false.
// It yields all that are listed, and those of its rules between two wall times.
// The error says that a rule could not be followed.
func (a *agenda) expand(master *entry, first, last time.Time, yield func(period) bool) error {
	excepted := master.exceptions(a.local)
	for _, text := range master.exceptRules {
		r, err := parseRule(text, master.start)
		if err == nil {
			r.isException = true
			err = r.walk(master.start, first, last, a.work, func(s stamp) bool {
				excepted.add(s, a.local)
				return true
			})
		}
		if err != nil || r.guessed {
			master.markUnreadable("EXRULE", text)
		}
	}
	offer := func(p period) bool { return excepted.has(p.start) || yield(p) }
	for _, p := range slices.Concat(master.extra, []period{master.period}) {
		if !offer(p) {
			return nil
		}
	}
	var failure error
	for _, text := range master.rules {
		r, err := parseRule(text, master.start)
		if err == nil {
			err = r.walk(master.start, first, last, a.work, func(s stamp) bool { return offer(period{s, master.length}) })
		}
		if err != nil || r.guessed {
			master.markUnreadable("RRULE", text)
		}
		if err != nil && r.mayReach(master.start, first, last) {
			failure = err
		}
	}
	return failure
}

// isStray reports whether an override replaces an occurrence that its series' rules do not give.
func (a *agenda) isStray(override, master *entry) bool {
	if master.start.zone == nil || len(master.rules) == 0 {
		return false
	}
	wanted := exclusions{}
	wanted.add(*override.replaces, a.local)
	wall := master.start.wallOf(*override.replaces, a.local)
	occurs := false
	rules := &entry{period: master.period, rules: master.rules, extra: master.extra}
	a.work.renew()
	err := a.expand(rules, wall.Add(-day), wall.Add(day), func(p period) bool {
		occurs = occurs || wanted.has(p.start)
		return !occurs
	})
	return err == nil && !occurs
}

// event returns an occurrence, and whether it overlaps the span.
func (a *agenda) event(e *entry, p period, key string) (Event, bool) {
	p = p.forwards()
	if e.markedAllDay && !p.start.isDate {
		days := p.length.days + int(p.length.exact.Round(day)/day)
		p = period{stamp{wall: p.start.meantDay(a.local), zone: a.local, isDate: true}, length{days: max(days, 1)}}
	}
	start, end := p.start.instant(), p.end()
	if !start.Before(a.to) || start.Before(a.from) && !end.After(a.from) {
		return Event{}, false
	}
	return Event{
		ID: e.uid + "/" + key, Title: e.title, Location: e.location, Unreadable: e.unreadable,
		Start: start.In(a.zone), End: end.In(a.zone), AllDay: p.start.isDate,
	}, true
}

// key is the part of an ID that tells an entry's occurrences apart. A time that names
// no zone is keyed in the local one, whichever the calendar says is its own.
func (e *entry) key(start stamp, local zone) string {
	if start.isDate {
		return start.wall.Format(dateLayout)
	}
	if e.floating && !start.isUTC {
		start.zone = local
	}
	return start.instant().Format(timeLayout) + "Z"
}

// addUndated lists an event whose start is missing or unreadable, unless that begins with a year that rules it out.
func (a *agenda) addUndated(e *entry) {
	if e.unreadStart == "" && e.title == "" {
		return
	}
	e.markUnreadable("DTSTART", e.unreadStart)
	year, err := strconv.Atoi(e.unreadStart[:min(len(e.unreadStart), len("2006"))])
	if err == nil && year > 1900 && (year > a.to.Year() || year < a.from.Year() && len(e.rules) == 0) {
		return
	}
	a.addWithoutTimes(e, "")
}

// addUnfollowed lists an event whose rule may reach the span but could not be followed.
// One that recurs yearly by the moon is listed only near its anniversary, anew each year.
func (a *agenda) addUnfollowed(e *entry, failure error) {
	if !errors.Is(failure, errLunarYears) {
		a.addWithoutTimes(e, "")
		return
	}
	for year := max(a.from.Year()-1, e.start.wall.Year()+1); year <= a.to.Year()+1; year++ {
		anniversary := e.start.wall.AddDate(year-e.start.wall.Year(), 0, 0)
		if anniversary.AddDate(0, 0, -lunarDrift).Before(a.to) && anniversary.AddDate(0, 0, lunarDrift).After(a.from) {
			a.addWithoutTimes(e, strconv.Itoa(year))
			return
		}
	}
}

func (a *agenda) addWithoutTimes(e *entry, key string) {
	a.add(Event{ID: e.uid + "/" + key, Title: e.title, Location: e.location, Unreadable: e.unreadable}, e)
}
