package source

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/vigil/vigil/jobs/internal/formats/calendar"
	"github.com/vigil/vigil/jobs/manifest"
)

func calendarKind() kind {
	return kind{
		optional: []string{"url", "path", "within", "headers"},
		item:     reflect.TypeFor[calendar.Event](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		check:    checkCalendar,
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

func readCalendar(ctx context.Context, r request) (Look, error) {
	ics, err := r.calendarBytes(ctx)
	if err != nil {
		return Look{}, err
	}
	from, to := r.Now, r.Now.Add(cmp.Or(r.spec.Within.Length, 24*time.Hour))
	switch r.spec.Within.Named {
	case manifest.Today:
		from, to = dayStart(r.Now, 0), dayStart(r.Now, 1)
	case manifest.Tomorrow:
		from, to = dayStart(r.Now, 1), dayStart(r.Now, 2)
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
