package manifest

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

const day = 24 * time.Hour

// Duration is a length of time such as "90s", "1h30m", "2d" or "1w". A day is
// always 24 hours.
type Duration time.Duration

const durationPart = `(\d+(?:\.\d+)?)(ms|s|m|h|d|w) *`

var (
	durationForm  = regexp.MustCompile(`^(?:` + durationPart + `)+$`)
	durationParts = regexp.MustCompile(durationPart)
	plainNumber   = regexp.MustCompile(`^\d+(\.\d+)?$`)
)

// ParseDuration reads numbers with the units ms, s, m, h, d and w. A number
// with no unit is an error, and so is a negative one.
func ParseDuration(text string) (Duration, error) {
	text = width.Fold.String(text)
	switch {
	case plainNumber.MatchString(text):
		return 0, fmt.Errorf(`%[1]s has no unit: write "%[1]ss", "%[1]sm", "%[1]sh" or "%[1]sd"`, text)
	case strings.HasPrefix(text, "-"):
		return 0, fmt.Errorf("%q is negative: a duration counts forward", text)
	case !durationForm.MatchString(text):
		return 0, fmt.Errorf(`%q is not a duration: write it like "90s", "30m", "1h30m", "2d" or "1w"`, text)
	}
	var total time.Duration
	for _, part := range durationParts.FindAllStringSubmatch(text, -1) {
		unit, times := part[2], time.Duration(1)
		switch unit {
		case "d":
			unit, times = "h", 24
		case "w":
			unit, times = "h", 7*24
		}
		length, err := time.ParseDuration(part[1] + unit)
		if err != nil || length > (math.MaxInt64-total)/times {
			return 0, fmt.Errorf("%q is too long: the limit is 292 years", text)
		}
		total += length * times
	}
	return Duration(total), nil
}

// Std returns d as the standard library's type.
func (d Duration) Std() time.Duration { return time.Duration(d) }

// String writes d as a manifest would, with no empty units: "1h30m", "2d".
func (d Duration) String() string {
	if d <= 0 {
		return d.Std().String()
	}
	var text strings.Builder
	rest := d.Std()
	for i, unit := range []time.Duration{day, time.Hour, time.Minute} {
		if rest >= unit {
			fmt.Fprintf(&text, "%d%c", rest/unit, "dhm"[i])
			rest %= unit
		}
	}
	if rest > 0 {
		text.WriteString(strconv.FormatFloat(float64(rest)/float64(time.Second), 'f', -1, 64) + "s")
	}
	return text.String()
}

// UnmarshalTOML implements toml.Unmarshaler.
func (d *Duration) UnmarshalTOML(value any) (err error) {
	switch value.(type) {
	case string, int64, float64:
		*d, err = ParseDuration(fmt.Sprint(value))
		return err
	}
	return errors.New(`write a duration in quotes, like "30m"`)
}

// SpanName is a stretch of time whose ends depend on the day or on the job.
type SpanName string

// The named spans.
const (
	Today    SpanName = "today"
	Tomorrow SpanName = "tomorrow"
	LastPost SpanName = "lastPost"
)

// Choices returns the values that a manifest may write.
func (SpanName) Choices() []string { return names(Today, Tomorrow, LastPost) }

// Span has either a Length or a name. The zero Span is unset.
type Span struct {
	Length time.Duration
	Named  SpanName
}

// String writes s as a manifest would.
func (s Span) String() string {
	if s.Named != "" {
		return string(s.Named)
	}
	return Duration(s.Length).String()
}

// UnmarshalTOML implements toml.Unmarshaler.
func (s *Span) UnmarshalTOML(value any) error {
	if text, ok := value.(string); ok && strings.IndexAny(text, "-0123456789") != 0 {
		*s = Span{Named: SpanName(text)}
		if err := oneOf(text, s.Named.Choices()); err != nil {
			return fmt.Errorf(`%w (a duration like "2h" works too)`, err)
		}
		return nil
	}
	var length Duration
	if err := length.UnmarshalTOML(value); err != nil {
		return err
	}
	if length == 0 {
		return errors.New(`a span of no length holds nothing: write one like "2h"`)
	}
	*s = Span{Length: length.Std()}
	return nil
}
