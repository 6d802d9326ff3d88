package calendar

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/vigil/vigil/jobs/text/words"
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
	// guessed says that a part was misspelt or left out, so the starts may be wrong.
	guessed bool
	// isException says that it is an EXRULE.
	isException bool
	// chinese is set for a rule that goes by the months of the Chinese calendar.
	chinese *chineseRule
}

var (
	errUnfollowable = errors.New("the rule cannot be followed")
	errLunarYears   = errors.New("the rule recurs yearly in a lunisolar calendar that is not worked out")
)

// parseRule reads what it can of a rule. With an error, only the rule's until is of use.
func parseRule(text string, start stamp) (rule, error) {
	if len(text) > maxRuleBytes {
		return rule{}, errUnfollowable
	}
	var r rule
	parts := r.split(text)
	if until, given := parts["UNTIL"]; given {
		r.until = parseUntil(until, start)
		r.guessed = r.guessed || r.until == nil
	}
	switch scale := cmp.Or(parts["RSCALE"], "GREGORIAN"); {
	case scale == "CHINESE":
		var err error
		if r.chinese, err = takeChinese(parts); err != nil {
			return r, err
		}
	case parts["FREQ"] == "YEARLY" && slices.Contains([]string{"DANGI", "HEBREW"}, scale):
		return r, errLunarYears
	case scale != "GREGORIAN":
		return r, errUnfollowable
	}
	var forLibrary []string
	for name, value := range parts {
		if name != "UNTIL" && name != "RSCALE" && name != "SKIP" {
			forLibrary = append(forLibrary, name+"="+value)
		}
	}
	o, err := rrule.StrToROption(strings.Join(forLibrary, ";"))
	if err != nil {
		return r, err
	}
	o.Interval = max(o.Interval, 1)
	r.count, o.Count = o.Count, 0
	if start.isDate { // RFC 5545 says to ignore the times of day in an all-day series.
		o.Byhour, o.Byminute, o.Bysecond = nil, nil, nil
	}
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
	if r.chinese != nil {
		return r, checkChinese(o, len(r.chinese.months) > 0)
	}
	r.takeDayFrom(start.wall, parts["SKIP"])
	if !isSafe(o) {
		return r, errUnfollowable
	}
	return r, nil
}

// split returns a rule's parts by name. It mends a misspelt name, and leaves out an unknown one.
func (r *rule) split(text string) map[string]string {
	known := []string{
		"FREQ", "UNTIL", "COUNT", "INTERVAL", "WKST", "RSCALE", "SKIP", "BYSETPOS",
		"BYSECOND", "BYMINUTE", "BYHOUR", "BYDAY", "BYMONTHDAY", "BYYEARDAY", "BYWEEKNO", "BYMONTH",
	}
	parts := map[string]string{}
	for part := range strings.SplitSeq(strings.ToUpper(strings.ReplaceAll(text, " ", "")), ";") {
		name, value, _ := strings.Cut(strings.TrimPrefix(part, "RRULE:"), "=")
		value = strings.Trim(value, ",")
		if value == "" || strings.HasPrefix(name, "X-") {
			continue
		}
		if !slices.Contains(known, name) {
			name, r.guessed = words.Closest(name, known), true
		}
		if name != "" {
			parts[name] = value
		}
	}
	return parts
}

// takeDayFrom fills in the day that a rule leaves to its start, so that the start can be
// moved. skip is RFC 7529's word for what becomes of a day that a month lacks.
func (r *rule) takeDayFrom(start time.Time, skip string) {
	const shortestMonth, dayAfterFebruary28 = 28, 60
	o := &r.options
	if o.Freq > rrule.MONTHLY || len(o.Byyearday)+len(o.Bymonthday)+len(o.Byweekday) > 0 {
		return
	}
	if len(o.Byweekno) > 0 {
		weekdays := []rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}
		o.Byweekday = []rrule.Weekday{weekdays[start.Weekday()]}
		return
	}
	o.Bymonthday = []int{start.Day()}
	if o.Freq == rrule.YEARLY && len(o.Bymonth) == 0 {
		o.Bymonth = []int{int(start.Month())}
	}
	switch {
	case start.Day() <= shortestMonth || skip == "" || skip == "OMIT":
	case skip == "BACKWARD" && (o.Freq == rrule.MONTHLY || len(o.Bymonth) == 1):
		for earlier := shortestMonth; earlier < start.Day(); earlier++ {
			o.Bymonthday = append(o.Bymonthday, earlier)
		}
		o.Bysetpos = []int{-1}
	case skip == "FORWARD" && slices.Equal(o.Bymonth, []int{int(time.February)}):
		o.Bymonth, o.Bymonthday, o.Byyearday = nil, nil, []int{dayAfterFebruary28}
	default:
		r.guessed = true
	}
}

// parseUntil returns a series' last moment, or nil. A date includes its whole day.
func parseUntil(text string, start stamp) *stamp {
	until, ok := parseStamp(text, start.zone, start.zone)
	if !ok {
		return nil
	}
	if start.isDate || until.isDate {
		until = start.at(until.meantDay(start.zone).Add(day - time.Second))
	}
	return &until
}

// isSafe refuses what no calendar program writes, and would make rrule-go
// panic, spin or fill the memory.
func isSafe(o *rrule.ROption) bool {
	withinMonth := o.Freq == rrule.MONTHLY || o.Freq == rrule.YEARLY && len(o.Bymonth) > 0
	pastFifthWeek := func(d rrule.Weekday) bool { return d.N() > 5 || d.N() < -5 }
	switch {
	case o.Interval > maxInterval,
		len(o.Bysetpos) > 0 && o.Freq > rrule.WEEKLY,
		max(len(o.Byhour), 1)*max(len(o.Byminute), 1)*max(len(o.Bysecond), 1) > maxDailyTimes,
		withinMonth && slices.ContainsFunc(o.Byweekday, pastFifthWeek):
		return false
	}
	return true
}

func (r rule) allows(wall time.Time) bool {
	within := func(limit []int, n int) bool { return len(limit) == 0 || slices.Contains(limit, n) }
	return within(r.hours, wall.Hour()) && within(r.minutes, wall.Minute()) && within(r.seconds, wall.Second())
}

// skipTo moves a series' start by whole intervals to shortly before first, so
// that its age costs nothing. A COUNT has to be counted from the start.
func (r rule) skipTo(start, first time.Time) time.Time {
	switch {
	case r.count > 0:
		return start
	case r.options.Freq == rrule.YEARLY:
		years := wholeSteps(int64(first.Year()-start.Year()), int64(r.options.Interval))
		if years == 0 {
			return start
		}
		return start.AddDate(int(years), 1-int(start.Month()), 1-start.Day())
	case r.options.Freq == rrule.MONTHLY:
		months := wholeSteps(int64(12*(first.Year()-start.Year())+int(first.Month()-start.Month())), int64(r.options.Interval))
		if months == 0 {
			return start
		}
		return start.AddDate(0, int(months), 1-start.Day())
	}
	unit := [...]int64{rrule.WEEKLY: 7 * 86400, rrule.DAILY: 86400, rrule.HOURLY: 3600, rrule.MINUTELY: 60, rrule.SECONDLY: 1}
	seconds := wholeSteps(first.Unix()-start.Unix(), unit[r.options.Freq]*int64(r.options.Interval))
	return time.Unix(start.Unix()+seconds, 0).UTC()
}

// wholeSteps returns the multiple of step that leaves at least one step of distance, or zero.
func wholeSteps(distance, step int64) int64 { return max(distance/step-1, 0) * step }
