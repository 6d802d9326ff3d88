package openclaw

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
)

const (
	longest = 100 * 365 * 24 * time.Hour
	// lastMillis is the start of the year 9999, so that a time has four digits in any zone.
	lastMillis = 253370764800000
)

var compactOffset = regexp.MustCompile(`(:\d\d(?:\.\d+)?) ?([+-]\d\d):?(\d\d)$`)

func (d *draft) convertSchedule() {
	if d.source.isText("schedule") {
		d.convertCron(d.source.word("schedule"), d.source)
	} else {
		d.convertKind(d.source.child("schedule"))
	}
	if err := d.check(d.schedule, nil); err != nil {
		d.schedule = nil
		d.lack("a schedule", "Its schedule is not valid here (%s). Add a [schedule].", d.secrets.redact(err.Error()))
	}
}

func (d *draft) convertKind(s object) {
	switch kind := s.term("kind", "type"); {
	case kind == "cron", kind == "" && s.has("expr", "cron"):
		d.convertCron(s.word("expr", "cron"), s)
	case kind == "every", kind == "" && s.has("everyMs"):
		d.convertEvery(s)
	case kind == "at", kind == "" && s.has("at", "atMs"):
		d.convertAt(s)
	case kind == "":
		d.lack("a schedule", "It has no schedule. Add a [schedule].")
	default:
		d.lack("a schedule", "Its kind of schedule, %s, has no counterpart here. Add a [schedule] or a [webhook].", d.show(kind))
	}
}

// check tries a schedule and its hours on a job that can have no other fault.
func (d *draft) check(schedule, hours table) error {
	var probe strings.Builder
	probe.WriteString(`payload = { kind = "message", text = "probe" }` + "\n")
	schedule.write(&probe, "schedule")
	hours.write(&probe, "activeHours")
	_, err := d.compile(d.id, map[string]string{manifestPath(d.id): probe.String()})
	return err
}

func (d *draft) convertCron(expr string, s object) {
	fields := strings.Fields(expr)
	if len(fields) == 7 {
		if year := fields[6]; year != "*" {
			d.lack("a schedule", "Its cron, %s, names a year, and cron here has none. Use at, or accept every year.", d.show(expr))
		}
		fields = fields[:6]
	}
	if len(fields) == 6 {
		switch second, err := strconv.ParseUint(fields[0], 10, 8); {
		case err != nil || second > 59:
			d.lack("a schedule", `Its cron, %s, counts seconds, and cron here fires at most once a minute. Accept that, or write every = "30s" or the like.`, d.show(expr))
		case second > 0:
			d.note("It runs on the minute, %ds earlier than it did.", second)
		}
		fields = fields[1:]
	}
	// With both day fields set, OpenClaw fires on either. Here that holds only if neither starts with a star.
	if len(fields) == 5 && strings.Trim(fields[2], "*?") != "" && strings.Trim(fields[4], "*?") != "" {
		fields[2], fields[4] = strings.ReplaceAll(fields[2], "*", "1-31"), strings.ReplaceAll(fields[4], "*", "0-6")
	}
	d.schedule.set("cron", quote(d.secrets.redact(strings.Join(fields, " "))))

	name := d.zoneName(s)
	if _, err := time.LoadLocation(name); err != nil {
		d.lack("a time zone", `Its time zone, %s, is unknown. Set schedule.tz to a name like "Asia/Taipei".`, d.show(name))
	} else if name == "" {
		d.note("It names no time zone. OpenClaw used its machine's, and here the settings' timezone holds.")
	} else {
		d.schedule.text("tz", name)
	}
	if ms, given := s.number("staggerMs"); given && ms != 0 {
		if window, ok := length(ms, time.Millisecond); ok {
			d.schedule.text("stagger", window.String())
		} else {
			d.note("Its staggerMs is out of range, so it runs on time.")
		}
	}
}

func (d *draft) zoneName(s object) string {
	return cmp.Or(s.word("tz", "timezone"), d.source.word("timezone", "tz"))
}

// zone is the one in which to write an instant. It changes no slot.
func (d *draft) zone(s object) *time.Location {
	if name := d.zoneName(s); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	return d.settings.Zone
}

func (d *draft) convertEvery(s object) {
	ms, _ := s.number("everyMs")
	every, ok := length(ms, time.Millisecond)
	if !ok {
		d.lack("a schedule", "Its interval is missing or out of range. Add a [schedule].")
		return
	}
	d.schedule.text("every", every.String())
	d.convertAnchor(s)
}

// convertAnchor keeps the schedule state, from the best that the store has of it.
func (d *draft) convertAnchor(s object) {
	zone, job := d.zone(s), peek(d.source.values)
	for _, place := range []struct {
		from object
		key  string
	}{{s, "anchorMs"}, {d.state(), "nextRunAtMs"}, {d.state(), "lastRunAtMs"}, {job, "createdAtMs"}} {
		if ms, given := place.from.number(place.key); given && ms >= 0 && ms < lastMillis {
			d.schedule.text("anchor", stamp(time.UnixMilli(int64(ms)), zone))
			return
		}
	}
	d.note("Nothing says when its interval began, so it first runs as soon as it is loaded. Set schedule.anchor to choose.")
}

func (d *draft) convertAt(s object) {
	written := s.word("at", "atMs")
	at, ok := instant(written)
	if !ok {
		d.lack("a schedule", "Its time, %s, cannot be read. Add a [schedule].", d.show(written))
		return
	}
	d.schedule.text("at", stamp(at, d.zone(s)))
	if _, err := strconv.ParseFloat(written, 64); err != nil && d.zoneName(s) != "" && !hasOffset(written) {
		d.note("Its time has no offset, so it is UTC, as in OpenClaw, whatever its time zone says.")
	}
	switch done := d.lastStatus() == "ok" && !d.state().has("nextRunAtMs"); {
	case done:
		d.lack("a new date", "It is a one-off that has run already.")
	case !at.After(d.Now):
		d.lack("a new date", "It is a one-off whose time is past.")
	case peek(d.source.values).flag("deleteAfterRun", false):
		d.note("After its run the file stays, shown as done.")
	}
}

// instant reads milliseconds since 1970, or a date and time that is in UTC unless it has an offset.
func instant(text string) (time.Time, bool) {
	if ms, err := strconv.ParseFloat(text, 64); err == nil {
		return time.UnixMilli(int64(ms)), ms > 0 && ms < lastMillis
	}
	moment, err := manifest.ParseMoment(compactOffset.ReplaceAllString(text, "$1$2:$3"))
	at := moment.In(time.UTC)
	return at, err == nil && at.UnixMilli() > 0 && at.UnixMilli() < lastMillis
}

func hasOffset(text string) bool {
	return strings.HasSuffix(strings.ToUpper(text), "Z") || compactOffset.MatchString(text)
}

func stamp(t time.Time, zone *time.Location) string { return t.In(zone).Format(time.RFC3339) }

// length turns a count of units into a duration of at least a millisecond.
func length(count float64, unit time.Duration) (manifest.Duration, bool) {
	nanos := count * float64(unit)
	if nanos < float64(time.Millisecond) || nanos > float64(longest) {
		return 0, false
	}
	return manifest.Duration(time.Duration(nanos).Round(time.Millisecond)), true
}

func (d *draft) convertHours(hours object) {
	start, end, zone := hours.word("start"), hours.word("end"), hours.word("timezone")
	if start == "" && end == "" {
		return
	}
	if _, err := time.LoadLocation(zone); err != nil && !slices.Contains([]string{"user", "local"}, zone) {
		d.note("The time zone of its active hours, %s, is unknown, so yours holds, as in OpenClaw.", d.show(zone))
		zone = ""
	}
	switch zone {
	case "", "user":
		zone = d.from.defaults().word("userTimezone")
	case "local":
		zone = ""
	}
	d.hours.text("start", start)
	d.hours.text("end", end)
	d.hours.text("timezone", zone)
	if err := d.check(d.schedule, d.hours); err != nil {
		d.hours = nil
		d.lack("active hours", "Its active hours, %s to %s, are not valid here (%s). Add [activeHours].", d.show(start), d.show(end), d.secrets.redact(err.Error()))
	} else if zone == "" {
		d.note("Its active hours name no time zone. OpenClaw used its machine's, and here the job's holds.")
	}
}
