package calendar

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/vigil/vigil/jobs/assert"
)

// The tests look from New York at 7 to 9 March 2026. Its clocks go forward on Sunday the 8th.
func weekend(tb testing.TB) (from, to time.Time, zone *time.Location) {
	tb.Helper()
	zone, err := time.LoadLocation("America/New_York")
	if err != nil {
		tb.Fatal(err)
	}
	from = time.Date(2026, 3, 7, 0, 0, 0, 0, zone)
	return from, from.AddDate(0, 0, 3), zone
}

const customZone = `BEGIN:VTIMEZONE|TZID:(UTC-08:00) Pacific\, custom|` +
	"BEGIN:STANDARD|DTSTART:16010101T020000|TZOFFSETFROM:-0700|TZOFFSETTO:-0800|RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11|END:STANDARD|" +
	"BEGIN:DAYLIGHT|DTSTART:16010101T020000|TZOFFSETFROM:-0800|TZOFFSETTO:-0700|RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3|END:DAYLIGHT|END:VTIMEZONE|"

// ics wraps events whose lines are parted by "|". Their UID is "u" and their title "a", unless they give others.
func ics(events ...string) []byte {
	text := "BEGIN:VCALENDAR|VERSION:2.0|" + customZone
	for _, event := range events {
		text += "BEGIN:VEVENT|" + event + "|UID:u|SUMMARY:a|END:VEVENT|"
	}
	return []byte(strings.ReplaceAll(text+"END:VCALENDAR|", "|", "\r\n"))
}

func describe(events []Event) string {
	var lines []string
	for _, e := range events {
		line := e.Title + " " + e.Start.Format("2 15:04")
		if e.Start.IsZero() {
			line = e.Title + " sometime"
		}
		if e.End.After(e.Start) {
			line += "-" + e.End.Format("2 15:04")
		}
		if e.AllDay {
			line += " all day"
		}
		if e.Unreadable != "" {
			line += "?"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, ", ")
}

type example struct {
	want   string
	events []string
}

func examples() map[string]example {
	const daily = "DTSTART;TZID=America/New_York:20200101T090000|RRULE:FREQ=DAILY"
	gives := func(want string, events ...string) example { return example{want, events} }
	return map[string]example{
		"UTC":                    gives("a 7 10:00-7 11:00", "DTSTART:20260307T150000Z|DTEND:20260307T160000Z"),
		"floating":               gives("a 7 15:00-7 16:30", "DTSTART:20260307T150000|DURATION:PT1H30M"),
		"Windows zone":           gives("a 7 20:00", "DTSTART;TZID=Taipei Standard Time:20260308T090000"),
		"custom zone":            gives("a 7 12:00, a 8 12:00, a 9 12:00", `DTSTART;TZID="(UTC-08:00) Pacific, custom":20250101T090000|RRULE:FREQ=DAILY`),
		"full-width colon":       gives("a 7 12:00, a 8 12:00, a 9 12:00", "DTSTART:20260101T120000|RRULE：FREQ=DAILY"),
		"Europe waits":           gives("a 7 03:00, a 8 04:00, a 9 04:00", "DTSTART;TZID=Europe/Berlin:20250101T090000|RRULE:FREQ=DAILY"),
		"skipped time":           gives("a 7 02:30, a 8 03:30, a 9 02:30", "DTSTART:20260101T023000|RRULE:FREQ=DAILY"),
		"day against 24h":        gives("a 7 12:00-8 12:00, b 7 12:00-8 13:00", "DTSTART:20260307T120000|DURATION:P1D", "UID:b|SUMMARY:b|DTSTART:20260307T120000|DURATION:PT24H"),
		"edges":                  gives("a 7 00:00", "DTSTART:20260306T230000|DTEND:20260307T000000", "DTSTART:20260307T000000", "DTSTART:20260310T000000"),
		"under way":              gives("a 2 09:00-8 09:00, a 9 09:00-15 09:00", "DTSTART:20250106T090000|DURATION:P6D|RRULE:FREQ=WEEKLY"),
		"all day":                gives("a 5 00:00-8 00:00 all day, a 8 00:00-9 00:00 all day", "DTSTART;VALUE=DATE:20260308", "DTSTART;VALUE=DATE:20260305|DTEND;VALUE=DATE:20260308", "DTSTART;VALUE=DATE:20260306"),
		"old birthday":           gives("a 9 00:00-10 00:00 all day", "DTSTART;VALUE=DATE:16040309|RRULE:FREQ=YEARLY"),
		"second Monday":          gives("a 9 09:00", "DTSTART:20200113T090000|RRULE:FREQ=MONTHLY;BYDAY=MO;BYSETPOS=2;"),
		"count":                  gives("a 7 09:00", "DTSTART:20260305T090000|RRULE:FREQ=DAILY;COUNT=3"),
		"start off rule":         gives("a 7 09:00, a 8 09:00", "DTSTART:20260307T090000|RRULE:FREQ=WEEKLY;BYDAY=SU,MO;COUNT=2"),
		"until a time":           gives("a 7 09:00, a 8 09:00", daily+";UNTIL=20260308T130000Z"),
		"until just shy":         gives("a 7 09:00", daily+";UNTIL=20260308T125959Z"),
		"until a date":           gives("a 7 09:00, a 8 09:00", daily+";UNTIL=20260308"),
		"all day until":          gives("a 7 00:00-8 00:00 all day", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=DAILY;UNTIL=20260307T000000Z"),
		"exdates":                gives("a 8 09:00", daily+"|EXDATE:20260101T140000Z,20260307T140000Z|EXDATE;VALUE=DATE:20260309"),
		"rdates":                 gives("a 7 08:00, a 8 09:00, a 9 10:00-9 12:00", "DTSTART:20200101T090000|RDATE:20260307T080000|RDATE;VALUE=DATE:20260308|RDATE;VALUE=PERIOD:20260309T100000/PT2H"),
		"moved out":              gives("a 7 09:00, a 9 09:00", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260401T090000", daily),
		"moved in":               gives("a 7 09:00, b 7 18:00, a 8 09:00, a 9 09:00", daily, "SUMMARY:b|RECURRENCE-ID:20260401T130000Z|DTSTART:20260307T180000"),
		"one cancelled":          gives("a 7 09:00, a 9 09:00", daily, "RECURRENCE-ID:20260308T130000Z|STATUS:CANCELLED"),
		"all cancelled":          gives("", daily+"|STATUS:CANCELLED", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"invited to one":         gives("a 8 10:00", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"all day, moved":         gives("", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY", "RECURRENCE-ID;TZID=Taipei Standard Time:20260308T000000|DTSTART;VALUE=DATE:20260311"),
		"alarm and litter":       gives("a 7 09:00", "DTSTART:20260307T090000|X-PLACE;X-TITLE=\"a\"b:geo|stray text|BEGIN:VALARM|SUMMARY:no|DURATION:PT5M|END:VALARM"),
		"folded in a character":  gives("會議, 二 7 09:00", "DTSTART:20260307T090000|SUMMARY:會\xe8| \xad\xb0\\, 二"),
		"superseded":             gives("a 8 09:00", "SEQUENCE:2|DTSTART:20260308T090000", "SEQUENCE:1|DTSTART:20260307T090000"),
		"later stamp":            gives("a 8 09:00", "DTSTAMP:20260102T000000Z|DTSTART:20260308T090000", "DTSTAMP:20260101T000000Z|DTSTART:20260307T090000"),
		"one UID for all":        gives("a 7 09:00, a 8 09:00", "DTSTAMP:20260101T000001Z|DTSTART:20260308T090000", "DTSTAMP:20260101T000000Z|DTSTART:20260307T090000"),
		"cancelled later":        gives("", "SEQUENCE:1|STATUS:CANCELLED|DTSTART:20260307T090000", "DTSTART:20260307T090000"),
		"old exceptions":         gives("a 7 09:00, a 8 09:00, a 9 09:00", daily+"|EXDATE:20260308T130000Z", daily+"|SEQUENCE:1"),
		"moved twice":            gives("a 7 09:00, a 8 11:00, a 9 09:00", daily, "SEQUENCE:2|RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T110000", "SEQUENCE:1|RECURRENCE-ID:20260308T090000|DTSTART:20260308T100000"),
		"outdated override":      gives("a 7 09:00, a 8 09:00, a 9 11:00", daily+"|SEQUENCE:3", "RECURRENCE-ID:20260308T070000|DTSTART:20260308T100000", "RECURRENCE-ID:20260309T090000|DTSTART:20260309T110000"),
		"retitled in place":      gives("a 7 09:00, b 8 09:00, a 9 09:00", daily, "SUMMARY:b|RECURRENCE-ID:20260308T130000Z"),
		"this and future":        gives("b 7 11:00-7 12:00, b 8 11:00-8 12:00, c 9 07:00", daily, "SUMMARY:b|RECURRENCE-ID;RANGE=THISANDFUTURE:20260201T140000Z|DTSTART:20260201T160000Z|DURATION:PT1H", "SUMMARY:c|RECURRENCE-ID:20260309T090000|DTSTART:20260309T070000"),
		"future moved in":        gives("a 8 09:00", "DTSTART:20260105T090000|RRULE:FREQ=WEEKLY", "RECURRENCE-ID;RANGE=THISANDFUTURE:20260112T090000|DTSTART:20260118T090000"),
		"future cancelled":       gives("a 7 09:00", daily, "RECURRENCE-ID;RANGE=THISANDFUTURE:20260308T090000|STATUS:CANCELLED"),
		"future, twice":          gives("a 7 10:00, a 8 08:00, a 9 08:00", daily, "RECURRENCE-ID;RANGE=THISANDFUTURE:20260308T090000|DTSTART:20260308T080000", "RECURRENCE-ID;RANGE=THISANDFUTURE:20260301T090000|DTSTART:20260301T100000"),
		"until Taipei's 8th":     gives("a 8 00:00-9 00:00 all day", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY;UNTIL=20260307T160000Z"),
		"until Denver's 7th":     gives("", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY;UNTIL=20260308T065959Z"),
		"not on Berlin's 8th":    gives("", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY|EXDATE:20260307T230000Z"),
		"Outlook's all day":      gives("a 9 00:00-10 00:00 all day", "DTSTART;TZID=Taipei Standard Time:20260302T000000|DURATION:PT24H|RRULE:FREQ=WEEKLY|"+outlookAllDay+":TRUE"),
		"all day, no length":     gives("a 8 00:00-9 00:00 all day", "DTSTART;VALUE=DATE:20260301|DURATION:P0D|RRULE:FREQ=WEEKLY;BYHOUR=9"),
		"no year":                gives("a 9 00:00-10 00:00 all day", "DTSTART;VALUE=DATE:--0309|RRULE:RSCALE=GREGORIAN;FREQ=YEARLY"),
		"week number":            gives("a 9 09:00", "DTSTART:20250310T090000|RRULE:FREQ=YEARLY;BYWEEKNO=10,11"),
		"exrule":                 gives("a 9 09:00", "DTSTART:20260307T090000|RRULE:FREQ=DAILY|EXRULE:FREQ=WEEKLY;BYDAY=SA,SU"),
		"vendor's zone":          gives("a 7 20:00", "DTSTART;TZID=/mozilla.org/20050126_1/Asia/Taipei:20260308T090000"),
		"offset as zone":         gives("a 7 20:00", "DTSTART;TZID=GMT+08:00:20260308T090000"),
		"unquoted zone":          gives("a 7 20:00?", "DTSTART;TZID=(UTC+08:00) Beijing, Hong Kong:20260308T090000"),
		"unknown zone":           gives("a 7 09:00?", "DTSTART;TZID=Mars/Olympus:20260307T090000"),
		"ISO 8601":               gives("a 7 20:00-8 00:00", "DTSTART:2026-03-08T09:00:00+08:00|DTEND:20260308T0500Z"),
		"odd length":             gives("a 7 09:00?", "DTSTART:20260307T090000|DURATION:1h"),
		"odd parameter":          gives("b 7 09:00", "DTSTART:20260307T090000|SUMMARY;LANGUAGE:b"),
		"odd start":              gives("b 7 09:00, a sometime?", "DTSTART:tomorrow", "UID:b|SUMMARY:b|DTSTART:20260307T090000"),
		"odd start, with an end": gives("a 7 10:00?", "DTSTART:soon|DTEND:20260307T100000"),
		"odd long ago":           gives("", "DTSTART:20190231T090000", "UID:b|DTSTART:20190101T090000|RRULE:FREQ=DAILY;UNTILL=20190301", "UID:c|DTSTART:20190101T090000|RRULE:FREQ=OFTEN;UNTIL=20190301"),
		"odd part":               gives("a 9 09:00?", "DTSTART:20260302T090000|RRULE:FREQ=WEEKLY;COLOUR=RED;BYDAY="),
		"lunar, near":            gives("a sometime?", "DTSTART;VALUE=DATE:20250212|RRULE:RSCALE=HEBREW;FREQ=YEARLY"),
		"lunar, far":             gives("", "DTSTART;VALUE=DATE:20251006|RRULE:RSCALE=HEBREW;FREQ=YEARLY"),
		"Chinese":                gives("a 8 09:00", "DTSTART:20250217T090000|RRULE:RSCALE=CHINESE;FREQ=YEARLY;BYMONTH=1,5L;BYMONTHDAY=20,-30;SKIP=FORWARD;COUNT=9"),
		"unended event":          gives("b 7 09:00, a 8 09:00", "UID:b|SUMMARY:b|DTSTART:20260307T090000|BEGIN:VEVENT|DTSTART:20260308T090000"),
		"two calendars":          gives("b 7 09:00, a 8 09:00", "UID:b|SUMMARY:b|DTSTART:20260307T090000|END:VEVENT|END:VCALENDAR|BEGIN:VCALENDAR|BEGIN:VEVENT|DTSTART:20260308T090000"),
		"edited, then deleted":   gives("a 7 09:00, a 9 09:00", daily+"|EXDATE:20260308T130000Z", "RECURRENCE-ID:20260308T090000|DTSTART:20260308T100000"),
		"deleted later":          gives("a 7 09:00, a 9 09:00", daily+"|EXDATE;VALUE=DATE:20260308|LAST-MODIFIED:20260202T000000Z", "SEQUENCE:1|LAST-MODIFIED:20260201T000000Z|RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"all day, deleted":       gives("", "SEQUENCE:2|DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY|EXDATE;VALUE=DATE:20260308", "SEQUENCE:1|RECURRENCE-ID:20260307T160000Z|DTSTART;VALUE=DATE:20260309"),
		"excepted to be moved":   gives("a 7 09:00, a 8 10:00, a 9 09:00", daily+"|EXDATE:20260308T130000Z", "SEQUENCE:1|RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"moved onto a deleted":   gives("a 8 09:00, a 9 09:00", daily+"|EXDATE:20260308T130000Z", "RECURRENCE-ID:20260307T140000Z|DTSTART:20260308T090000"),
		"stray edit in place":    gives("a 7 09:00, b 8 09:00, a 9 09:00", daily, "SUMMARY:b|RECURRENCE-ID:20260308T000000|DTSTART:20260308T090000"),
		"one event twice":        gives("a 7 09:00", "DTSTART:20260307T090000", "DTSTART:20260307T090000"),
		"retitled later":         gives("b 7 09:00", "DTSTAMP:20260101T000000Z|DTSTART:20260307T090000", "SUMMARY:b|DTSTAMP:20260102T000000Z|DTSTART:20260307T090000"),
		"swapped":                gives("a 7 09:00-7 11:00", "DTSTART:20260307T110000|DTEND:20260307T090000"),
		"swapped, all day":       gives("a 9 00:00-12 00:00 all day", "DTSTART;VALUE=DATE:20260312|DTEND;VALUE=DATE:20260309"),
		"swapped, recurring":     gives("a 9 23:00-10 01:00", "DTSTART:20260203T010000|DTEND:20260202T230000|RRULE:FREQ=WEEKLY"),
		"negative length":        gives("a 7 08:00-7 09:00", "DTSTART:20260307T090000|DURATION:-PT1H"),
		"ends on its date":       gives("a 7 09:00", "DTSTART:20260307T090000|DTEND;VALUE=DATE:20260307"),
		"ends in 1970":           gives("a 7 09:00?", "DTSTART:20260307T090000|DTEND:19700101T000000Z"),
		"no start":               gives("b 7 10:00?, a sometime?", "LOCATION:here", "UID:b|SUMMARY:b|DTEND:20260307T100000"),
		"long title":             gives(strings.Repeat("字", 600)+" 7 09:00", "DTSTART:20260307T090000|SUMMARY:"+strings.Repeat("字", 600)),
		"no such day":            gives("", "DTSTART:20200101T090000|RRULE:FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30"),
		"no such hour":           gives("", "DTSTART:20200101T000000|RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=1"),
	}
}

func TestOccurrences(t *testing.T) {
	from, to, zone := weekend(t)
	for name, test := range examples() {
		crlf := string(ics(test.events...))
		for _, text := range []string{crlf, "\uFEFF" + strings.ReplaceAll(crlf, "\r", "")} {
			events, err := Occurrences(t.Context(), []byte(text), from, to, zone)
			if got := describe(events); err != nil || got != test.want {
				t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
			}
		}
	}
}

func TestEventFields(t *testing.T) {
	from, to, zone := weekend(t)
	got, err := Occurrences(t.Context(), ics(`DTSTART:20260307T150000Z|DURATION:PT1H|LOCATION:Room 1\; left`), from, to, zone)
	want := []Event{{ID: "u/20260307T150000Z", Title: "a", Start: from.Add(10 * time.Hour), End: from.Add(11 * time.Hour), Location: "Room 1; left"}}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestARepeatedTimeIsTheFirst(t *testing.T) {
	from := time.Date(2026, 10, 25, 0, 0, 0, 0, time.UTC)
	events, err := Occurrences(t.Context(), ics("DTSTART;TZID=Europe/Berlin:20261025T023000"), from, from.Add(day), time.UTC)
	if got := describe(events); err != nil || got != "a 25 00:30" {
		t.Errorf("got %q, %v", got, err)
	}
}

const everySecond = "DTSTART:20100101T000000Z|RRULE:FREQ=SECONDLY"

func TestEverySecondUpToTheLimit(t *testing.T) {
	from, _, zone := weekend(t)
	to := from.Add(maxOccurrences * time.Second)
	events, err := Occurrences(t.Context(), ics(everySecond), from, to, zone)
	if err != nil || len(events) != maxOccurrences || !events[0].Start.Equal(from) {
		t.Errorf("got %d events, %v", len(events), err)
	}
	events, err = Occurrences(t.Context(), ics(everySecond), from, to.Add(time.Second), zone)
	if err != nil || len(events) != keptOfTooMany || events[0].Unreadable != "RRULE:FREQ=SECONDLY" {
		t.Errorf("one more: got %d events, %v", len(events), err)
	}
}

func TestARuleThatCannotBeFollowedHidesNoOtherEvent(t *testing.T) {
	from, to, zone := weekend(t)
	for _, rule := range []string{
		"FREQ=SECONDLY;COUNT=2000000000", "FREQ=SECONDLY;BYSETPOS=2", "FREQ=MONTHLY;BYDAY=53MO",
		"FREQ=WEEKLY;INTERVAL=9223372036854775807", "FREQ=OFTEN", "RSCALE=HEBREW;FREQ=MONTHLY",
		"RSCALE=CHINESE;FREQ=YEARLY;BYWEEKNO=3", "RSCALE=CHINESE;FREQ=YEARLY;BYMONTH=13", "RSCALE=CHINESE;FREQ=DAILY;BYMONTHDAY=1",
	} {
		text := ics("DTSTART:20200101T090000|RRULE:"+rule, "UID:b|SUMMARY:b|DTSTART:20200106T090000|RRULE:FREQ=WEEKLY")
		events, err := Occurrences(t.Context(), text, from, to, zone)
		if got := describe(events); err != nil || got != "b 9 09:00, a sometime?" || events[1].Unreadable != "RRULE:"+rule {
			t.Errorf("%s: got %+v, %v", rule, events, err)
		}
	}
}

func TestADayThatTheMonthLacks(t *testing.T) {
	from := time.Date(2027, 2, 20, 0, 0, 0, 0, time.UTC)
	for event, want := range map[string]string{
		"20200229T090000|RRULE:FREQ=YEARLY":                                 "",
		"20200229T090000|RRULE:RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=BACKWARD":  "a 28 09:00",
		"20200229T090000|RRULE:RSCALE=GREGORIAN;FREQ=YEARLY;SKIP=FORWARD":   "a 1 09:00",
		"20200131T090000|RRULE:RSCALE=GREGORIAN;FREQ=MONTHLY;SKIP=BACKWARD": "a 28 09:00",
	} {
		events, err := Occurrences(t.Context(), ics("DTSTART:"+event), from, from.AddDate(0, 0, 20), time.UTC)
		if got := describe(events); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", event, got, err, want)
		}
	}
}

// These are shown at other times than they once were, and must not become news for it.
func TestStoredIDsHold(t *testing.T) {
	from, to, zone := weekend(t)
	inTaipei := strings.Replace(string(ics("DTSTART:20260308T090000")), "VERSION:2.0", "X-WR-TIMEZONE:Asia/Taipei", 1)
	for want, text := range map[string][]byte{
		"u/20260308T130000Z a 7 20:00":                  []byte(inTaipei),
		"u/20260308T160000Z a 9 00:00-10 00:00 all day": ics("DTSTART;TZID=Asia/Taipei:20260309T000000|" + outlookAllDay + ":TRUE"),
		"u/20260309T150000Z a 9 09:00-9 11:00":          ics("DTSTART:20260309T110000|DTEND:20260309T090000"),
		"u/20260309T130000Z a 9 11:00": ics("DTSTART:20260302T090000|RRULE:FREQ=WEEKLY",
			"RECURRENCE-ID;RANGE=THISANDFUTURE:20260302T090000|DTSTART:20260302T110000"),
	} {
		events, err := Occurrences(t.Context(), text, from, to, zone)
		if err != nil || len(events) != 1 || events[0].ID+" "+describe(events) != want {
			t.Errorf("got %+v, %v; want %s", events, err, want)
		}
	}
}

func TestEventsWithOneStartHaveTheirOwnIDs(t *testing.T) {
	from, to, zone := weekend(t)
	const weekly = "DTSTART:20260301T130000Z|RRULE:FREQ=WEEKLY"
	for name, test := range map[string]struct{ events, want []string }{
		"one moved onto another": {
			[]string{weekly, "SUMMARY:b|RECURRENCE-ID:20260315T130000Z|DTSTART:20260308T130000Z"},
			[]string{"a u/20260308T130000Z", "b u/20260308T130000Z/20260315T130000Z"},
		},
		"two moved, the later occurrence first": {
			[]string{
				weekly, "SUMMARY:b|DTSTAMP:20260202T000000Z|RECURRENCE-ID:20260308T130000Z|DTSTART:20260309T130000Z",
				"SUMMARY:c|DTSTAMP:20260201T000000Z|RECURRENCE-ID:20260315T130000Z|DTSTART:20260309T130000Z",
			},
			[]string{"c u/20260309T130000Z", "b u/20260309T130000Z/20260308T130000Z"},
		},
		"one UID for all": {
			[]string{"DTSTART:20260308T130000Z", "SUMMARY:b|DTSTART:20260308T130000Z"},
			[]string{"b u/20260308T130000Z", "a u/20260308T130000Z/a/"},
		},
	} {
		events, err := Occurrences(t.Context(), ics(test.events...), from, to, zone)
		assert.NoError(t, err)
		var got []string
		for _, e := range events {
			got = append(got, e.Title+" "+e.ID)
		}
		assert.Equal(t, name, got, test.want)
	}
}

func TestRefusals(t *testing.T) {
	from, to, zone := weekend(t)
	const rule = "DTSTART:20200101T090000|RRULE:"
	whole := string(ics("DTSTART:20260307T090000"))
	for want, text := range map[string][]byte{
		"more than 10,000":      ics("UID:1|"+rule+"FREQ=MINUTELY", "UID:2|"+rule+"FREQ=MINUTELY", "UID:3|"+rule+"FREQ=MINUTELY"),
		"take too long":         ics(slices.Repeat([]string{rule + "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"}, 1000)...),
		"not an iCalendar file": []byte("<!doctype html>"),
		"has no END:VCALENDAR":  []byte(strings.TrimSuffix(whole, "END:VCALENDAR\r\n")),
		"cut short":             []byte(whole[:len(whole)-30]),
	} {
		if _, err := Occurrences(t.Context(), text, from, to, zone); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheContextStopsIt(t *testing.T) {
	from, to, zone := weekend(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Occurrences(ctx, ics(everySecond), from, to, zone); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzOccurrences(f *testing.F) {
	for _, test := range examples() {
		f.Add(strings.Join(test.events, "|END:VEVENT|BEGIN:VEVENT|"))
	}
	from, to, zone := weekend(f)
	f.Fuzz(func(t *testing.T, event string) {
		events, _ := Occurrences(t.Context(), ics(event), from, to, zone)
		for i, e := range events {
			if e.Start.IsZero() && e.Unreadable != "" {
				continue
			}
			if !e.Start.Before(to) || e.End.Before(from) || e.End.Before(e.Start) || i > 0 && e.Start.Before(events[i-1].Start) {
				t.Errorf("event %d: %+v", i, e)
			}
		}
	})
}

// busyCalendar has an event every few hours until the weekend. One in ten recurs.
func busyCalendar(n int, until time.Time) []byte {
	events := make([]string, n)
	for i := range events {
		events[i] = fmt.Sprintf("UID:%d|DTSTART;TZID=Europe/Berlin:%s|DURATION:PT1H|DESCRIPTION:%s",
			i, until.Add(time.Duration(-7*i)*time.Hour).Format(timeLayout), strings.Repeat("Agenda and notes. ", 20))
		if i%10 == 0 {
			events[i] += "|RRULE:FREQ=" + [...]string{"WEEKLY;BYDAY=MO,TH", "MONTHLY", "YEARLY"}[i%3]
		}
	}
	return ics(strings.Join(events, "|END:VEVENT|BEGIN:VEVENT|"))
}

func BenchmarkOccurrences(b *testing.B) {
	from, to, zone := weekend(b)
	for _, test := range []struct {
		name string
		ics  []byte
		to   time.Time
		err  error
	}{
		{"1000 events", busyCalendar(1000, to), to, nil},
		{"10000 events", busyCalendar(10_000, to), to, nil},
		{"every second for an hour", ics(everySecond), from.Add(time.Hour), nil},
		{"every second cut", ics(everySecond), to, nil},
		{"every second counted", ics(everySecond + ";COUNT=2000000000"), to, nil},
		{"never", ics(everySecond + ";BYMONTH=2;BYMONTHDAY=30"), to, nil},
	} {
		b.Run(test.name, func(b *testing.B) {
			b.SetBytes(int64(len(test.ics)))
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Occurrences(b.Context(), test.ics, from, test.to, zone); !errors.Is(err, test.err) {
					b.Fatal(err)
				}
			}
		})
	}
}
