package schedule

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func loadZone(tb testing.TB, name string) *time.Location {
	tb.Helper()
	zone, err := time.LoadLocation(name)
	if err != nil {
		tb.Fatal(err)
	}
	return zone
}

func parseTime(tb testing.TB, text string) time.Time {
	tb.Helper()
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func mustNew(tb testing.TB, spec Spec) *Schedule {
	tb.Helper()
	s, err := New(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func hours(start, end time.Duration, days ...time.Weekday) *Window {
	return &Window{Start: start * time.Hour, End: end * time.Hour, Days: days}
}

// monday returns a time on Monday 4 January 2027, in UTC.
func monday(h, m int) time.Time { return time.Date(2027, 1, 4, h, m, 0, 0, time.UTC) }

func TestAfter(t *testing.T) {
	for _, test := range []struct{ cron, zone, from, want string }{
		{"15 2 * * *", "Europe/Berlin", "2027-03-27T12:00:00Z", "2027-03-28T03:00:00+02:00 2027-03-29T02:15:00+02:00"},
		{"15 2 * * *", "Europe/Berlin", "2027-10-30T12:00:00Z", "2027-10-31T02:15:00+02:00 2027-11-01T02:15:00+01:00"},
		{"@hourly", "Europe/Berlin", "2027-10-30T23:00:00Z", "2027-10-31T02:00:00+02:00 2027-10-31T02:00:00+01:00"},
		{"@daily", "America/Santiago", "2027-09-04T12:00:00Z", "2027-09-05T01:00:00-03:00 2027-09-06T00:00:00-03:00"},
		{"0 0 29 FEB *", "UTC", "2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		{"0 0 29 2 */7", "UTC", "2088-03-01T00:00:00Z", "2128-02-29T00:00:00Z"},
		{"0 0 13 * fri", "UTC", "2027-01-07T00:00:00Z", "2027-01-08T00:00:00Z 2027-01-13T00:00:00Z"},
		{"0 0 L-1 * *", "UTC", "2027-01-31T00:00:00Z", "2027-02-27T00:00:00Z"},
		{"0 0 * * FRI#L,mon#2", "UTC", "2027-01-01T00:00:00Z", "2027-01-11T00:00:00Z 2027-01-29T00:00:00Z"},
	} {
		s, at := mustNew(t, Spec{Crons: []string{test.cron}, Zone: loadZone(t, test.zone)}), parseTime(t, test.from)
		for want := range strings.FieldsSeq(test.want) {
			if at, _ = s.After(at); at.Format(time.RFC3339) != want {
				t.Errorf("%s in %s: got %s, want %s", test.cron, test.zone, at, want)
			}
		}
	}
}

func TestNewRefuses(t *testing.T) {
	for want, spec := range map[string]Spec{
		"set cron, every or at":      {},
		"keep one":                   {Crons: []string{"@daily"}, Every: time.Hour},
		`at least "1s"`:              {Every: time.Millisecond},
		"anchor goes only with":      {Crons: []string{"@daily"}, Anchor: monday(0, 0)},
		"stagger is negative":        {Every: time.Hour, Stagger: -1},
		"catchUp is negative":        {Every: time.Hour, CatchUp: new(-time.Hour)},
		"drop the seconds":           {Crons: []string{"0 0 9 * * *"}},
		"five fields and has 2":      {Crons: []string{"0 9"}},
		`hour "24" is out of range`:  {Crons: []string{"0 24 * * *"}},
		`day of week "8"`:            {Crons: []string{"0 0 * * 8"}},
		`"@reboot" names no time`:    {Crons: []string{"@reboot"}},
		`every = "30m"`:              {Crons: []string{"@every 5m"}},
		"move it to the key tz":      {Crons: []string{"CRON_TZ=UTC 0 9 * * *"}},
		"never fires: choose a day":  {Crons: []string{"0 0 31 4 *"}, Window: hours(8, 9)},
		"start and end at the same":  {Every: time.Hour, Window: hours(8, 8)},
		"hours are out of range":     {Every: time.Hour, Window: hours(8, 25)},
		"active hours (08:00-09:00)": {Crons: []string{"0 9 * * *"}, Window: hours(8, 9)},
		"active hours (08:00-09:00,": {At: monday(8, 30), Window: hours(8, 9, time.Friday)},
	} {
		_, err := New(spec)
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, ErrOutsideWindow) != strings.HasPrefix(want, "active hours") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestDue(t *testing.T) {
	noon, year := monday(12, 0), monday(12, 0).AddDate(1, 0, 0)
	for name, test := range map[string]struct {
		spec   Spec
		cursor Cursor
		now    time.Time
		want   Due
	}{
		"a new interval runs at once":   {Spec{Every: time.Hour}, Cursor{Since: noon.Add(5)}, noon.Add(9), Due{Run: noon}},
		"an edit keeps the rhythm":      {Spec{Every: time.Hour}, Cursor{noon, monday(11, 30)}, monday(12, 29), Due{}},
		"time switched off is not owed": {Spec{Every: time.Hour}, Cursor{noon, monday(1, 30)}, noon, Due{Run: noon}},
		"a clock set back":              {Spec{Crons: []string{"@hourly"}}, Cursor{monday(0, 0), noon}, monday(11, 0), Due{}},
		"cron catches up for an hour":   {Spec{Crons: []string{"0 12 * * *"}}, Cursor{Since: noon}, monday(13, 0), Due{Run: noon}},
		"and no longer":                 {Spec{Crons: []string{"0 12 * * *"}}, Cursor{Since: noon}, monday(13, 1), Due{time.Time{}, 1, noon, noon}},
		"no catch-up allows a second":   {Spec{At: noon, CatchUp: new(time.Duration)}, Cursor{Since: noon}, noon.Add(time.Second), Due{Run: noon}},
		"at waits for any downtime":     {Spec{At: noon}, Cursor{Since: monday(13, 0)}, year, Due{Run: noon}},
		"at long past when loaded":      {Spec{At: noon}, Cursor{Since: monday(13, 1)}, year, Due{time.Time{}, 1, noon, noon}},
		"at runs once":                  {Spec{At: noon}, Cursor{noon, noon}, year, Due{}},
		"a year of seconds":             {Spec{Every: time.Second}, Cursor{Since: noon}, year, Due{year, 365 * 86400, noon, year.Add(-time.Second)}},
		"a year of minutes":             {Spec{Crons: []string{"* * * * *"}}, Cursor{Since: noon}, year, Due{year, 365 * 1440, noon, year.Add(-time.Minute)}},
	} {
		if got := mustNew(t, test.spec).Due(test.cursor, test.now); !sameDue(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestStaggerSpreadsJobsAndOutlastsTheNight(t *testing.T) {
	delays := map[time.Duration]bool{}
	for id := range 50 {
		s := mustNew(t, Spec{Every: time.Hour, Window: hours(8, 10), Stagger: 5 * time.Minute, ID: fmt.Sprint("job", id)})
		first, _ := s.Next(Cursor{Since: monday(9, 0)})
		delay := first.Sub(monday(9, 0))
		if next, _ := s.After(first); delay < 0 || delay >= 5*time.Minute || !next.Equal(monday(32, 0).Add(delay)) {
			t.Errorf("job%d: %s, then %s", id, first, next)
		}
		delays[delay] = true
	}
	if len(delays) < 40 {
		t.Errorf("50 jobs share %d delays", len(delays))
	}
}

func TestMostPerDayAndFrequent(t *testing.T) {
	for _, test := range []struct {
		spec     Spec
		most     int
		frequent bool
	}{
		{Spec{At: monday(0, 0)}, 1, false},
		{Spec{Crons: []string{"@hourly"}}, 24, false},
		{Spec{Crons: []string{"*/15 * * * 6"}, Window: hours(9, 17)}, 32, true},
		{Spec{Crons: []string{"0,30 9 * * *"}, Window: &Window{Start: 9 * time.Hour, End: 9*time.Hour + time.Minute}}, 1, false},
		{Spec{Every: 7 * 24 * time.Hour}, 1, false},
		{Spec{Every: 7 * time.Hour}, 4, false},
		{Spec{Every: 30 * time.Minute, Window: hours(8, 24)}, 32, true},
		{Spec{Every: time.Hour, Anchor: monday(0, 0), Window: hours(22, 6)}, 8, false},
		{Spec{Every: time.Hour, Anchor: monday(0, 30), Window: hours(8, 10)}, 3, false},
	} {
		if s := mustNew(t, test.spec); s.MaxPerDay() != test.most || s.Frequent() != test.frequent {
			t.Errorf("%s: got %d, %v; want %d, %v", s, s.MaxPerDay(), s.Frequent(), test.most, test.frequent)
		}
	}
}

func TestKeyFollowsTheTimingAlone(t *testing.T) {
	taipei, seen := loadZone(t, "Asia/Taipei"), map[string]bool{}
	for _, spec := range []Spec{
		{Crons: []string{"@daily"}}, {Crons: []string{"@hourly"}}, {Crons: []string{"@daily"}, Zone: taipei}, {Crons: []string{"@daily"}, Stagger: time.Minute},
		{At: monday(1, 0)}, {At: monday(2, 0)}, {Every: time.Hour}, {Every: time.Minute}, {Every: time.Hour, Anchor: monday(1, 0)},
		{Every: time.Hour, Window: hours(8, 9)}, {Every: time.Hour, Window: hours(8, 9), Zone: taipei},
		{Every: time.Hour, Window: hours(8, 9, time.Monday)},
	} {
		key := mustNew(t, spec).Key()
		spec.CatchUp = new(time.Minute)
		if seen[key] || mustNew(t, spec).Key() != key {
			t.Errorf("%q is shared, or changes with CatchUp", key)
		}
		seen[key] = true
	}
}

func TestString(t *testing.T) {
	taipei := loadZone(t, "Asia/Taipei")
	for want, spec := range map[string]Spec{
		"at 22:00 every day (Asia/Taipei)":                          {Crons: []string{"0 22 * * *"}, Zone: taipei},
		"at 09:00, Monday to Friday":                                {Crons: []string{"0 9 * * 1-5"}, Zone: time.Local},
		"at 09:00 and 18:00, every Saturday and Sunday":             {Crons: []string{"0 9,18 * * 0,6"}},
		"at 08:00, Sunday to Thursday":                              {Crons: []string{"0 8 * * 0-4"}},
		"every minute":                                              {Crons: []string{"* * * * *"}},
		"every 2 hours":                                             {Crons: []string{"0 */2 * * *"}},
		"every hour at :05 and :35":                                 {Crons: []string{"5,35 * * * *"}},
		"every 15 minutes from 09:00 to 17:45":                      {Crons: []string{"*/15 9-17 * * *"}},
		"every hour from 09:00 to 12:00 and from 14:00 to 17:00":    {Crons: []string{"0 9-12,14-17 * * *"}},
		"at 00:00, on the 1st of January":                           {Crons: []string{"@yearly"}},
		"at 09:00, on the 22nd and last day of the month":           {Crons: []string{"0 9 22,L * *"}},
		"at 09:00, on the 2nd Friday of the month":                  {Crons: []string{"0 9 * * 5#2"}},
		"at 09:00, every day in June to August":                     {Crons: []string{"0 9 * 6-8 *"}},
		"at 09:00, on the 13th of the month, and also every Friday": {Crons: []string{"0 9 13 * 5"}},
		`cron "*/7 */5 * * *"`:                                      {Crons: []string{"*/7 */5 * * *"}},
		"every hour, only 22:00-06:00":                              {Crons: []string{"@hourly"}, Window: hours(22, 6)},
		"every 30 minutes, 08:00-24:00":                             {Every: 30 * time.Minute, Window: hours(8, 24)},
		"every hour, 08:00-09:00, Monday (Asia/Taipei)":             {Every: time.Hour, Window: hours(8, 9, time.Monday), Zone: taipei},
		"every 1 hour 30 minutes":                                   {Every: 90 * time.Minute, Zone: taipei},
		"every week from Monday 4 January 2027 at 09:00":            {Every: 168 * time.Hour, Anchor: monday(9, 0)},
		"once, on Monday 4 January 2027 at 17:00 (Asia/Taipei)":     {At: monday(9, 0), Zone: taipei},
	} {
		if got := mustNew(t, spec).String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	spec := Spec{Crons: []string{"0 9 * * 1-5"}, Zone: loadZone(b, "America/New_York"), Window: hours(8, 24)}
	for b.Loop() {
		mustNew(b, spec)
	}
}

func BenchmarkDueAfterAYear(b *testing.B) {
	for name, spec := range map[string]Spec{
		"cron":         {Crons: []string{"* * * * *"}},
		"cron/window":  {Crons: []string{"* * * * *"}, Window: hours(8, 24)},
		"every":        {Every: time.Second},
		"every/window": {Every: time.Second, Window: hours(8, 24)},
	} {
		spec.Zone = loadZone(b, "America/New_York")
		s, since := mustNew(b, spec), monday(12, 0)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s.Due(Cursor{Since: since}, since.AddDate(1, 0, 0))
			}
		})
	}
}
