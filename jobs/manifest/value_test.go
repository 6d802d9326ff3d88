package manifest

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestDuration(t *testing.T) {
	for _, tc := range []struct {
		text, printed string
		want          time.Duration
	}{
		{"90s", "1m30s", 90 * time.Second},
		{"1h 30m", "1h30m", 90 * time.Minute},
		{"48h", "2d", 48 * time.Hour},
		{"1w1d", "8d", 192 * time.Hour},
		{"1.5d", "1d12h", 36 * time.Hour},
		{"250ms", "0.25s", 250 * time.Millisecond},
		{"0m", "0s", 0},
	} {
		got, err := ParseDuration(tc.text)
		if err != nil || got.Std() != tc.want || got.String() != tc.printed {
			t.Errorf("ParseDuration(%q) = %s, %v; want %s", tc.text, got, err, tc.printed)
		}
	}
	for _, text := range []string{"", "0", "30", "-1h", "1h30", "h", "1M", "1 day", "99999w", "15000w15000w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %s, want an error", text, got)
		}
	}
}

func TestDurationReadsWhatItPrints(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		want := Duration(random.Int64() >> random.IntN(63))
		if got, err := ParseDuration(want.String()); err != nil || got != want {
			t.Fatalf("%d ns printed as %s and read as %d, %v", want, want, got, err)
		}
	}
}

func TestMoment(t *testing.T) {
	for _, tc := range []struct{ value, zone, want string }{
		{`"2027-01-05 15:00"`, "Asia/Taipei", "2027-01-05T15:00:00+08:00"},
		{`"2027-01-05T15:00:30"`, "UTC", "2027-01-05T15:00:30Z"},
		{`"2027-01-05T15:00:00Z"`, "Asia/Taipei", "2027-01-05T23:00:00+08:00"},
		{`"2027-01-05 15:00-05:00"`, "UTC", "2027-01-05T20:00:00Z"},
		{`2027-01-05 15:00:00`, "Asia/Taipei", "2027-01-05T15:00:00+08:00"},
		{`2027-01-05T15:00:00+01:00`, "UTC", "2027-01-05T14:00:00Z"},
		{`2027-01-05`, "Asia/Taipei", "2027-01-05T00:00:00+08:00"},
		// Skipped, then repeated, on each side of Greenwich.
		{`"2027-03-14 02:30"`, "America/New_York", "2027-03-14T03:00:00-04:00"},
		{`"2027-03-28 02:30"`, "Europe/Berlin", "2027-03-28T03:00:00+02:00"},
		{`"2027-11-07 01:30"`, "America/New_York", "2027-11-07T01:30:00-04:00"},
		{`"2027-10-31 02:30"`, "Europe/Berlin", "2027-10-31T02:30:00+02:00"},
		{`"2027-10-31 03:00"`, "Europe/Berlin", "2027-10-31T03:00:00+01:00"},
	} {
		s := mustJob(t, "schedule = { at = "+tc.value+", tz = '"+tc.zone+"' }\n"+turn).Schedule
		if got := s.At.In(s.TZ.Or(nil)).Format(time.RFC3339); got != tc.want {
			t.Errorf("%s in %s = %s, want %s", tc.value, tc.zone, got, tc.want)
		}
		again, err := ParseMoment(s.At.String())
		if err != nil || !again.In(time.UTC).Equal(s.At.In(time.UTC)) {
			t.Errorf("%s printed as %s and read as %s, %v", tc.value, s.At, again, err)
		}
	}
}

func TestTimeOfDay(t *testing.T) {
	for value, want := range map[string]string{
		`"8:00"`: "08:00", `"08:00:30"`: "08:00:30", `"24:00"`: "24:00", `"0:00"`: "00:00", `17:45`: "17:45", `17:45:09`: "17:45:09",
	} {
		hours := mustJob(t, "activeHours = { start = '1:00', end = "+value+" }\n"+turn).ActiveHours
		if got := hours.End.String(); got != want {
			t.Errorf("%s = %s, want %s", value, got, want)
		}
	}
}

func TestArgv(t *testing.T) {
	for _, tc := range []struct {
		value, printed string
		want           Argv
	}{
		{`"df -h | tail -1"`, "df -h | tail -1", Argv{"sh", "-c", "df -h | tail -1"}},
		{`["echo", "it's $5", "", "-n"]`, `echo 'it'\''s $5' '' -n`, Argv{"echo", "it's $5", "", "-n"}},
	} {
		got := mustJob(t, "payload = { kind = 'command', run = "+tc.value+" }").Payload.Run
		if !slices.Equal(got, tc.want) || got.String() != tc.printed {
			t.Errorf("%s = %#v, printed as %s", tc.value, got, got)
		}
	}
}

func TestSessionName(t *testing.T) {
	for session, want := range map[Session]string{Main: "", Isolated: "", "session:研究": "研究"} {
		if name, ok := session.Name(); name != want || ok != (want != "") {
			t.Errorf("%q.Name() = %q, %t", session, name, ok)
		}
	}
}
