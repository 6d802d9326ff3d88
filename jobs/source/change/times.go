package change

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// The keys of the spans that hold times.
const (
	ageKey   = mask + "age"
	clockKey = mask + "clock"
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
	stampForm = regexp.MustCompile(`(?i)(` + dayForm + `)(?:(?:T|,? at |,? ?| [-|·] )(` + timeForm + `))?|(` + timeForm + `)(?:,? (?:[a-z]{2,4},? )?(?:on )?(` + dayForm + `))?`)
	// ageForm matches the likes of "3 minutes ago".
	ageForm = regexp.MustCompile(`(?i)\b(?:(?:about|over|almost|less than) )?(?:(?:\d+|an?|one|a few|few) ?(?:(?:second|sec|minute|min|hour|hr|day|week|wk|month|mo|year|yr)s?|[smhdwy]),? )+ago\b|` +
		`\b(?:just now|moments ago)\b|\bil y a \d+ (?:seconde|minute|heure|jour|semaine)s?|\bvor \d+ (?:sekunden?|minuten?|stunden?|tag(?:en)?|wochen?)|\bhace \d+ (?:segundo|minuto|hora|día|semana)s?|` +
		`(?:(?:\d+|[幾几半]) ?(?:秒[鐘钟]?|分[鐘钟]?|[個个]?小[時时]|時間|天|[週周]|[個个]月) ?)+前|剛剛|刚刚`)
	// posted matches the words beside which a Chinese "3 天前" is an age. Elsewhere it may be a deadline: three days before.
	posted = regexp.MustCompile(`^(?:更新|[發发][布佈表文]|[編编][輯辑]|回[覆复]|上[線线傳传]|建立|创建|留言|[來来]自)|(?:更新|[發发][布佈表文]|[編编][輯辑]|回[覆复]|上[線线傳传]|建立|创建|[時时][間间])[於于]?$`)
	// appointment matches the words of a time that is still to come, which a regular look can mistake for a clock in another zone.
	appointment = regexp.MustCompile(`(?i)\b(?:next|until|due|deadline|departs?|departure|arriv\w+|deliver\w*|starts?|ends?|opens?|closes?|expires?|available)\b|下一?[班次場场]|截止|[預预][計计]|[開开]始|[結结]束`)
	numberForm  = regexp.MustCompile(`\d+`)
)

// timeSpans returns the ages in a line, and the times that stand where the page keeps a clock.
func (n Noise) timeSpans(text string, links []span, seen slots) []span {
	spans := ages(text, links)
	if len(n.Clocks) == 0 {
		return spans
	}
	for _, s := range seen.stamps(text, links) {
		if slices.Contains(n.Clocks, s.slot) && !overlaps(spans, s.start, s.end) {
			spans = append(spans, span{start: s.start, end: s.end, key: clockKey})
		}
	}
	return spans
}

// overlaps reports whether a range meets one of the spans, which are in order.
func overlaps(spans []span, start, end int) bool {
	_, found := slices.BinarySearchFunc(spans, span{start: start, end: end}, func(s, target span) int {
		switch {
		case s.end <= target.start:
			return -1
		case s.start >= target.end:
			return 1
		}
		return 0
	})
	return found
}

func ages(text string, links []span) []span {
	if !slices.ContainsFunc([]string{" ago", " Ago", " AGO", "ust now", "前", "剛剛", "刚刚", "l y a ", "vor ", "Vor ", "ace "}, func(sign string) bool { return hasSign(text, sign) }) {
		return nil
	}
	var spans []span
	for _, match := range ageForm.FindAllStringIndex(text, -1) {
		start, end := match[0], match[1]
		if !overlaps(links, start, end) && (text[end-1] < utf8.RuneSelf || standsAsAge(text[:start], text[end:])) {
			spans = append(spans, span{start: start, end: end, key: ageKey})
		}
	}
	return spans
}

// hasSign is a quick test for a line that ageForm may match. A sign that ends in a space must come before a digit.
func hasSign(text, sign string) bool {
	for {
		_, rest, found := strings.Cut(text, sign)
		if !found || !strings.HasSuffix(sign, " ") || rest != "" && isDigit(rest[0]) {
			return found
		}
		text = rest
	}
}

// standsAsAge reports whether a Chinese age between two texts stands apart, or beside a word such as "updated".
func standsAsAge(before, after string) bool {
	const reach = 12
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	before, after = strings.TrimSpace(before[max(len(before)-reach, 0):]), strings.TrimSpace(after[:min(len(after), reach)])
	if posted.MatchString(before) || posted.MatchString(after) {
		return true
	}
	return !unicode.Is(unicode.Han, last) && !unicode.Is(unicode.Han, first) && !strings.HasSuffix(before, "於") && !strings.HasSuffix(before, "于")
}

// stamp is a date, a time of day or both, as a page writes them.
type stamp struct {
	start, end int
	day, time  string
	// slot names its place in the page: by the other words of its line, and by how many such came before it.
	slot string
	// isAppointment says that the words before it announce something.
	isAppointment bool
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
			if last := len(links) - 1; last >= 0 {
				place, _ := slices.BinarySearchFunc(links, s.start, func(l span, at int) int { return l.start - at })
				if place > 0 {
					next = max(next, links[place-1].end)
				}
			}
			lead := strings.Map(dropDigit, text[next:s.start])
			lead = strings.ToValidUTF8(lead[max(len(lead)-reach, 0):], "")
			shape := lead + "|" + strconv.FormatBool(s.day != "") + strconv.FormatBool(s.time != "")
			seen[shape]++
			s.slot, s.isAppointment = shortHash(shape+strconv.Itoa(seen[shape])), appointment.MatchString(lead)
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

const (
	// A clock may be so far behind the look, as on a page from a cache, or so far ahead of it.
	maxClockLag  = 3 * time.Minute
	maxClockLead = time.Minute
	// maxKnownClockLag is how far behind a slot that is known to be a clock may fall.
	maxKnownClockLag = 20 * time.Minute
)

// learnClocks takes a slot for a clock if it showed the time of both looks in one zone, and no longer once it shows
// another time. A date alone proves less, so it has to keep up twice.
func (n Noise) learnClocks(before, after Version) Noise {
	earlier := map[string]stamp{}
	for _, s := range stampsOf(before.Text) {
		earlier[s.slot] = s
	}
	for _, s := range stampsOf(after.Text) {
		was, ok := earlier[s.slot]
		switch {
		case !ok || was.day == s.day && was.time == s.time:
		case slices.Contains(n.Clocks, s.slot):
			if !slices.ContainsFunc(zoneOffsets(after.At), func(offset time.Duration) bool { return s.shows(after.At.UTC().Add(offset), maxKnownClockLag) }) {
				n.Clocks = without(n.Clocks, s.slot)
			}
		case s.isAppointment || !keptTime(was, s, before.At, after.At):
			n.SuspectClocks = without(n.SuspectClocks, s.slot)
		case s.time != "" || slices.Contains(n.SuspectClocks, s.slot):
			n.Clocks, n.SuspectClocks = with(n.Clocks, s.slot), without(n.SuspectClocks, s.slot)
		default:
			n.SuspectClocks = with(n.SuspectClocks, s.slot)
		}
	}
	return n
}

func keptTime(was, now stamp, before, after time.Time) bool {
	return slices.ContainsFunc(zoneOffsets(after), func(offset time.Duration) bool {
		return was.shows(before.UTC().Add(offset), maxClockLag) && now.shows(after.UTC().Add(offset), maxClockLag)
	})
}

// zoneOffsets returns the offsets from UTC that are in use, and that of at.
func zoneOffsets(at time.Time) []time.Duration {
	_, own := at.Zone()
	offsets := []time.Duration{time.Duration(own) * time.Second}
	for hours := -11; hours <= 14; hours++ {
		offsets = append(offsets, time.Duration(hours)*time.Hour)
	}
	for _, minutes := range []int{-210, -150, 210, 270, 330, 345, 390, 570, 630} {
		offsets = append(offsets, time.Duration(minutes)*time.Minute)
	}
	return offsets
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
