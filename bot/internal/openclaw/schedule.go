package openclaw

import (
	"cmp"
	"errors"
	"fmt"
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
	var err error
	if d.source.isText("schedule") {
		d.convertCron(d.source.word("schedule"), d.source)
	} else {
		err = d.convertKind(d.source.child("schedule"))
	}
	if err = cmp.Or(err, d.check()); err != nil {
		d.schedule = nil
		d.lack("a schedule", "Its schedule cannot be used here (%s). Add a [schedule].", d.secrets.redact(err.Error()))
	}
}

func (d *draft) convertKind(s object) error {
	switch kind := s.term("kind", "type"); {
	case kind == "cron", kind == "" && s.has("expr", "cron"):
		d.convertCron(s.word("expr", "cron"), s)
		return nil
	case kind == "every", kind == "" && s.has("everyMs"):
		return d.convertEvery(s)
	case kind == "at", kind == "" && s.has("at", "atMs"):
		return d.convertAt(s)
	default:
		return fmt.Errorf("its kind is %s, not cron, every or at", d.show(kind))
	}
}

// check reports what is wrong with the schedule and the active hours so far.
func (d *draft) check() error {
	_, err := d.probe(d.schedule.under("schedule") + d.hours.under("activeHours"))
	return err
}

func (d *draft) convertCron(expr string, s object) {
	fields := strings.Fields(expr)
	if len(fields) == 6 || len(fields) == 7 {
		if second, err := strconv.ParseUint(fields[0], 10, 8); err != nil || second > 59 || len(fields) == 7 && fields[6] != "*" {
			d.lack("a schedule", `Its cron, %s, counts seconds or names a year, and cron here does neither. Accept it without them, or use every or at.`, d.show(expr))
		}
		fields = fields[1:6]
	}
	// With both day fields set, OpenClaw fires on either. Here that holds only if neither starts with a star.
	if len(fields) == 5 && strings.Trim(fields[2], "*?") != "" && strings.Trim(fields[4], "*?") != "" {
		fields[2], fields[4] = strings.ReplaceAll(fields[2], "*", "1-31"), strings.ReplaceAll(fields[4], "*", "0-6")
	}
	d.schedule.set("cron", quote(d.secrets.redact(strings.Join(fields, " "))))

	name := cmp.Or(s.word("tz", "timezone"), d.source.word("timezone", "tz"))
	if _, err := time.LoadLocation(name); err != nil {
		d.lack("a time zone", `Its time zone, %s, is unknown. Set schedule.tz to a name like "Asia/Taipei".`, d.show(name))
	} else if name == "" {
		d.note("It names no time zone. OpenClaw used its machine's, and here the settings' timezone holds.")
	} else {
		d.schedule.text("tz", name)
	}
	if window, ok := length(s, "staggerMs", time.Millisecond); ok {
		d.schedule.text("stagger", window)
	}
}

// convertEvery keeps the times of the runs, from the best that the store has of them.
func (d *draft) convertEvery(s object) error {
	every, ok := length(s, "everyMs", time.Millisecond)
	if !ok {
		return errors.New("its interval is missing or out of range")
	}
	d.schedule.text("every", every)
	for _, written := range []string{s.word("anchorMs"), d.state().word("nextRunAtMs"), d.state().word("lastRunAtMs"), peek(d.source.values).word("createdAtMs")} {
		if anchor, ok := instant(written); ok {
			d.schedule.text("anchor", anchor.In(d.settings.Zone).Format(time.RFC3339))
			return nil
		}
	}
	d.note("Nothing says when its interval began, so it first runs as soon as it is loaded. Set schedule.anchor to choose.")
	return nil
}

func (d *draft) convertAt(s object) error {
	at, ok := instant(s.word("at", "atMs"))
	if !ok {
		return fmt.Errorf("its time, %s, cannot be read", d.show(s.word("at", "atMs")))
	}
	d.schedule.text("at", at.In(d.settings.Zone).Format(time.RFC3339))
	if done := d.lastStatus() == "ok" && !d.state().has("nextRunAtMs"); done || !at.After(d.Now) {
		d.lack("a new date", "It is a one-off whose time is past, or that has run already.")
	}
	return nil
}

// instant reads milliseconds since 1970, or a date and time that is in UTC unless it has an offset.
func instant(text string) (time.Time, bool) {
	if ms, err := strconv.ParseFloat(text, 64); err == nil {
		return time.UnixMilli(int64(ms)), ms >= 0 && ms < lastMillis
	}
	moment, err := manifest.ParseMoment(compactOffset.ReplaceAllString(text, "$1$2:$3"))
	at := moment.In(time.UTC)
	return at, err == nil && at.UnixMilli() > 0 && at.UnixMilli() < lastMillis
}

// length reads a count of units as a duration of at least a millisecond.
func length(from object, key string, unit time.Duration) (string, bool) {
	nanos := from.number(key) * float64(unit)
	return manifest.Duration(time.Duration(nanos).Round(time.Millisecond)).String(), nanos >= float64(time.Millisecond) && nanos <= float64(longest)
}

// convertHours takes the first of these that is given.
func (d *draft) convertHours(given ...object) {
	at := slices.IndexFunc(given, func(hours object) bool { return hours.word("start")+hours.word("end") != "" })
	if at < 0 {
		return
	}
	// As in OpenClaw, "user" or an unknown zone stands for the user's.
	zone := given[at].word("timezone")
	if _, err := time.LoadLocation(zone); zone == "local" {
		zone = ""
	} else if err != nil || zone == "" {
		zone = d.from.defaults().word("userTimezone")
	}
	d.hours.text("start", given[at].word("start"))
	d.hours.text("end", given[at].word("end"))
	d.hours.text("timezone", zone)
	if err := d.check(); err != nil {
		d.hours = nil
		d.lack("active hours", "Its active hours are not valid here (%s). Add [activeHours].", d.secrets.redact(err.Error()))
	}
}
