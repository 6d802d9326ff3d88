package feed

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/vigil/vigil/jobs/text/plain"
)

// maxSpelling is the length in bytes beyond which a text is no date.
const maxSpelling = 120

// dateReader reads one feed's dates as people spell them. It takes the clock and the
// zone out of each, because dateparse reads a zone that it does not know as UTC.
type dateReader struct {
	local *time.Location
	// chinese says that CST is China's.
	chinese bool
	// loaded holds the zones that have been looked up. One that does not exist is nil.
	loaded map[string]*time.Location
}

func newDateReader(local *time.Location, chinese bool) dateReader {
	return dateReader{local: local, chinese: chinese, loaded: map[string]*time.Location{}}
}

// first returns Entry.Time and Entry.UnreadDate: the first of the texts that can
// be read in full, or else what can be made of them.
func (r dateReader) first(texts []string) (t time.Time, unread string) {
	for _, text := range texts {
		read, whole := r.read(text)
		if whole {
			return read.UTC(), ""
		}
		if t.IsZero() && !read.IsZero() {
			t, unread = read.UTC(), text
		}
	}
	return t, plain.Cut(plain.Line(cmp.Or(unread, cmp.Or(texts...))), maxSpelling)
}

// read returns the zero time for what is no date. It reports false for that, and for a zone that is not known.
func (r dateReader) read(text string) (time.Time, bool) {
	if len(text) > maxSpelling {
		return time.Time{}, false
	}
	for _, layout := range [...]string{time.RFC1123Z, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil && isPlausible(t) {
			return t, true
		}
	}
	if written, ok := splitDate(respell(text)); ok {
		zone, known := r.zone(written.zone)
		if t := written.in(zone); isPlausible(t) {
			return t, known
		}
	}
	if t, ok := parseDate(text, r.local); ok {
		return t, true
	}
	return time.Time{}, false
}

// respellings turn other ways to write a date into those that splitDate takes. They apply in order.
var respellings = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`\(?(?:星期|週|周|禮拜|礼拜)[一二三四五六日天]\)?,?|\([一二三四五六日]\)|^[一二三四五六日],`), " "},
	{regexp.MustCompile(`(\d{3,4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日號号일]?`), "$1-$2-$3 "},
	{regexp.MustCompile(`(\d\d?)\s*[時时點点]\s*(\d\d?)(?:\s*分)?(?:\s*(\d\d?)\s*秒)?`), "$1:$2:0$3"},
	{regexp.MustCompile(`(\d\d?)\s*[時时點点]半`), "$1:30"},
	{regexp.MustCompile(`(\d\d?)\s*[時时點点]整?`), "$1:00"},
	{regexp.MustCompile(`(?:上午|早上|清晨|凌晨)\s*([\d:]+)`), " $1 am "},
	{regexp.MustCompile(`(?:晚上|晚間|晚间)\s*12(:[\d:]+)`), " 24$1 "},
	{regexp.MustCompile(`中午\s*(11:)`), " $1"},
	{regexp.MustCompile(`(?:中午|下午|傍晚|晚上|晚間|晚间)\s*([\d:]+)`), " $1 pm "},
	{regexp.MustCompile(`(?i)^\s*(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?[\s,]+`), ""},
	{regexp.MustCompile(`(?i)(\d)\s*([ap])\.?m\b\.?`), "$1 ${2}m"},
	{regexp.MustCompile(`(?i)(^|\s)(\d\d?)(?:\.(\d\d))? ([ap]m)\b`), "$1$2:0$3 $4"},
	{regexp.MustCompile(`(?i)(?:12(?::00)? )?\bnoon\b`), "12:00"},
	{regexp.MustCompile(`(?i)(\d)(?:st|nd|rd|th)\b(?: of\b)?`), "$1"},
	{regexp.MustCompile(`^(\d{4})(\d\d)(\d\d)[T ]?(\d\d)(\d\d)(\d\d)`), "$1-$2-$3 $4:$5:$6"},
	{regexp.MustCompile(`^(\d\d?)\.(\d\d?)\.(\d{4})`), "$3-$2-$1"}, // Those who write dots put the day first.
}

var (
	// numberedMonth matches a month that stands where English has its name, as in "04 三月 2026" and "04 3月 2026".
	numberedMonth = regexp.MustCompile(`(?:^|\s)(?:\d\d?|十[一二]?|[一二三四五六七八九])月\s`)
	// republicYear matches a year of Taiwan's calendar, whose first was 1912.
	republicYear = regexp.MustCompile(`^(?:中華)?(?:民國)?\s*(1\d\d)[-/.](\d\d?)[-/.]`)
)

func respell(text string) string {
	text = plain.Line(width.Fold.String(text))
	for _, r := range respellings {
		if r.pattern.MatchString(text) {
			text = r.pattern.ReplaceAllString(text, r.replacement)
		}
	}
	text = numberedMonth.ReplaceAllStringFunc(text, func(month string) string {
		month = strings.TrimSuffix(strings.TrimSpace(month), "月")
		n := cmp.Or(number(month), 1+slices.Index(strings.Fields("一 二 三 四 五 六 七 八 九 十 十一 十二"), month))
		return " " + time.Month(n).String() + " "
	})
	if m := republicYear.FindStringSubmatch(text); m != nil {
		text = fmt.Sprintf("%d-%s-%s", 1911+number(m[1]), m[2], text[len(m[0]):])
	}
	return strings.TrimSpace(text)
}

// writtenDate is a date taken apart.
type writtenDate struct {
	day   time.Time
	clock time.Duration
	zone  string
}

func (d writtenDate) in(zone *time.Location) time.Time {
	wall := d.day.Add(d.clock)
	return time.Date(wall.Year(), wall.Month(), wall.Day(), wall.Hour(), wall.Minute(), wall.Second(), wall.Nanosecond(), zone)
}

var (
	// clockSyntax allows the zero that respellings put before a number that may be missing.
	clockSyntax = regexp.MustCompile(`(?i)(?:^|[\sT,:_])([01]?\d|2[0-4]):(0?[0-5]?\d)(?::(0?[0-5]?\d|60)(?:[.,:](\d{1,9}))?)?(?: ([ap])m\b)?`)
	// trailingYear matches the year where it follows the clock, as in "Mar 4 12:00:00 CST 2026".
	trailingYear = regexp.MustCompile(`\s(?:19|20)\d\d$`)
	// leadingZone and trailingZone match a zone beside a date that has no clock after it.
	leadingZone  = regexp.MustCompile(`^\s*(?:[A-Z]{1,4}T|UTC|[+-]\d\d:?\d\d)\b`)
	trailingZone = regexp.MustCompile(`(?:\s[A-Z]{1,4}T|\sUTC|Z|\s?\+\d\d:?\d\d|\s-\d{4}|-\d\d:\d\d)$`)
	// joiner matches what stands between a date and its clock.
	joiner = regexp.MustCompile(`(?i)^(?:[\s,|–-]|on\s)+|(?:[\s,|@–-]|\sat)+$`)
)

func splitDate(text string) (d writtenDate, ok bool) {
	var day string
	if at := clockSyntax.FindStringIndex(text); at == nil {
		d.zone = trailingZone.FindString(text)
		day = strings.TrimSuffix(text, d.zone)
	} else {
		d.clock = clockOf(clockSyntax.FindStringSubmatch(text))
		before, after := text[:at[0]], text[at[1]:]
		if before == "" {
			d.zone = leadingZone.FindString(after)
			day = strings.TrimPrefix(after, d.zone)
		} else {
			year := trailingYear.FindString(after)
			day, d.zone = before+year, strings.TrimSuffix(after, year)
		}
	}
	d.day, ok = parseDate(joiner.ReplaceAllString(day, ""), time.UTC)
	// What has a time of day here is a count of seconds, or has a clock of another form.
	return d, ok && d.day.Equal(d.day.Truncate(24*time.Hour)) && !isCount(day)
}

// isCount reports whether a text is more digits than a date has, and so a Unix time.
func isCount(text string) bool {
	return len(text) > len("20060102") && strings.Trim(text, "0123456789") == ""
}

func clockOf(match []string) time.Duration {
	hour := number(match[1])
	switch strings.ToLower(match[5]) {
	case "a":
		hour %= 12
	case "p":
		hour = hour%12 + 12
	}
	fraction, _ := time.ParseDuration("0." + match[4] + "s") // It is digits, or nothing.
	return time.Duration(3600*hour+60*number(match[2])+number(match[3]))*time.Second + fraction
}

// number reads the digits that a pattern matched. Anything else is zero.
func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
