package feed

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	_ "time/tzdata" // Zones must resolve on machines with no zone database.
)

// regions gives the zones that dates name by their region. Their offsets follow the season.
var regions = byName(map[string]string{
	"America/New_York": "ET EASTERN", "America/Chicago": "CT CENTRAL", "America/Denver": "MT MOUNTAIN", "America/Los_Angeles": "PT PACIFIC",
	"America/Anchorage": "AKT ALASKA", "Pacific/Honolulu": "HT HAWAII", "Europe/London": "UK LONDON", "Australia/Sydney": "AET",
	"Asia/Shanghai": "CHINA BEIJING BJT 北京 中国 中國", "Asia/Taipei": "TAIPEI TAIWAN 台北 臺北 台灣 臺灣 台湾", "Asia/Hong_Kong": "HONGKONG 香港",
	"Asia/Tokyo": "JAPAN TOKYO 日本", "Asia/Kolkata": "INDIA", "UTC": "GMT UTC GREENWICHMEAN COORDINATEDUNIVERSAL",
})

var (
	// zoneOffset also matches four digits that have lost their plus sign.
	zoneOffset = regexp.MustCompile(`^(?:[A-Z]{1,4} ?)?([+-]) ?([01]?\d):?([0-5]\d)?(?:$|\D)|^(0\d|1[0-4])([034][05])$`)
	zonePath   = regexp.MustCompile(`^[A-Z][a-z]+(?:/[A-Z][\w+-]+)+$`)
	// zoneFiller matches what a zone's name can do without, as in "Eastern Standard Time".
	zoneFiller = regexp.MustCompile(`STANDARD|DAYLIGHT|TIME|標準|标准|時間|时间|[. ]`)
)

// zone returns the zone that a date names, or the local one. It reports false for a name that is not known.
func (r dateReader) zone(text string) (*time.Location, bool) {
	text = strings.Trim(text, " ,.()[]")
	name, _, _ := strings.Cut(zoneFiller.ReplaceAllString(strings.ToUpper(text), ""), "(")
	if name == "CST" && r.chinese {
		name = "CHINA"
	}
	var zone *time.Location
	switch {
	case text == "":
		zone = r.local
	case zonePath.MatchString(text):
		zone = r.load(text)
	case regions[name] != "":
		zone = r.load(regions[name])
	default:
		zone = offsetZone(cmp.Or(zones[name], text))
	}
	return cmp.Or(zone, r.local), zone != nil
}

// load returns the zone with an IANA name, or nil.
func (r dateReader) load(name string) *time.Location {
	zone, looked := r.loaded[name]
	if !looked {
		zone, _ = time.LoadLocation(name)
		r.loaded[name] = zone
	}
	return zone
}

// offsetZone returns the zone of an offset such as "GMT+8" or "-0500 (EST)", or nil.
func offsetZone(text string) *time.Location {
	m := zoneOffset.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	seconds := 3600*number(m[2]+m[4]) + 60*number(m[3]+m[5])
	if m[1] == "-" {
		seconds = -seconds
	}
	return time.FixedZone("", seconds)
}
