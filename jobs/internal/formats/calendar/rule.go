package calendar

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"
)

const (
	maxRuleBytes  = 1000
	maxInterval   = 100_000
	maxDailyTimes = 24 * 60
)

// rule is an RRULE, less the parts that rrule-go cannot be trusted with. It
// cannot be interrupted, and loops for ever on a limit that never holds, as in
// FREQ=HOURLY;INTERVAL=2;BYHOUR=1 from an even hour.
type rule struct {
	options                 rrule.ROption
	hours, minutes, seconds []int
	count                   int
	until                   *stamp
}

func parseRule(text string, start stamp) (rule, error) {
	if len(text) > maxRuleBytes {
		return rule{}, fmt.Errorf("it is longer than %d bytes", maxRuleBytes)
	}
	var r rule
	var parts []string
	for part := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(text, " ", "")), ";") {
		if until, ok := strings.CutPrefix(part, "UNTIL="); ok {
			last, err := parseUntil(until, start)
			if err != nil {
				return rule{}, err
			}
			r.until = &last
		} else if part != "" && !strings.HasPrefix(part, "X-") {
			parts = append(parts, part)
		}
	}
	o, err := rrule.StrToROption(strings.Join(parts, ";"))
	if err != nil {
		return rule{}, err
	}
	o.Interval = max(o.Interval, 1)
	r.count, o.Count = o.Count, 0
	if o.Freq >= rrule.HOURLY {
		r.hours, o.Byhour = o.Byhour, nil
	}
	if o.Freq >= rrule.MINUTELY {
		r.minutes, o.Byminute = o.Byminute, nil
	}
	if o.Freq == rrule.SECONDLY {
		r.seconds, o.Bysecond = o.Bysecond, nil
	}
	r.options = *o
	return r, checkOptions(o)
}

// parseUntil returns a series' last moment. A date includes its whole day.
func parseUntil(text string, start stamp) (stamp, error) {
	until, err := parseStamp(text, start.zone, start.zone)
	if until.isDate {
		until.wall = until.wall.Add(day - time.Second)
	}
	// An all-day series should end at a date. Exporters write a day's edge in UTC instead.
	if start.isDate && (strings.HasSuffix(text, "T000000Z") || strings.HasSuffix(text, "T235959Z")) {
		until.zone = start.zone
	}
	return until, err
}

// checkOptions refuses what no calendar program writes, and would make rrule-go
// panic, spin or fill the memory.
func checkOptions(o *rrule.ROption) error {
	withinMonth := o.Freq == rrule.MONTHLY || o.Freq == rrule.YEARLY && len(o.Bymonth) > 0
	switch {
	case o.Interval > maxInterval:
		return fmt.Errorf("INTERVAL is over %d", maxInterval)
	case len(o.Byeaster) > 0:
		return errors.New("BYEASTER is not part of iCalendar")
	case len(o.Bysetpos) > 0 && o.Freq > rrule.WEEKLY:
		return errors.New("BYSETPOS needs a FREQ of WEEKLY, MONTHLY or YEARLY")
	case max(len(o.Byhour), 1)*max(len(o.Byminute), 1)*max(len(o.Bysecond), 1) > maxDailyTimes:
		return fmt.Errorf("it lists more than %d times of day", maxDailyTimes)
	case withinMonth && slices.ContainsFunc(o.Byweekday, func(d rrule.Weekday) bool { return d.N() > 5 || d.N() < -5 }):
		return errors.New("BYDAY counts more than 5 weeks in a month")
	}
	return nil
}

func (r rule) allows(wall time.Time) bool {
	within := func(limit []int, n int) bool { return len(limit) == 0 || slices.Contains(limit, n) }
	return within(r.hours, wall.Hour()) && within(r.minutes, wall.Minute()) && within(r.seconds, wall.Second())
}

// skipTo moves a series' start by whole intervals to shortly before first, so
// that its age costs nothing. Months and years are few, and a COUNT has to be
// counted from the start.
func (r rule) skipTo(start, first time.Time) time.Time {
	unit := [...]int64{rrule.WEEKLY: 7 * 86400, rrule.DAILY: 86400, rrule.HOURLY: 3600, rrule.MINUTELY: 60, rrule.SECONDLY: 1}
	step := unit[r.options.Freq] * int64(r.options.Interval)
	if step == 0 || r.count > 0 {
		return start
	}
	steps := max((first.Unix()-start.Unix())/step-1, 0)
	return time.Unix(start.Unix()+steps*step, 0).UTC()
}
