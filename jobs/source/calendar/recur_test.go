package calendar

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/teambition/rrule-go"
)

// Skipping ahead, shifting by centuries and applying limits outside rrule-go
// must give what its plain walk from DTSTART gives.
func TestShortCutsChangeNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	matched := 0
	for range 300 {
		freq := pick("YEARLY", "MONTHLY", "WEEKLY", "DAILY", "HOURLY", "MINUTELY")
		text := "FREQ=" + freq + pick("", ";INTERVAL=7", ";INTERVAL=11") + pick("", ";WKST=SU") +
			pick("", ";BYDAY=MO,FR,SU", ";BYMONTHDAY=1,15,-1", ";BYMONTH=2,3,8") + pick("", ";BYHOUR=3,17") + pick("", ";COUNT=40")
		age := 2000 * day
		if freq == "MINUTELY" {
			age = 20 * day
		} else if freq != "HOURLY" && freq != "DAILY" {
			text += pick("", ";BYSETPOS=1", ";BYSETPOS=-1")
		}
		options, err := rrule.StrToROption(text)
		if err != nil {
			t.Fatal(err)
		}
		// DTSTART has to fit its rule, or the two count differently.
		options.Dtstart = time.Unix(1_600_000_000+random.Int64N(1e8), 0).UTC()
		start := plainWalk(t, *options).After(options.Dtstart, true)
		if start.IsZero() {
			continue
		}
		options.Dtstart = start
		from := start.Add(time.Duration(random.Int64N(int64(age))))
		to := from.Add(age / 10)
		want := plainWalk(t, *options).Between(from, to, true)

		events, err := Occurrences(t.Context(), ics(fmt.Sprintf("DTSTART:%sZ|RRULE:%s", start.Format(timeLayout), text)), from, to, time.UTC)
		if err != nil || !slices.EqualFunc(events, want, func(e Event, w time.Time) bool { return e.Start.Equal(w) }) {
			t.Fatalf("%s from %v, in %v to %v: got %d, %v; want %d", text, start, from, to, len(events), err, len(want))
		}
		matched += min(len(want), 1)
	}
	if matched < 60 {
		t.Errorf("only %d rules matched anything", matched)
	}
}

func plainWalk(t *testing.T, options rrule.ROption) *rrule.RRule {
	t.Helper()
	series, err := rrule.NewRRule(options)
	if err != nil {
		t.Fatal(err)
	}
	return series
}
