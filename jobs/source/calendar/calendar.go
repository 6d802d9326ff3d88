// Package calendar lists what an iCalendar file has planned for a span of time.
//
// A "wall" time here is a clock's reading, held in a time.Time as if it were UTC.
// Rules recur in wall time, and each result is then placed in its zone.
package calendar

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// maxOccurrences is the most that one event, or all together, may have in the span.
const maxOccurrences = 10_000

var errTooMany = message.Error("icalendar.tooMany")

// Event is one occurrence. An all-day one ends at the midnight after its last day.
type Event struct {
	// ID is the event's UID and this start, so a moved occurrence is a new one. Those
	// that only follow a RANGE=THISANDFUTURE keep their IDs. Events that share
	// both have more after them. IDs are stored.
	ID       string    `expr:"-" json:"-"`
	Title    string    `expr:"title" json:"title,omitzero"`
	Start    time.Time `expr:"start" json:"start,omitzero"`
	End      time.Time `expr:"end" json:"end,omitzero"`
	AllDay   bool      `expr:"allDay" json:"allDay,omitzero"`
	Location string    `expr:"location" json:"location,omitzero"`
	// Unreadable quotes a line of the event that could not be read in full, so its times may be wrong.
	Unreadable string `expr:"unreadable" json:"unreadable,omitzero"`
}

// Occurrences returns all that overlap [from, to), soonest first, with their
// times in zone. All-day events are taken to be in zone, and so are times that name
// none, unless the calendar names its own.
//
// An event that cannot be read in full hides no other, and is shown as well as it
// can be. If it may fall in the span but cannot be placed, it comes last, with no times.
func Occurrences(ctx context.Context, ics []byte, from, to time.Time, zone *time.Location) ([]Event, error) {
	doc, err := parse(ctx, ics)
	if err != nil {
		return nil, err
	}
	work := &budget{shared: maxSteps, stopped: ctx.Err}
	zones := newZones(doc, zone, to, work)
	entries := make([]*entry, len(doc.events))
	for i, event := range doc.events {
		entries[i] = readEntry(event, zones)
	}
	a := agenda{from: from, to: to, zone: zone, local: zones.local, work: work, events: map[string]occurrence{}}
	for _, s := range gather(entries) {
		if err := a.addSeries(s); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var events []Event
	for _, found := range a.events {
		events = append(events, found.Event)
	}
	slices.SortFunc(events, soonestFirst)
	return events, nil
}

func soonestFirst(a, b Event) int {
	if a.Start.IsZero() != b.Start.IsZero() {
		return b.Start.Compare(a.Start)
	}
	return cmp.Or(a.Start.Compare(b.Start), a.End.Compare(b.End), strings.Compare(a.ID, b.ID))
}
