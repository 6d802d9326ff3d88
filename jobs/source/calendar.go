package source

import (
	"cmp"
	"context"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/source/calendar"
	"github.com/vigil/vigil/jobs/web"
)

type calendarConfig struct {
	URL    string        `toml:"url" example:"or path" doc:"The calendar's address. ${NAME} comes from the environment."`
	Path   string        `toml:"path" rule:"path" doc:"The file to read."`
	Within manifest.Span `toml:"within" example:"\"2h\", \"today\", \"tomorrow\"" doc:"How far to look ahead: a duration, today or tomorrow."`
	webKeys
	// day, unless zero, is read in place of Within.
	day time.Time
}

func calendarKind() kind {
	return kind{
		name:     "calendar",
		config:   calendarConfig{},
		fields:   []field{urlField, elapsedField},
		item:     reflect.TypeFor[calendar.Event](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		portable: true,
	}
}

func (c calendarConfig) access() Access {
	if c.Path != "" {
		return fileConfig{Path: c.Path, Charset: c.Charset}.access()
	}
	return c.accessTo(c.URL)
}

func (c calendarConfig) check(complain complaint) {
	if (c.URL == "") == (c.Path == "") {
		complain("url", "a calendar needs either url or path: give one of them")
	} else if c.URL != "" {
		checkURL(c.URL, complain, "http", "https", "webcal")
	}
	checkCharset(c.Charset, complain)
	if c.Within.Named == manifest.LastPost {
		complain("within", `within looks ahead: use a duration such as "2h", "today" or "tomorrow"`)
	}
}

// OnDay returns a calendar source that reads the day on which day falls, in
// day's zone, in place of `within`. It reports false for any other kind of source.
func (s *Source) OnDay(day time.Time) (*Source, bool) {
	c, isCalendar := s.config.(calendarConfig)
	if !isCalendar {
		return s, false
	}
	c.day = day
	moved := *s
	moved.config = c
	return &moved, true
}

// Day returns the day that OnDay has moved the source to, or zero.
func (s *Source) Day() time.Time {
	c, _ := s.config.(calendarConfig)
	return c.day
}

func (c calendarConfig) span(now time.Time) (from, to time.Time) {
	switch {
	case !c.day.IsZero():
		return dayStart(c.day, 0), dayStart(c.day, 1)
	case c.Within.Named == manifest.Today:
		return dayStart(now, 0), dayStart(now, 1)
	case c.Within.Named == manifest.Tomorrow:
		return dayStart(now, 1), dayStart(now, 2)
	}
	return now, now.Add(cmp.Or(c.Within.Length, 24*time.Hour))
}

func (c calendarConfig) read(ctx context.Context, r request) (Look, error) {
	v := r.visit(c.URL, c.webKeys)
	ics, err := c.document(ctx, v)
	if err != nil {
		return v.stamp(Look{}, err)
	}
	from, to := c.span(r.Now)
	events, err := calendar.Occurrences(ctx, []byte(ics), from, to, r.Now.Location())
	if err != nil {
		return v.stamp(Look{}, err)
	}
	look, err := itemsOf(events, func(e calendar.Event) string { return e.ID })
	look.Warnings = unreadableEvents(events)
	return v.stamp(look, err)
}

// unreadableEvents tells of each event whose times may be wrong.
func unreadableEvents(events []calendar.Event) (warnings []record.Warning) {
	for _, e := range events {
		key := "unreadable " + e.Title
		if e.Unreadable != "" && !slices.ContainsFunc(warnings, func(w record.Warning) bool { return w.Key == key }) {
			warnings = append(warnings, record.Warning{Key: key, Occasional: true, Message: message.New("reading.unreadableEvent", "title", e.Title, "line", e.Unreadable)})
		}
	}
	return warnings
}

// calendarFold matches where a calendar's long line is broken, which may be inside a character.
var calendarFold = regexp.MustCompile(`\r?\n[ \t]([\x{80}-\x{10FFFF}])`)

func (c calendarConfig) document(ctx context.Context, v *visit) (string, error) {
	var response web.Response
	var err error
	if c.Path != "" {
		response.Body, err = v.readPath(c.Path)
	} else {
		response, err = v.get(ctx, nil)
	}
	if err != nil {
		return "", err
	}
	response.Body = calendarFold.ReplaceAll(response.Body, []byte("$1"))
	return v.decode(response)
}
