package manifest

import (
	"fmt"
	"strings"
	"time"
)

// Schedule has exactly one of Cron, Every and At.
type Schedule struct {
	Cron     Crons     `toml:"cron" doc:"Five cron fields, or a name such as @daily, or a list of those."`
	Calendar Calendar  `toml:"calendar" doc:"The calendar of cron's day and month. Default gregorian."`
	On       string    `toml:"on" doc:"The name of a table under [days] in the settings. Only the slots on its days are kept."`
	Every    *Duration `toml:"every" doc:"An interval of at least 1s. 0m switches a heartbeat off."`
	At       *Moment   `toml:"at" doc:"One date and time, such as 2027-01-05 15:00."`
	Anchor   *Moment   `toml:"anchor" doc:"The date and time from which every counts."`
	Until    *End      `toml:"until" doc:"The date or time after which there are no slots. A date includes its day."`
	TZ       Zone      `toml:"tz" doc:"An IANA time zone. Default: the settings' timezone."`
	CatchUp  *Duration `toml:"catchUp" doc:"How old a missed slot may be and still run. Default 1h for cron, otherwise no limit."`
	Stagger  Duration  `toml:"stagger" doc:"Delays each slot by a fixed offset within this window."`
}

// End is when something ends: at a date and time, or with the whole of a date.
type End struct {
	moment   Moment
	wholeDay bool
}

// In returns the last millisecond that is not after the end, in zone.
func (e End) In(zone *time.Location) time.Time {
	if !e.wholeDay {
		return e.moment.In(zone)
	}
	nextDay := e.moment
	nextDay.time = nextDay.time.AddDate(0, 0, 1)
	return nextDay.In(zone).Add(-time.Millisecond)
}

// UnmarshalTOML implements toml.Unmarshaler.
func (e *End) UnmarshalTOML(value any) error {
	text := written(value)
	moment, err := ParseMoment(text)
	*e = End{moment: moment, wholeDay: !strings.Contains(text, ":")}
	return err
}

// Crons are cron expressions. One may be written without a list.
type Crons []string

// UnmarshalTOML implements toml.Unmarshaler.
func (c *Crons) UnmarshalTOML(value any) error {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	for _, each := range list {
		text, isText := each.(string)
		if !isText {
			return fmt.Errorf(`%s is not a cron expression: write it in quotes, like "0 9 * * *"`, written(each))
		}
		*c = append(*c, text)
	}
	return nil
}

// Calendar is a way of counting days and months. The zero value is Gregorian.
type Calendar string

// The calendars.
const (
	Gregorian Calendar = "gregorian"
	Chinese   Calendar = "chinese"
)

// Choices returns the values that a manifest may write.
func (Calendar) Choices() []string { return names(Gregorian, Chinese) }
