package change

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The keys of the spans that hold times.
const (
	ageKey    = mask + "age"
	oldAgeKey = ageKey + "OfDays"
	clockKey  = mask + "clock"
)

var (
	// ageForm matches the likes of "3 minutes ago".
	ageForm = regexp.MustCompile(`(?i)\b(?:(?:about|over|almost|less than) )?(?:(?:\d+|an?|one|a few|few) ?(?:(?:second|sec|minute|min|hour|hr|day|week|wk|month|mo|year|yr)s?\.?|[smhdwy]),? )+ago\b|` +
		`\b(?:just now|moments ago)\b|\bil y a \d+ (?:seconde|minute|heure|jour|semaine)s?|\bvor \d+ (?:sekunden?|minuten?|stunden?|tag(?:en)?|wochen?)|\bhace \d+ (?:segundo|minuto|hora|día|semana)s?|` +
		`(?:(?:\d+|[幾几半]|[一二兩两三四五六七八九十]{1,3}) ?(?:秒[鐘钟]?|分[鐘钟]?|[個个]?小[時时]|時間|天|[週周]|[個个]月) ?)+前|剛剛|刚刚`)
	// posted matches the words beside which a Chinese "3 天前" is an age. Elsewhere it may be a deadline: three days before.
	posted = regexp.MustCompile(`^(?:更新|[發发][布佈表文]|[編编][輯辑]|回[覆复]|上[線线傳传]|建立|创建|留言|[來来]自)|(?:更新|[發发][布佈表文]|[編编][輯辑]|回[覆复]|上[線线傳传]|建立|创建|[時时][間间])[於于]?$`)
	// mishap matches the words after which an age is a state: that it starts again from nothing is the news.
	mishap = regexp.MustCompile(`(?i)(?:incident|outage|failure|failed|crash|accident|backup|backed up|事故|故障|中[斷断]|[備备]份)[^.。|·]{0,20}$`)
	// daysOrMore matches an age of at least a day, and history one that no clock makes.
	daysOrMore = regexp.MustCompile(`(?i)day|week|wk|mo(?:nth|s?\b)|year|yr|\d[dwy]\b|jour|semaine|tag|woche|día|semana|[天週周月]`)
	history    = regexp.MustCompile(`(?i)\d\d ?y`)
	deadline   = regexp.MustCompile(`(?:截止|期限|到期|[請请須须]在)[^。，]{0,4}$`)
	// copyrightYear matches a notice up to its last year, which sites take from the clock.
	copyrightYear = regexp.MustCompile(`(?:©|Copyright) ?(?:\d{4} ?[-–] ?)?(20\d\d)\b`)
)

// timeSpans returns the ages or the year of copyright in a line, and the times that stand where the page keeps a clock.
func (n Noise) timeSpans(text string, links []span, seen slots) []span {
	spans := ages(text, links)
	if len(spans) == 0 && (strings.Contains(text, "©") || strings.Contains(text, "Copyright")) {
		if match := copyrightYear.FindStringSubmatchIndex(text); match != nil && !overlaps(links, match[0], match[1]) {
			spans = []span{{start: match[2], end: match[3], key: clockKey}}
		}
	}
	if len(n.Clocks) == 0 {
		return spans
	}
	byForm := slices.Clip(spans)
	for _, s := range seen.stamps(text, links) {
		if slices.Contains(n.Clocks, s.slot) && !overlaps(byForm, s.start, s.end) {
			spans = append(spans, span{start: s.start, end: s.end, key: clockKey})
		}
	}
	return spans
}

// HasTime reports whether a line has what may prove to be noise: a time of day, an age or a year of copyright.
func HasTime(text string) bool {
	return len(Noise{}.timeSpans(text, nil, nil)) > 0 || slices.ContainsFunc(slots{}.stamps(text, nil), func(s stamp) bool { return s.time != "" })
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
	signs := []string{"ago", "Ago", "AGO", "just now", "Just now", "前", "剛剛", "刚刚", "y a ", "vor ", "Vor ", "hace ", "Hace "}
	if !slices.ContainsFunc(signs, func(sign string) bool { return hasSign(text, sign) }) {
		return nil
	}
	var spans []span
	for _, match := range ageForm.FindAllStringIndex(text, -1) {
		start, end := match[0], match[1]
		const reach = 60
		before, age := text[max(start-reach, 0):start], text[start:end]
		switch {
		case overlaps(links, start, end), history.MatchString(age):
		case text[end-1] >= utf8.RuneSelf && !standsAsAge(before, text[end:]):
		case mishap.MatchString(before) && daysOrMore.MatchString(age):
			spans = append(spans, span{start: start, end: end, key: oldAgeKey})
		default:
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
	const reach = 18
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	before, after = strings.TrimSpace(before[max(len(before)-reach, 0):]), strings.TrimSpace(after[:min(len(after), reach)])
	if posted.MatchString(before) || posted.MatchString(after) {
		return true
	}
	return !deadline.MatchString(before) && !unicode.Is(unicode.Han, last) && !unicode.Is(unicode.Han, first) && !strings.HasSuffix(before, "於") && !strings.HasSuffix(before, "于")
}
