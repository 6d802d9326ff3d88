package calendar

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	// maxUID is how many characters of a UID go into an ID.
	maxUID = 500
	// exportTime is how far apart one export may stamp its events.
	exportTime = time.Minute
	// maxQuoted is how many characters of an unreadable line are kept.
	maxQuoted = 100
	// outlookAllDay marks an all-day event that Outlook wrote with times.
	outlookAllDay = "X-MICROSOFT-CDO-ALLDAYEVENT"
)

// entry is one VEVENT: a single event, a series, or an override of a series' occurrence.
// Without a start that can be read it has no zone.
type entry struct {
	period
	// uid is the title if the event has no UID.
	uid, title, location string
	hasUID               bool
	cancelled            bool
	// markedAllDay says that the event lasts all day, although its start is written as a time.
	markedAllDay bool
	// floating says that the start names no zone.
	floating bool

	sequence int
	modified string // LAST-MODIFIED, or else DTSTAMP

	rules       []string // RRULE
	exceptRules []string // EXRULE
	extra       []period // RDATE
	except      []stamp  // EXDATE
	replaces    *stamp   // RECURRENCE-ID
	// thisAndFuture says that the override also holds for the occurrences after the one it replaces.
	thisAndFuture bool

	// unreadable is the first line that could not be read in full.
	unreadable string
	// unreadStart is the DTSTART, if nothing could be made of it.
	unreadStart string
}

// readEntry reads what it can of an event.
func readEntry(c *component, zones *zones) *entry {
	e := &entry{
		title:        c.value("SUMMARY"),
		location:     c.value("LOCATION"),
		hasUID:       c.value("UID") != "",
		cancelled:    strings.EqualFold(c.value("STATUS"), "CANCELLED"),
		markedAllDay: strings.EqualFold(c.value(outlookAllDay), "TRUE"),
		modified:     cmp.Or(c.value("LAST-MODIFIED"), c.value("DTSTAMP")),
	}
	e.uid = plain.Cut(cmp.Or(c.value("UID"), e.title), maxUID)
	e.sequence, _ = strconv.Atoi(c.value("SEQUENCE")) // The default is zero.
	// The start comes first and the lists last, as each leans on what is before it.
	for _, name := range [...]string{"DTSTART", "RECURRENCE-ID", "DURATION", "DTEND", "RRULE", "EXRULE", "RDATE", "EXDATE"} {
		for _, p := range c.properties {
			if p.name != name || p.value == "" {
				continue
			}
			zone, sure := zones.of(p, e.start.zone)
			if !sure {
				e.markUnreadable("TZID", p.zoneID)
			}
			if !e.set(p, zone, zones.local) {
				e.markUnreadable(name, p.value)
			}
		}
	}
	if e.start.isDate { // Whatever its DURATION says, an all-day event takes whole days.
		e.length = length{days: cmp.Or(e.length.days+int((e.length.exact+day-1)/day), 1)}
	}
	return e
}

// markUnreadable records a line that could not be read in full.
func (e *entry) markUnreadable(name, value string) {
	e.unreadable = cmp.Or(e.unreadable, plain.Cut(name+":"+value, maxQuoted))
}

// set takes in a property, and reports whether it was read in full.
func (e *entry) set(p property, zone, local zone) bool {
	switch p.name {
	case "DTSTART":
		start, ok := parseStamp(p.value, zone, local)
		if !ok {
			e.unreadStart = p.value
			return false
		}
		e.period = period{start, start.defaultLength()}
		e.floating = p.zoneID == "" && !start.isUTC && !start.isDate
		e.markedAllDay = e.markedAllDay || p.valueIsDate && !start.isDate && start.wall.Equal(start.day())
	case "RECURRENCE-ID":
		replaces, ok := parseStamp(p.value, zone, local)
		if !ok {
			return false
		}
		e.replaces, e.thisAndFuture = &replaces, p.thisAndFuture
		if e.start.zone == nil {
			e.period = period{replaces, replaces.defaultLength()}
		}
	case "DURATION":
		given, ok := parseLength(p.value)
		if ok {
			e.length = given
		}
		return ok
	case "DTEND":
		end, ok := parseStamp(p.value, zone, local)
		switch {
		case !ok:
			return false
		case e.start.zone == nil: // Its end is the best that is known of when it is.
			e.markUnreadable("DTSTART", e.unreadStart)
			e.period = period{end, end.defaultLength()}
		case end.wall.AddDate(1, 0, 0).Before(e.start.wall): // It stands for no end, as 1970 does.
			return false
		default:
			e.length = e.start.lengthTo(end)
		}
	case "RRULE":
		e.rules = append(e.rules, p.value)
	case "EXRULE":
		e.exceptRules = append(e.exceptRules, p.value)
	default:
		return e.addDates(p, zone, local)
	}
	return true
}

// addDates reads an RDATE or EXDATE: a list of dates, times or periods.
func (e *entry) addDates(p property, zone, local zone) (complete bool) {
	complete = true
	for text := range strings.SplitSeq(strings.Trim(p.value, ", "), ",") {
		listed, ok := parsePeriod(text, e.length, zone, local)
		switch {
		case !ok:
			complete = false
		case p.name == "EXDATE":
			e.except = append(e.except, listed.start)
		default:
			if listed.start.isDate && !e.start.isDate && e.start.zone != nil {
				listed.start = e.start.at(listed.start.wall.Add(e.start.wall.Sub(e.start.day())))
			}
			e.extra = append(e.extra, listed)
		}
	}
	return complete
}

// supersedes reports whether e is a later version than other, which has the same UID.
// Some generators give one UID to all their events, and stamp each as they write it,
// so between equal sequences it takes more than a later stamp.
func (e *entry) supersedes(other *entry) bool {
	if e.sequence != other.sequence {
		return e.sequence > other.sequence
	}
	sameEvent := e.title == other.title || e.replaces != nil
	return sameEvent && e.modifiedSince(other) > exportTime
}

// changedAfter reports whether the file shows that an override was changed after its master.
func (e *entry) changedAfter(master *entry) bool {
	since := e.modifiedSince(master)
	if e.sequence < master.sequence || since < -exportTime {
		return false
	}
	return e.sequence > master.sequence || since > exportTime
}

// modifiedSince returns how long after other e was modified, or zero if either does not say.
func (e *entry) modifiedSince(other *entry) time.Duration {
	mine, myErr := time.Parse(timeLayout+"Z", e.modified)
	theirs, theirErr := time.Parse(timeLayout+"Z", other.modified)
	if myErr != nil || theirErr != nil {
		return 0
	}
	return mine.Sub(theirs)
}

// exceptions returns the starts that EXDATE lists.
func (e *entry) exceptions(local zone) exclusions {
	excepted := exclusions{}
	for _, s := range e.except {
		excepted.add(s, local)
	}
	return excepted
}

// exclusions holds the starts at which a series does not occur. Exporters mix dates
// with times, so a date excludes any time on that day, and a time excludes an
// all-day occurrence on its day.
type exclusions map[exclusion]bool

type exclusion struct {
	scope scope
	at    time.Time // in UTC
}

type scope int

const (
	thatInstant scope = iota
	timedThatDay
	allDayThatDay
)

func (x exclusions) add(s stamp, local zone) {
	x[exclusion{allDayThatDay, s.meantDay(local)}] = true
	if s.isDate {
		x[exclusion{timedThatDay, s.day()}] = true
	} else {
		x[exclusion{thatInstant, s.instant()}] = true
	}
}

func (x exclusions) has(s stamp) bool {
	if s.isDate {
		return x[exclusion{allDayThatDay, s.day()}]
	}
	return x[exclusion{timedThatDay, s.day()}] || x[exclusion{thatInstant, s.instant()}]
}
