package source

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source/calendar"
)

func calendarKind() kind {
	return kind{
		optional: []string{"url", "path", "within", "headers"},
		item:     reflect.TypeFor[calendar.Event](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		check:    checkCalendar,
		portable: true,
		read:     readCalendar,
	}
}

func checkCalendar(spec manifest.Source, complain complaint) {
	if (spec.URL == "") == (spec.Path == "") {
		complain("url", "a calendar needs either url or path: give one of them")
	} else if spec.URL != "" {
		checkURL(spec.URL, complain, "http", "https", "webcal")
	}
	if spec.Within.Named == manifest.LastPost {
		complain("within", `within looks ahead: use a duration such as "2h", "today" or "tomorrow"`)
	}
}

// OnDay returns a calendar source that reads the day on which day falls, in
// day's zone, in place of `within`. It reports false for any other kind of source.
func (s *Source) OnDay(day time.Time) (*Source, bool) {
	if s.Spec.Kind != "calendar" {
		return s, false
	}
	moved := *s
	moved.kind.read = func(ctx context.Context, r request) (Look, error) {
		return r.readEvents(ctx, dayStart(day, 0), dayStart(day, 1))
	}
	return &moved, true
}

func readCalendar(ctx context.Context, r request) (Look, error) {
	switch r.spec.Within.Named {
	case manifest.Today:
		return r.readEvents(ctx, dayStart(r.Now, 0), dayStart(r.Now, 1))
	case manifest.Tomorrow:
		return r.readEvents(ctx, dayStart(r.Now, 1), dayStart(r.Now, 2))
	default:
		return r.readEvents(ctx, r.Now, r.Now.Add(cmp.Or(r.spec.Within.Length, 24*time.Hour)))
	}
}

func (r request) readEvents(ctx context.Context, from, to time.Time) (Look, error) {
	ics, err := r.calendarBytes(ctx)
	if err != nil {
		return Look{}, err
	}
	events, err := calendar.Occurrences(ctx, ics, from, to, r.Now.Location())
	if err != nil {
		return Look{}, err
	}
	return itemsOf(events, func(e calendar.Event) string { return e.ID })
}

func (r request) calendarBytes(ctx context.Context) ([]byte, error) {
	if r.spec.Path != "" {
		return r.load()
	}
	response, err := r.fetch(ctx, nil)
	return response.Body, err
}
