package manifest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	_ "time/tzdata" // Zones must load on machines that have no zone database.

	"golang.org/x/text/width"
)

// TimeOfDay is a wall-clock time as its distance from midnight, up to 24:00.
type TimeOfDay time.Duration

var timeOfDayForm = regexp.MustCompile(`^(?:([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?|24:00(?::00)?)$`)

// Std returns the distance from midnight.
func (t TimeOfDay) Std() time.Duration { return time.Duration(t) }

// String writes t as "08:00", with seconds only when it has some.
func (t TimeOfDay) String() string {
	seconds := int(t.Std() / time.Second)
	return strings.TrimSuffix(fmt.Sprintf("%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60), ":00")
}

// UnmarshalTOML implements toml.Unmarshaler.
func (t *TimeOfDay) UnmarshalTOML(value any) error {
	text := width.Fold.String(written(value))
	parts := timeOfDayForm.FindStringSubmatch(text)
	if parts == nil {
		return fmt.Errorf(`%s is not a time of day: write it like "08:00" or "17:30", up to "24:00"`, quoted(value))
	}
	if parts[1] == "" {
		*t = TimeOfDay(day)
		return nil
	}
	since, err := time.ParseDuration(parts[1] + "h" + parts[2] + "m0" + parts[3] + "s")
	*t = TimeOfDay(since)
	return err
}

// Weekday is a day of the week, written "mon" or "Monday" in any case.
type Weekday time.Weekday

// Std returns w as the standard library's type.
func (w Weekday) Std() time.Weekday { return time.Weekday(w) }

// String returns the short name: "mon".
func (w Weekday) String() string { return strings.ToLower(w.Std().String()[:3]) }

// UnmarshalTOML implements toml.Unmarshaler.
func (w *Weekday) UnmarshalTOML(value any) error {
	text := written(value)
	for d := range Weekday(7) {
		if strings.EqualFold(text, d.String()) || strings.EqualFold(text, d.Std().String()) {
			*w = d
			return nil
		}
	}
	return fmt.Errorf(`%s is not a day of the week: name each one, like ["mon", "tue"]`, quoted(value))
}

// Zone is an IANA time zone. The zero Zone is unset.
type Zone struct{ location *time.Location }

// Or returns the zone, or fallback when it is unset.
func (z Zone) Or(fallback *time.Location) *time.Location {
	if z.location == nil {
		return fallback
	}
	return z.location
}

// String returns the zone's name, or "" when it is unset.
func (z Zone) String() string {
	if z.location == nil {
		return ""
	}
	return z.location.String()
}

// UnmarshalTOML implements toml.Unmarshaler.
func (z *Zone) UnmarshalTOML(value any) error {
	name := written(value)
	if name == "" {
		return errors.New(`write a zone's name, like "Asia/Taipei"`)
	}
	location, err := time.LoadLocation(name)
	if err == nil {
		z.location = location
		return nil
	}
	if meant := guessZone(name); meant != "" {
		return fmt.Errorf("unknown time zone %s: did you mean %q?", quoted(value), meant)
	}
	return fmt.Errorf(`unknown time zone %s: write an IANA name, like "Asia/Taipei" or "UTC"`, quoted(value))
}

var wordStart = regexp.MustCompile(`\b[a-z]|_[a-z]`)

// guessZone mends a name's case and spaces, and finds a city's region.
func guessZone(name string) string {
	titled := wordStart.ReplaceAllStringFunc(strings.ToLower(strings.ReplaceAll(name, " ", "_")), strings.ToUpper)
	guesses := []string{strings.ToUpper(name), titled}
	for _, region := range []string{"Asia/", "Europe/", "America/", "Australia/", "Africa/", "Pacific/"} {
		guesses = append(guesses, region+titled)
	}
	for _, guess := range guesses {
		if _, err := time.LoadLocation(guess); err == nil {
			return guess
		}
	}
	return ""
}
