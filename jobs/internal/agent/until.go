package agent

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/text/plain"
)

// Until is how long the model said that its silence holds, in its own words:
// "until 17:45" or "for 20m", with or without the first word. It is empty if the model did not say.
type Until string

// ErrUnreadableTime says that an Until is neither a time nor a duration.
var ErrUnreadableTime = errors.New("the time cannot be read")

// Time returns when the silence ends, which may have passed. now is when it was said, in the job's zone.
// With no Until it returns the zero time, and with one that cannot be read, ErrUnreadableTime.
func (u Until) Time(now time.Time) (time.Time, error) {
	if u == "" {
		return time.Time{}, nil
	}
	words := strings.ToLower(plain.Line(string(u)))
	words = strings.TrimPrefix(strings.TrimPrefix(words, "until "), "for ")
	if d, ok := readDuration(words); ok {
		return now.Add(d), nil
	}
	if t, ok := readClock(words, now); ok {
		return t, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04 Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.ToUpper(words), now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, ErrUnreadableTime
}

func (u Until) readable() bool {
	_, err := u.Time(time.Time{})
	return err == nil
}

var durationPart = regexp.MustCompile(`^(\d{1,5}(?:\.\d+)?|an? ) ?(seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d) ?`)

// readDuration reads "20m", "1h30m", "2 hours" and "an hour".
func readDuration(words string) (total time.Duration, ok bool) {
	const maxParts = 4
	units := map[byte]time.Duration{'s': time.Second, 'm': time.Minute, 'h': time.Hour, 'd': 24 * time.Hour}
	for range maxParts {
		part := durationPart.FindStringSubmatch(words)
		if part == nil {
			break
		}
		amount, err := strconv.ParseFloat(part[1], 64)
		if err != nil { // It is an article.
			amount = 1
		}
		const year = 365 * 24 * time.Hour
		total += min(time.Duration(amount*float64(units[part[2][0]])), year)
		words = words[len(part[0]):]
		ok = true
	}
	return total, ok && words == ""
}

var clockForm = regexp.MustCompile(`^(?:(today|tomorrow) (?:at )?)?(\d\d?(?::\d\d){0,2}) ?([ap]m)?(?: (today|tomorrow))?$`)

// readClock reads "17:45", "5pm" and "tomorrow 08:00". With no day, a time that
// passed in the last twelve hours stays passed, since a slow reply can miss it.
func readClock(words string, now time.Time) (time.Time, bool) {
	match := clockForm.FindStringSubmatch(words)
	if match == nil {
		return time.Time{}, false
	}
	day := match[1] + match[4]
	for _, layout := range []string{"15:04", "15:04:05", "3pm", "3:04pm"} {
		clock, err := time.Parse(layout, match[2]+match[3])
		if err != nil {
			continue
		}
		t := time.Date(now.Year(), now.Month(), now.Day(), clock.Hour(), clock.Minute(), clock.Second(), 0, now.Location())
		if day == "tomorrow" || day == "" && now.Sub(t) > 12*time.Hour {
			t = t.AddDate(0, 0, 1)
		}
		return t, true
	}
	return time.Time{}, false
}

var (
	// untilLine matches a line that is a token, "until" or "for", and more.
	untilLine = regexp.MustCompile(`^[^\pL\pN]*` + token + closes + `[ \t]+[(\[]?(?i:(until|for))[ \t]+` + opens + `(.+?)` + closes + `\s*$`)
	// fewWords matches up to four short words with no punctuation between them.
	fewWords = regexp.MustCompile(`^(?:(?:[\p{Latin}\d:./+'’()_-]{0,24}[\p{Latin}\d)]|\p{Han}{1,5})(?: |$)){1,4}$`)
	// vagueSpan matches what makes the words after "for" a length of time.
	vagueSpan = regexp.MustCompile(`(?i)^\S+$|\b(now|while|bit|moment|day|today|tonight|night|morning|afternoon|evening|weekend|(second|minute|hour|day|week|month)s?)$`)
	zoneName  = regexp.MustCompile(`^\(?(?:UTC|GMT|[A-Z]{2,3}T|[A-Z]\w+/\w+|local(?: time)?|[+-]\d\d:?\d\d)[+\d:-]*\)?$`)
)

// untilIn returns the Until of a line that is only a token and a time. Words that
// cannot be read as a time count only if they are too few to be a message.
func untilIn(line string) (Until, bool) {
	match := untilLine.FindStringSubmatch(line)
	if match == nil {
		return "", false
	}
	preposition, rest := strings.ToLower(match[1]), match[2]
	until := Until(preposition + " " + rest)
	if until.readable() {
		return until, true
	}
	if !fewWords.MatchString(rest) || preposition == "for" && !vagueSpan.MatchString(rest) {
		return "", false
	}
	words := strings.Fields(rest)
	for n := len(words) - 1; n > 0; n-- {
		if Until(strings.Join(words[:n], " ")).readable() { // What follows a time is a zone, or else a message.
			return until, zoneName.MatchString(strings.Join(words[n:], " "))
		}
	}
	return until, true
}
