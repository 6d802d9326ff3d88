package command

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/width"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

// spelledUnit matches a unit of time as people write it, in English or Chinese. Each group is one of units.
var spelledUnit = regexp.MustCompile(`\s*(?:(seconds?|secs?|秒[鐘钟]?)|(minutes?|mins?|分[鐘钟]?)|(hours?|hrs?|[個个]?小[時时])|(days?|天)|(weeks?|[週周]|[個个]?星期))\s*`)

// parseLength reads a duration as a manifest writes it, or in words: "2 hours", "1 hour 30 minutes", "2小時".
func parseLength(text string) (time.Duration, error) {
	const units = "smhdw"
	text = spelledUnit.ReplaceAllStringFunc(text, func(unit string) string {
		group := slices.IndexFunc(spelledUnit.FindStringSubmatch(unit)[1:], func(word string) bool { return word != "" })
		return units[group : group+1]
	})
	length, err := manifest.ParseDuration(text)
	return length.Std(), err
}

// timeFlag is a flag's day or time. A day takes the time of day that follows it, which nobody puts in quotes.
type timeFlag string

// Decode implements kong.MapperValue.
func (f *timeFlag) Decode(ctx *kong.DecodeContext) error {
	var text string
	if err := ctx.Scan.PopValueInto("time", &text); err != nil {
		return err
	}
	_, isWeekday := daysUntil(strings.ToLower(text), time.Sunday)
	_, dateErr := time.Parse(time.DateOnly, plainDashes(text))
	if _, err := time.Parse("15:04", ctx.Scan.Peek().String()); err == nil && (isWeekday || dateErr == nil) {
		text += " " + ctx.Scan.Pop().String()
	}
	*f = timeFlag(text)
	return nil
}

// parseUntil reads a duration, or a day with or without a time, in the zone of now. A day alone means its start.
func parseUntil(text string, now time.Time) (time.Time, error) {
	words := strings.Fields(strings.ToLower(plainDashes(width.Fold.String(text))))
	if len(words) == 0 {
		return time.Time{}, message.Error("pause.unreadable", "text", strconv.Quote(text))
	}
	if len(words) > 1 && (words[0] == "until" || words[0] == "for") {
		words = words[1:]
	}
	if length, err := parseLength(strings.Join(words, " ")); err == nil {
		if length == 0 {
			return time.Time{}, message.Error("pause.zeroLength")
		}
		return now.Add(length), nil
	}
	if _, err := strconv.Atoi(words[0]); err == nil && len(words) == 1 {
		return time.Time{}, message.Error("pause.noUnit", "text", strconv.Quote(text))
	}
	if clock, err := time.Parse("15:04", words[0]); err == nil && len(words) == 1 { // A time alone is the next such.
		words = []string{"today", clock.Format("15:04")}
		if words[1] <= now.Format("15:04") {
			words[0] = "tomorrow"
		}
	}
	if days, named := daysUntil(words[0], now.Weekday()); named {
		words[0] = time.Date(now.Year(), now.Month(), now.Day()+days, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
	}
	moment, err := manifest.ParseMoment(strings.Join(words, " "))
	if err != nil {
		return time.Time{}, message.Error("pause.unreadable", "text", strconv.Quote(text))
	}
	until := moment.In(now.Location())
	if !until.After(now) {
		return time.Time{}, message.Error("pause.past", "time", message.Moment(until, now))
	}
	return until, nil
}

// daysUntil reads a day's name in English or Chinese. A weekday is the next one, never today.
func daysUntil(name string, today time.Weekday) (days int, named bool) {
	switch name {
	case "today", "今天":
		return 0, true
	case "tomorrow", "明天":
		return 1, true
	}
	numerals := []string{"日", "一", "二", "三", "四", "五", "六"}
	for days := 1; days <= 7; days++ {
		weekday := (today + time.Weekday(days)) % 7
		english := strings.ToLower(weekday.String())
		if len(name) >= 3 && strings.HasPrefix(english, name) {
			return days, true
		}
		for _, week := range []string{"週", "周", "星期", "禮拜", "礼拜"} {
			if name == week+numerals[weekday] || weekday == time.Sunday && name == week+"天" {
				return days, true
			}
		}
	}
	return 0, false
}
