// Package calendar lists what an iCalendar file has planned for a span of time.
//
// A "wall" time here is a clock's reading, held in a time.Time as if it were UTC.
// Rules recur in wall time, and each result is then placed in its zone.
package calendar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	ical "github.com/arran4/golang-ical"

	"github.com/vigil/vigil/jobs/internal/formats/readable"
)

const maxOccurrences = 10_000

var errTooMany = errors.New("more than 10,000 occurrences fall in the range: shorten it, or mend the event's rule")

// Event is one occurrence. An all-day one ends at the midnight after its last day.
type Event struct {
	// ID is the event's UID and this start, so a moved occurrence is a new one.
	ID       string    `expr:"-" json:"-"`
	Title    string    `expr:"title" json:"title,omitzero"`
	Start    time.Time `expr:"start" json:"start,omitzero"`
	End      time.Time `expr:"end" json:"end,omitzero"`
	AllDay   bool      `expr:"allDay" json:"allDay,omitzero"`
	Location string    `expr:"location" json:"location,omitzero"`
}

// Occurrences returns all that overlap [from, to), soonest first, with their
// times in zone. All-day events and times that name no zone are taken to be in
// zone. An event that cannot be read is an error, which names it.
func Occurrences(ctx context.Context, ics []byte, from, to time.Time, zone *time.Location) ([]Event, error) {
	doc, err := parse(ctx, ics)
	if err != nil {
		return nil, err
	}
	work := &budget{left: maxSteps, stopped: ctx.Err}
	entries, err := readEntries(doc, newZones(doc, zone, to, work))
	if err != nil {
		return nil, err
	}
	a := agenda{from: from, to: to, zone: zone, work: work, events: map[string]Event{}}
	if err := a.addAll(entries); err != nil {
		return nil, err
	}
	return slices.SortedFunc(maps.Values(a.events), func(a, b Event) int {
		return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End), strings.Compare(a.ID, b.ID))
	}), nil
}

func readEntries(doc *ical.Calendar, zones *zones) ([]entry, error) {
	var entries []entry
	for _, event := range doc.Events() {
		e, err := readEntry(&event.ComponentBase, zones)
		if err != nil {
			return nil, e.blame(err)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// agenda gathers the occurrences in a range.
type agenda struct {
	from, to time.Time
	zone     *time.Location
	work     *budget
	events   map[string]Event
}

// addAll merges each series with the entries that move, edit or cancel one of
// its occurrences. Those stand on their own, wherever the original fell.
func (a *agenda) addAll(entries []entry) error {
	replaced, cancelled := exclusions{}, map[string]bool{}
	for _, e := range entries {
		if e.replaces != nil {
			replaced.add(e.uid, *e.replaces)
		} else {
			cancelled[e.uid] = e.cancelled
		}
		for _, s := range e.except {
			replaced.add(e.uid, s)
		}
	}
	for _, e := range entries {
		var err error
		switch {
		case e.cancelled, e.start.zone == nil:
		case e.replaces == nil:
			err = a.addSeries(e, replaced)
		case !cancelled[e.uid]:
			err = a.add(e, e.period)
		}
		if err != nil {
			return e.blame(err)
		}
	}
	return nil
}

func (a *agenda) addSeries(e entry, replaced exclusions) error {
	add := func(p period) error {
		if replaced.has(e.uid, p.start) {
			return nil
		}
		return a.add(e, p)
	}
	for _, p := range append(e.extra, e.period) {
		if err := add(p); err != nil {
			return err
		}
	}
	first, _ := e.start.zone.wallsNear(a.from.Add(-e.length.exact))
	_, last := e.start.zone.wallsNear(a.to)
	for _, text := range e.rules {
		for start, err := range recur(text, e.start, first.AddDate(0, 0, -e.length.days), last, a.work) {
			if err == nil {
				err = add(period{start, e.length})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *agenda) add(e entry, p period) error {
	start, end := p.start.instant(), p.end()
	if !start.Before(a.to) || start.Before(a.from) && !end.After(a.from) {
		return nil
	}
	id := e.uid + "/" + p.start.key()
	a.events[id] = Event{ID: id, Title: e.title, Start: start.In(a.zone), End: end.In(a.zone), AllDay: p.start.isDate, Location: e.location}
	if len(a.events) > maxOccurrences {
		return errTooMany
	}
	return nil
}

func (e entry) blame(err error) error {
	return fmt.Errorf("event %q: %w", readable.Cut(cmp.Or(e.title, e.uid), 80), err)
}
