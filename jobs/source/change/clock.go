package change

import (
	"regexp"
	"slices"
	"time"
)

// announcement matches the words before a time that is news, however near it is to that of the look.
var announcement = regexp.MustCompile(`(?i)\b(?:next|until|due|deadline|departs?|departure|arriv\w+|deliver\w*|starts?|ends?|opens?|closes?|expires?|available|` +
	`effective|published|released?|issue|edition|incident|outage)\b|下一?[班次場场]|截止|[預预][計计]|[開开]始|[結结]束|生效`)

const (
	// A clock may be so far behind the look, as on a page from a cache, or so far ahead of it.
	maxClockLag  = 3 * time.Minute
	maxClockLead = time.Minute
	// maxKnownClockLag is how far behind a slot that is known to be a clock may fall.
	maxKnownClockLag = 20 * time.Minute
)

// withoutStoppedClocks forgets each clock that shows some other time than that of the look.
func (n Noise) withoutStoppedClocks(v Version) Noise {
	if len(n.Clocks)+len(n.SuspectClocks) == 0 {
		return n
	}
	for _, s := range stampsOf(v.Text) {
		if !slices.Contains(n.Clocks, s.slot) && !slices.Contains(n.SuspectClocks, s.slot) {
			continue
		}
		if !slices.ContainsFunc(zoneOffsets(v.At), func(offset time.Duration) bool { return s.shows(v.At.UTC().Add(offset), maxKnownClockLag) }) {
			n.Clocks, n.SuspectClocks = without(n.Clocks, s.slot), without(n.SuspectClocks, s.slot)
		}
	}
	return n
}

// learnClocks takes a slot for a clock if it showed the time of both looks, in one zone. A date alone proves less, so it has to do so twice.
func (n Noise) learnClocks(before, after Version) Noise {
	earlier := map[string]stamp{}
	for _, s := range stampsOf(before.Text) {
		earlier[s.slot] = s
	}
	for _, s := range stampsOf(after.Text) {
		was, ok := earlier[s.slot]
		switch {
		case !ok, was.day == s.day && was.time == s.time, slices.Contains(n.Clocks, s.slot):
		case announcement.MatchString(s.lead) || !keptTime(was, s, before.At, after.At):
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
