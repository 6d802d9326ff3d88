package feed

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/itlightning/dateparse"
)

const maxDate = 80 // bytes

// zones gives the offsets of zones' names, which Go would otherwise read as UTC.
// An ambiguous one such as CST means what RFC 822 says, or else its commonest meaning.
var zones = byName(map[string]string{
	"-1000": "HST", "-0900": "AKST", "-0800": "PST AKDT", "-0700": "MST PDT", "-0600": "CST MDT", "-0500": "EST CDT",
	"-0400": "EDT AST", "-0330": "NST", "-0300": "ADT BRT ART", "-0230": "NDT", "+0000": "UT Z WET", "+0100": "CET MET MEZ BST WEST WAT",
	"+0200": "CEST MEST MESZ EET SAST CAT", "+0300": "EEST MSK EAT TRT IDT", "+0400": "MSD", "+0500": "PKT", "+0530": "IST", "+0700": "ICT WIB",
	"+0800": "HKT SGT MYT PHT AWST WITA", "+0900": "JST KST", "+0930": "ACST", "+1000": "AEST", "+1030": "ACDT", "+1100": "AEDT",
	"+1200": "NZST", "+1300": "NZDT",
})

// months gives the months that sites write in German, French, Spanish, Italian, Portuguese and Dutch.
var months = byName(map[string]string{
	"Jan": "januar janv janvier ene enero gen gennaio janeiro januari", "Feb": "februar fév févr février febrero febbraio fev fevereiro februari",
	"Mar": "mär märz mrz mars marzo março mrt maart", "Apr": "avr avril abr abril aprile", "May": "mai mayo mag maggio maio mei",
	"Jun": "juni juin junio giu giugno junho", "Jul": "juli juil juillet julio lug luglio julho", "Aug": "aoû août ago agosto augustus",
	"Sep": "sept septembre septiembre set settembre setembro", "Oct": "okt oktober octobre octubre ott ottobre out outubro",
	"Nov": "novembre noviembre novembro", "Dec": "dez dezember déc décembre dic diciembre dicembre dezembro",
})

func byName(groups map[string]string) map[string]string {
	values := map[string]string{}
	for value, names := range groups {
		for name := range strings.FieldsSeq(names) {
			values[name] = value
		}
	}
	return values
}

var (
	// weekday matches a day's name, in any language, before the day's number or the month's name.
	weekday = regexp.MustCompile(`^\pL[\pL.-]*\s*[,，]\s*|(?:星期|週|周)[一二三四五六日天]`)
	// chineseDate matches a date as Chinese, Japanese and Korean write it.
	chineseDate = regexp.MustCompile(`^(\d{4})\s*[年년]\s*(\d\d?)\s*[月월]\s*(\d\d?)\s*[日일]`)
	// offset matches one such as GMT+8 or UTC-03:30, with any zone's name that follows it.
	offset = regexp.MustCompile(`\s(?:GMT|UTC)\s?([+-])(\d\d?):?(\d\d)?(?:\s+\(.*\))?$|\s([+-])(\d\d?):?(\d\d)\s+\(?\pL[\pL ]*\)?$`)
)

// parseDate reads the standard forms of a date. One that names no zone is in zone.
// IDs rest on what it gives, so further spellings belong in dateReader.
func parseDate(text string, zone *time.Location) (time.Time, bool) {
	if text == "" || len(text) > maxDate {
		return time.Time{}, false
	}
	t, err := dateparse.ParseIn(inEnglish(text), zone, dateparse.RetryAmbiguousDateWithSwap(true))
	return t, err == nil && isPlausible(t)
}

// isPlausible rules out a date with no year, and one that JSON cannot hold.
func isPlausible(t time.Time) bool { return t.UTC().Year() > 1 && t.UTC().Year() <= 9999 }

// inEnglish rewrites a date with an English month, a numeric offset, and no weekday.
func inEnglish(date string) string {
	date = weekday.ReplaceAllString(strings.TrimSpace(date), "")
	date = chineseDate.ReplaceAllString(date, "$1/$2/$3 ")
	var zone string
	if match := offset.FindStringSubmatch(date); match != nil {
		date = strings.TrimSuffix(date, match[0])
		zone = fmt.Sprintf(" %s%02s%02s", match[1]+match[4], match[2]+match[5], match[3]+match[6])
	}
	words := strings.Fields(strings.Replace(date, ",", ", ", 1))
	for i, word := range words {
		words[i] = cmp.Or(zones[word], months[strings.TrimSuffix(strings.ToLower(word), ".")], word)
	}
	return strings.Join(words, " ") + zone
}
