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
		if e.End.After(e.Start) {
			line += "-" + e.End.Format("2 15:04")
		}
		if e.AllDay {
			line += " all day"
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
		"UTC":                   gives("a 7 10:00-7 11:00", "DTSTART:20260307T150000Z|DTEND:20260307T160000Z"),
		"floating":              gives("a 7 15:00-7 16:30", "DTSTART:20260307T150000|DURATION:PT1H30M"),
		"Windows zone":          gives("a 7 20:00", "DTSTART;TZID=Taipei Standard Time:20260308T090000"),
		"custom zone":           gives("a 7 12:00, a 8 12:00, a 9 12:00", `DTSTART;TZID="(UTC-08:00) Pacific, custom":20250101T090000|RRULE:FREQ=DAILY`),
		"Europe waits":          gives("a 7 03:00, a 8 04:00, a 9 04:00", "DTSTART;TZID=Europe/Berlin:20250101T090000|RRULE:FREQ=DAILY"),
		"skipped time":          gives("a 7 02:30, a 8 03:30, a 9 02:30", "DTSTART:20260101T023000|RRULE:FREQ=DAILY"),
		"day against 24h":       gives("a 7 12:00-8 12:00, b 7 12:00-8 13:00", "DTSTART:20260307T120000|DURATION:P1D", "UID:b|SUMMARY:b|DTSTART:20260307T120000|DURATION:PT24H"),
		"edges":                 gives("a 7 00:00", "DTSTART:20260306T230000|DTEND:20260307T000000", "DTSTART:20260307T000000", "DTSTART:20260310T000000"),
		"under way":             gives("a 2 09:00-8 09:00, a 9 09:00-15 09:00", "DTSTART:20250106T090000|DURATION:P6D|RRULE:FREQ=WEEKLY"),
		"all day":               gives("a 5 00:00-8 00:00 all day, a 8 00:00-9 00:00 all day", "DTSTART;VALUE=DATE:20260308", "DTSTART;VALUE=DATE:20260305|DTEND;VALUE=DATE:20260308", "DTSTART;VALUE=DATE:20260306"),
		"old birthday":          gives("a 9 00:00-10 00:00 all day", "DTSTART;VALUE=DATE:16040309|RRULE:FREQ=YEARLY"),
		"second Monday":         gives("a 9 09:00", "DTSTART:20200113T090000|RRULE:FREQ=MONTHLY;BYDAY=MO;BYSETPOS=2;"),
		"count":                 gives("a 7 09:00", "DTSTART:20260305T090000|RRULE:FREQ=DAILY;COUNT=3"),
		"start off rule":        gives("a 7 09:00, a 8 09:00", "DTSTART:20260307T090000|RRULE:FREQ=WEEKLY;BYDAY=SU,MO;COUNT=2"),
		"until a time":          gives("a 7 09:00, a 8 09:00", daily+";UNTIL=20260308T130000Z"),
		"until just shy":        gives("a 7 09:00", daily+";UNTIL=20260308T125959Z"),
		"until a date":          gives("a 7 09:00, a 8 09:00", daily+";UNTIL=20260308"),
		"all day until":         gives("a 7 00:00-8 00:00 all day", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=DAILY;UNTIL=20260307T000000Z"),
		"exdates":               gives("a 8 09:00", daily+"|EXDATE:20260101T140000Z,20260307T140000Z|EXDATE;VALUE=DATE:20260309"),
		"rdates":                gives("a 7 08:00, a 8 09:00, a 9 10:00-9 12:00", "DTSTART:20200101T090000|RDATE:20260307T080000|RDATE;VALUE=DATE:20260308|RDATE;VALUE=PERIOD:20260309T100000/PT2H"),
		"moved out":             gives("a 7 09:00, a 9 09:00", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260401T090000", daily),
		"moved in":              gives("a 7 09:00, b 7 18:00, a 8 09:00, a 9 09:00", daily, "SUMMARY:b|RECURRENCE-ID:20260401T130000Z|DTSTART:20260307T180000"),
		"one cancelled":         gives("a 7 09:00, a 9 09:00", daily, "RECURRENCE-ID:20260308T130000Z|STATUS:CANCELLED"),
		"all cancelled":         gives("", daily+"|STATUS:CANCELLED", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"invited to one":        gives("a 8 10:00", "RECURRENCE-ID:20260308T130000Z|DTSTART:20260308T100000"),
		"all day, moved":        gives("", "DTSTART;VALUE=DATE:20260301|RRULE:FREQ=WEEKLY", "RECURRENCE-ID;TZID=Taipei Standard Time:20260308T000000|DTSTART;VALUE=DATE:20260311"),
		"alarm and litter":      gives("a 7 09:00", "DTSTART:20260307T090000|X-PLACE;X-TITLE=\"a\"b:geo|stray text|BEGIN:VALARM|SUMMARY:no|DURATION:PT5M|END:VALARM"),
		"folded in a character": gives("會議, 二 7 09:00", "DTSTART:20260307T090000|SUMMARY:會\xe8| \xad\xb0\\, 二"),
		"no such day":           gives("", "DTSTART:20200101T090000|RRULE:FREQ=SECONDLY;BYMONTH=2;BYMONTHDAY=30"),
		"no such hour":          gives("", "DTSTART:20200101T000000|RRULE:FREQ=HOURLY;INTERVAL=2;BYHOUR=1"),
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
	if _, err := Occurrences(t.Context(), ics(everySecond), from, to.Add(time.Second), zone); !errors.Is(err, errTooMany) {
		t.Errorf("one more: got %v", err)
	}
}

func TestRefusals(t *testing.T) {
	from, to, zone := weekend(t)
	const rule = "DTSTART:20200101T090000|RRULE:"
	whole := string(ics("DTSTART:20260307T090000"))
	for want, text := range map[string][]byte{
		`event "a": more than 10,000`:             ics(everySecond),
		"take too long":                           ics(everySecond + ";COUNT=2000000000"),
		"mend or remove this one":                 ics(slices.Repeat([]string{rule + "FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30"}, 1000)...),
		"BYSETPOS needs":                          ics(rule + "FREQ=SECONDLY;BYSETPOS=2"),
		"more than 5 weeks":                       ics(rule + "FREQ=MONTHLY;BYDAY=53MO"),
		"INTERVAL is over":                        ics(rule + "FREQ=WEEKLY;INTERVAL=9223372036854775807"),
		`event "a": RRULE "FREQ=OFTEN"`:           ics(rule + "FREQ=OFTEN"),
		`event "a": DTSTART: "tomorrow" is not`:   ics("DTSTART:tomorrow"),
		`DURATION: "1h" is not`:                   ics("DTSTART:20260307|DURATION:1h"),
		`time zone "Mars/Olympus": it is unknown`: ics("DTSTART;TZID=Mars/Olympus:20260307T090000"),
		"not an iCalendar file":                   []byte("<!doctype html>"),
		"has no END:VCALENDAR":                    []byte(strings.TrimSuffix(whole, "END:VCALENDAR\r\n")),
		"malformed or cut short":                  []byte(whole[:len(whole)-30]),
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
		{"every second refused", ics(everySecond), to, errTooMany},
		{"every second counted", ics(everySecond + ";COUNT=2000000000"), to, errTooCostly},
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
