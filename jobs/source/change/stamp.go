package change

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	weekdayForm = `(?:\b(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?\b\.?|[(（]?(?:星期|[週周])[一二三四五六日天][)）]?|[(（][一二三四五六日月火水木金土][)）])`
	monthForm   = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?`
	dateForm    = `(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|(?:\d{2,4} ?年 ?)?\d{1,2} ?月 ?\d{1,2} ?[日號号]|` +
		`\b` + monthForm + ` \d{1,2}(?:st|nd|rd|th)?\b(?:,? \d{4})?|\d{1,2}(?:st|nd|rd|th|\.)?[ -]` + monthForm + `(?:,?[ -]\d{4})?)`
	dayForm  = `(?:` + weekdayForm + `,? ?)?` + dateForm + `(?: ?` + weekdayForm + `)?`
	timeForm = `(?:(?:[上下中]午|晚上|凌晨|早上) ?)?\d{1,2}(?:[:：]\d\d(?:[:：]\d\d(?:[.,]\d+)?)?|[時时點点]\d{1,2}分(?:\d{1,2}秒)?)(?: ?[ap]\.?m\b\.?)?`
)

var (
	// stampForm matches a date, a time of day, or both.
	stampForm  = regexp.MustCompile(`(?i)(` + dayForm + `)(?:(?:T|,? at |,? ?| [-|·] )(` + timeForm + `))?|(` + timeForm + `)(?:,? (?:[a-z]{2,4},? )?(?:on )?(` + dayForm + `))?`)
	numberForm = regexp.MustCompile(`\d+`)
)

// stamp is a date, a time of day or both, as a page writes them.
type stamp struct {
	start, end int
	day, time  string
	// slot names its place in the page: by the words before it, and by how many such came before it.
	slot string
	// lead is the words before it.
	lead string
}

// slots counts a page's stamps by the words around them.
type slots map[string]int

func (seen slots) stamps(text string, links []span) []stamp {
	if !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	const reach = 40
	var stamps []stamp
	next := 0
	for _, w := range numberWindows(text, links) {
		part := text[w.start:w.end]
		for _, match := range stampForm.FindAllStringSubmatchIndex(part, -1) {
			group := func(i int) string { return part[max(match[2*i], 0):max(match[2*i+1], 0)] }
			s := stamp{start: w.start + match[0], end: w.start + match[1], day: group(1) + group(4), time: group(2) + group(3)}
			if place, _ := slices.BinarySearchFunc(links, s.start, func(l span, at int) int { return l.start - at }); place > 0 {
				next = max(next, links[place-1].end)
			}
			lead := strings.Map(dropDigit, text[next:s.start])
			lead = strings.ToValidUTF8(lead[max(len(lead)-reach, 0):], "")
			shape := lead + "|" + strconv.FormatBool(s.day != "") + strconv.FormatBool(s.time != "")
			seen[shape]++
			s.slot, s.lead = shortHash(shape+strconv.Itoa(seen[shape])), lead
			stamps, next = append(stamps, s), s.end
		}
	}
	return stamps
}

// numberWindows returns the stretches of a line that lie near a digit and outside links, since stampForm is slow on prose.
func numberWindows(text string, links []span) []span {
	const reach = 24
	var windows []span
	from := 0
	for _, link := range append(slices.Clip(links), span{start: len(text), end: len(text)}) {
		for i := from; i < link.start; i++ {
			if !isDigit(text[i]) {
				continue
			}
			start, end := max(i-reach, from), min(i+reach, link.start)
			if last := len(windows) - 1; last >= 0 && windows[last].end >= start {
				windows[last].end = end
			} else {
				windows = append(windows, span{start: start, end: end})
			}
		}
		from = link.end
	}
	return windows
}

func shortHash(text string) string { return digest(Version{Text: text}, nil)[:12] }

func stampsOf(text string) []stamp {
	var all []stamp
	seen := slots{}
	for _, whole := range nonBlankLines(text) {
		all = append(all, seen.stamps(whole, linkSpans(whole))...)
	}
	return all
}

// shows reports whether a stamp can be a clock's reading at a wall time, or up to lag before it.
func (s stamp) shows(wall time.Time, lag time.Duration) bool {
	if s.time == "" {
		return namesDay(s.day, wall) || namesDay(s.day, wall.Add(-lag))
	}
	const day = 24 * time.Hour
	latest := wall.Add(maxClockLead)
	shown := latest.Truncate(day).Add(timeOfDay(s.time))
	if shown.After(latest) {
		shown = shown.Add(-day)
	}
	return wall.Sub(shown) <= lag && (s.day == "" || namesDay(s.day, shown))
}

func numbersIn(text string) []int {
	var numbers []int
	for _, digits := range numberForm.FindAllString(text, 3) {
		number, _ := strconv.Atoi(digits)
		numbers = append(numbers, number)
	}
	return numbers
}

func timeOfDay(text string) time.Duration {
	numbers := append(numbersIn(text), 0)
	hour, text := numbers[0], strings.ToLower(text)
	switch {
	case strings.ContainsAny(text, "p下晚"):
		hour = hour%12 + 12
	case strings.ContainsAny(text, "a凌早") || strings.Contains(text, "上午"):
		hour %= 12
	}
	return time.Duration(hour)*time.Hour + time.Duration(numbers[1])*time.Minute + time.Duration(numbers[2])*time.Second
}

// namesDay reports whether a date, in any of the usual orders, can be that of at.
func namesDay(text string, at time.Time) bool {
	const republicEpoch = 1911 // Taiwan counts years from 1912.
	year, month, day := at.Date()
	isYear := func(number int) bool { return number == year || number == year%100 || number == year-republicEpoch }
	n := numbersIn(text)
	switch {
	case strings.Contains(strings.ToLower(text), strings.ToLower(month.String()[:3])):
		return n[0] == day && (len(n) == 1 || isYear(n[1]))
	case len(n) == 2:
		return n[0] == int(month) && n[1] == day
	case len(n) == 3:
		return isYear(n[0]) && n[1] == int(month) && n[2] == day || isYear(n[2]) && (n[0] == day && n[1] == int(month) || n[0] == int(month) && n[1] == day)
	}
	return false
}
