package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// The oracle finds slots by looking at every minute in turn, as a cron daemon
// does. It shares no code with the package.

// field is a cron field together with what it means.
type field struct {
	text    string
	matches func(t time.Time) bool
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func randomField(r *rand.Rand, low, high int, likely []int, of func(time.Time) int) field {
	a, b, step := pick(r, likely...), low+r.IntN(high-low+1), 2+r.IntN(4)
	first, last := min(a, b), max(a, b)
	return pick(r,
		field{"*", func(time.Time) bool { return true }},
		field{fmt.Sprint("*/", step), func(t time.Time) bool { return (of(t)-low)%step == 0 }},
		field{fmt.Sprint(a), func(t time.Time) bool { return of(t) == a }},
		field{fmt.Sprint(a, ",", b), func(t time.Time) bool { return of(t) == a || of(t) == b }},
		field{fmt.Sprint(first, "-", last), func(t time.Time) bool { return of(t) >= first && of(t) <= last }},
	)
}

type cronOracle struct{ minute, hour, day, month, weekday field }

func randomCron(r *rand.Rand, around time.Time) cronOracle {
	star := field{"*", func(time.Time) bool { return true }}
	return cronOracle{
		minute: randomField(r, 0, 59, []int{0, 15, 30, 45}, time.Time.Minute),
		hour:   randomField(r, 0, 23, []int{0, 1, 2, 3, 23}, time.Time.Hour),
		day: pick(r, star, star, randomField(r, 1, 31, []int{around.Day()}, time.Time.Day),
			field{"L", func(t time.Time) bool { return t.AddDate(0, 0, 1).Day() == 1 }}),
		month: pick(r, star, star, star, field{fmt.Sprint(int(around.Month())), func(t time.Time) bool { return t.Month() == around.Month() }}),
		weekday: pick(r, star, star, star, randomField(r, 0, 6, []int{0, 6}, func(t time.Time) int { return int(t.Weekday()) }),
			field{"7#1", func(t time.Time) bool { return t.Weekday() == time.Sunday && t.Day() <= 7 }},
			field{"0L", func(t time.Time) bool { return t.Weekday() == time.Sunday && t.AddDate(0, 0, 7).Day() <= 7 }}),
	}
}

func (c cronOracle) String() string {
	return fmt.Sprintf("%s %s %s %s %s", c.minute.text, c.hour.text, c.day.text, c.month.text, c.weekday.text)
}

func (c cronOracle) matches(wall time.Time) bool {
	if !c.minute.matches(wall) || !c.hour.matches(wall) || !c.month.matches(wall) {
		return false
	}
	if c.day.text[0] == '*' || c.weekday.text[0] == '*' {
		return c.day.matches(wall) && c.weekday.matches(wall)
	}
	return c.day.matches(wall) || c.weekday.matches(wall)
}

// fires returns a function to be called with each minute in turn.
func (c cronOracle) fires(zone *time.Location) func(time.Time) bool {
	var reached time.Time
	return func(t time.Time) bool {
		_, offset := t.In(zone).Zone()
		wall := t.UTC().Add(time.Duration(offset) * time.Second)
		if c.minute.text[0] == '*' || c.hour.text[0] == '*' {
			return c.matches(wall)
		}
		if reached.IsZero() {
			reached = wall.Add(-time.Minute)
		}
		fires := false
		for reached.Before(wall) {
			reached = reached.Add(time.Minute)
			fires = fires || c.matches(reached)
		}
		return fires
	}
}

func inside(w *Window, t time.Time) bool {
	if w == nil {
		return true
	}
	t = t.In(w.Zone)
	h, m, s := t.Clock()
	now := time.Duration(h*3600+m*60+s) * time.Second
	opens := func(d time.Weekday) bool { return len(w.Days) == 0 || slices.Contains(w.Days, d) }
	if w.Start < w.End {
		return now >= w.Start && now < w.End && opens(t.Weekday())
	}
	return now >= w.Start && opens(t.Weekday()) || now < w.End && opens((t.Weekday()+6)%7)
}

// scene is a few days around an awkward moment in a zone.
type scene struct {
	zone     *time.Location
	from, to time.Time
}

func scenes(t *testing.T) []scene {
	t.Helper()
	var all []scene
	for _, awkward := range [][2]string{
		{"America/New_York", "2027-03-14"}, {"America/New_York", "2027-11-07"}, {"America/New_York", "2040-12-31"},
		{"Australia/Lord_Howe", "2027-04-04"}, {"Australia/Lord_Howe", "2027-10-03"},
		{"America/Santiago", "2027-04-04"}, {"America/Santiago", "2027-09-05"},
		{"Europe/Berlin", "2027-10-31"}, {"Asia/Taipei", "2028-02-29"}, {"Asia/Kathmandu", "2027-01-31"},
		// Sundays with six and with seven days left in their month.
		{"Europe/London", "2026-10-25"}, {"UTC", "2027-01-24"},
	} {
		middle := parseTime(t, awkward[1]+"T00:00:00Z")
		all = append(all, scene{loadZone(t, awkward[0]), middle.AddDate(0, 0, -2), middle.AddDate(0, 0, 3)})
	}
	return all
}

func (s scene) randomTime(r *rand.Rand) time.Time {
	t := s.from.Add(time.Duration(r.Int64N(int64(s.to.Sub(s.from)))))
	return t.Truncate(pick(r, time.Millisecond, time.Minute, 30*time.Minute))
}

func (s scene) randomWindow(r *rand.Rand) *Window {
	halfHours := func() time.Duration { return time.Duration(pick(r, r.IntN(7), r.IntN(48))) * 30 * time.Minute }
	w := &Window{Start: halfHours(), End: halfHours(), Zone: pick(r, s.zone, s.zone, time.UTC)}
	if w.End == w.Start {
		w.End = 24 * time.Hour
	}
	w.Days = pick(r, nil, nil, []time.Weekday{time.Saturday, time.Sunday}, []time.Weekday{time.Weekday(r.IntN(7))})
	return w
}

// slots lists those of a job that appears as the scene begins.
func (s scene) slots(spec Spec, oracles []cronOracle) []time.Time {
	var slots []time.Time
	var crons []func(time.Time) bool
	for _, c := range oracles {
		crons = append(crons, c.fires(s.zone))
	}
	owed, next := false, s.from
	for t := s.from; t.Before(s.to); t = t.Add(time.Minute) {
		switch {
		case spec.Crons != nil:
			owed = false
			for _, fires := range crons {
				owed = fires(t) || owed
			}
		case spec.Anchor.IsZero():
			owed = !t.Before(next)
		case !t.Before(spec.Anchor) && t.Sub(spec.Anchor)%spec.Every == 0:
			owed = true
		}
		if owed && inside(spec.Window, t) {
			slots, owed, next = append(slots, t), false, t.Add(spec.Every)
		}
	}
	return slices.DeleteFunc(slots, func(t time.Time) bool { return !isOn(spec.Days, t.In(s.zone)) })
}

func isOn(d *Days, t time.Time) bool {
	return d == nil || slices.Contains(d.Open, DateOf(t)) || slices.Contains(d.Weekdays, t.Weekday()) && !slices.Contains(d.Closed, DateOf(t))
}

func (s scene) randomDays(r *rand.Rand) *Days {
	d := &Days{Weekdays: pick(r, []time.Weekday{}, []time.Weekday{1, 2, 3, 4, 5}, []time.Weekday{0, 1, 2, 3, 4, 5, 6})}
	for t := s.from; t.Before(s.to); t = t.AddDate(0, 0, 1) {
		if list := pick(r, nil, &d.Closed, &d.Open); list != nil {
			*list = append(*list, DateOf(t))
		}
	}
	return d
}

// delayed puts slots off by delay, or to the last second of their window.
func delayed(slots []time.Time, w *Window, delay time.Duration) []time.Time {
	var late []time.Time
	for _, slot := range slots {
		at := slot.Add(delay)
		for t := slot; !t.After(at); t = t.Add(time.Minute) {
			if !inside(w, t) {
				at = t.Add(-time.Second)
			}
		}
		late = append(late, at)
	}
	return slices.CompactFunc(late, time.Time.Equal)
}
