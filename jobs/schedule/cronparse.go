package schedule

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	cronlib "github.com/netresearch/go-cron"
	"golang.org/x/text/width"

	"github.com/vigil/vigil/jobs/lunar"
)

const (
	cronSyntax = cronlib.Minute | cronlib.Hour | cronlib.Dom | cronlib.Month | cronlib.Dow |
		cronlib.DowNth | cronlib.DowLast | cronlib.DomL
	maxCronBytes = 500
)

// The places of the five fields.
const (
	minuteField = iota
	hourField
	dayField
	monthField
	weekdayField
	fieldCount
)

func parseCron(text string, zone *time.Location, moon *lunar.Calendar) (*cron, error) {
	if len(text) > maxCronBytes {
		return nil, fmt.Errorf("cron is longer than %d bytes: use ranges and steps", maxCronBytes)
	}
	fields, err := cronFields(text)
	if err != nil {
		return nil, err
	}
	spec, ok := parseFields(fields)
	if !ok {
		return nil, blameField(text, fields)
	}
	starred := func(field int) bool { return strings.IndexAny(fields[field], "*?") == 0 }
	return &cron{
		text:      strings.Join(fields, " "),
		zone:      zone,
		moon:      moon,
		minutes:   set(spec.Minute) & allMinutes,
		hours:     set(spec.Hour) & allHours,
		days:      set(spec.Dom) & allDays,
		months:    set(spec.Month) & allMonths,
		weekdays:  set(spec.Dow) & allWeekdays,
		lastDays:  spec.DomConstraints,
		nthDays:   spec.DowConstraints,
		eitherDay: !starred(dayField) && !starred(weekdayField),
		fixedTime: !starred(minuteField) && !starred(hourField),
	}, nil
}

// spacedComma matches a comma as it is typed in prose. No field ends in one, so the spaces mean nothing.
var spacedComma = regexp.MustCompile(` *[,、] *`)

// cronFields returns the five fields that text stands for.
func cronFields(text string) ([]string, error) {
	line := spacedComma.ReplaceAllString(strings.ToLower(strings.TrimSpace(width.Fold.String(text))), ",")
	switch line {
	case "@yearly", "@annually":
		line = "0 0 1 1 *"
	case "@monthly":
		line = "0 0 1 * *"
	case "@weekly":
		line = "0 0 * * 0"
	case "@daily", "@midnight":
		line = "0 0 * * *"
	case "@hourly":
		line = "0 * * * *"
	case "@reboot":
		return nil, fmt.Errorf(`cron %q names no time: use every, which first runs when the job appears`, text)
	}
	fields := strings.Fields(line)
	switch {
	case strings.HasPrefix(line, "@"):
		return nil, fmt.Errorf(`cron %q is unknown: use @hourly, @daily, @weekly, @monthly or @yearly, or every = "30m" for an interval`, text)
	case strings.Contains(line, "tz="):
		return nil, fmt.Errorf("cron %q holds a time zone: move it to the key tz", text)
	case len(fields) >= 2*fieldCount-1:
		return nil, fmt.Errorf(`cron %q holds several expressions: write them as a list, like ["30 8 * * *", "0 14 * * *"]`, text)
	case len(fields) == fieldCount+1:
		return nil, fmt.Errorf(`cron %q has six fields and takes five: drop the seconds or the year, or use every = "30s"`, text)
	case len(fields) != fieldCount:
		return nil, fmt.Errorf(`cron %q needs five fields and has %d: write minute, hour, day of month, month and day of week, as in "0 9 * * 1-5"`, text, len(fields))
	}
	// The last Friday is commonly "5L", which the parser spells "5#L".
	fields[weekdayField] = strings.ReplaceAll(strings.ReplaceAll(fields[weekdayField], "#l", "l"), "l", "#l")
	return fields, nil
}

func parseFields(fields []string) (*cronlib.SpecSchedule, bool) {
	parsed, err := cronlib.MustNewParser(cronSyntax).Parse(strings.Join(fields, " "))
	spec, ok := parsed.(*cronlib.SpecSchedule)
	return spec, ok && err == nil
}

// blameField finds the field that does not parse, by trying each alone.
func blameField(text string, fields []string) error {
	help := [fieldCount]struct{ name, hint string }{
		{"minute", `0-59, as in "30", "0,30" or "*/15"; for a step of 60 or more use every`},
		{"hour", `0-23, as in "9", "9-17" or "*/2"; for a step of 24 or more use every`},
		{"day of month", `1-31, or "L" for the last day`},
		{"month", "1-12 or jan-dec"},
		{"day of week", `0-7 or sun-sat, "fri#2" for the second Friday or "5L" for the last`},
	}
	for i, field := range fields {
		alone := strings.Fields("* * * * *")
		alone[i] = field
		if _, ok := parseFields(alone); !ok {
			return fmt.Errorf("cron %q: the %s %q is out of range or malformed: use %s", text, help[i].name, field, help[i].hint)
		}
	}
	return fmt.Errorf(`cron %q is malformed: write it like "0 9 * * 1-5"`, text)
}
