package manifest

import (
	"fmt"
	"strings"
	"time"
)

// Moment is a date and time. One written without an offset is a wall-clock
// reading, which becomes an instant only in a zone.
type Moment struct {
	time time.Time // in UTC when wall is set
	wall bool
}

// ParseMoment reads "2027-01-05 15:00" or RFC 3339. Seconds and the offset are
// optional, and a date alone is its midnight.
func ParseMoment(text string) (Moment, error) {
	spaced := strings.Replace(strings.ToUpper(text), "T", " ", 1)
	for _, layout := range []string{"2006-01-02 15:04", time.DateTime, time.DateOnly} {
		if t, err := time.Parse(layout, spaced); err == nil {
			return Moment{time: t, wall: true}, nil
		}
		if t, err := time.Parse(layout+"Z07:00", spaced); err == nil {
			return Moment{time: t}, nil
		}
	}
	return Moment{}, fmt.Errorf(`%q is not a date and time: write it like "2027-01-05 15:00" or "2027-01-05T15:00:00+08:00"`, text)
}

// In returns the instant, in zone. As with cron, a reading that a clock change
// skips is the end of the gap, and one that it repeats is the first of the two.
func (m Moment) In(zone *time.Location) time.Time {
	if !m.wall {
		return m.time.In(zone)
	}
	w := m.time
	t := time.Date(w.Year(), w.Month(), w.Day(), w.Hour(), w.Minute(), w.Second(), w.Nanosecond(), zone)
	start, end := t.ZoneBounds()
	shown := t.Add(offset(t))
	switch {
	case shown.Before(w):
		return end
	case shown.After(w):
		return start
	}
	first := w.Add(-offset(start.Add(-time.Second)))
	if !start.IsZero() && first.Before(start) {
		return first.In(zone)
	}
	return t
}

func offset(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}

// String writes m in a form that ParseMoment reads.
func (m Moment) String() string {
	if m.wall {
		return strings.TrimSuffix(m.time.Format(time.DateTime), ":00")
	}
	return m.time.Format(time.RFC3339)
}

// UnmarshalTOML implements toml.Unmarshaler.
func (m *Moment) UnmarshalTOML(value any) (err error) {
	*m, err = ParseMoment(written(value))
	return err
}

// Date is a day of the calendar. Its time is midnight in UTC.
type Date struct{ time.Time }

// UnmarshalTOML implements toml.Unmarshaler.
func (d *Date) UnmarshalTOML(value any) (err error) {
	if d.Time, err = time.Parse("2006-1-2", strings.ReplaceAll(written(value), "/", "-")); err != nil {
		return fmt.Errorf("%s is not a date: write it like 2027-01-05", quoted(value))
	}
	return nil
}
