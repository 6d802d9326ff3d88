package schedule

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestSchedulesAgreeWithTheOracle(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, scene := range scenes(t) {
		for i := range 120 {
			var oracles []cronOracle
			spec := Spec{Zone: scene.zone, Window: pick(r, nil, scene.randomWindow(r)), ID: fmt.Sprint(i)}
			spec.CatchUp = new(pick(r, time.Minute, time.Hour, 100*time.Hour))
			if i%2 == 0 {
				for range pick(r, 1, 2, 3) {
					oracle := randomCron(r, scene.from.AddDate(0, 0, 2))
					oracles, spec.Crons = append(oracles, oracle), append(spec.Crons, oracle.String())
				}
			} else {
				spec.Every = time.Duration(pick(r, 7, 30, 100, 1440, 2000)) * time.Minute
				spec.Anchor = pick(r, time.Time{}, scene.from.Add(time.Duration(r.IntN(900))*time.Minute))
			}
			spec.Days = pick(r, nil, scene.randomDays(r))
			want := scene.slots(spec, oracles)
			if (spec.Crons != nil || !spec.Anchor.IsZero()) && r.IntN(3) == 0 {
				spec.Stagger = 45 * time.Minute
				want = delayed(want, spec.Window, time.Duration(spec.delay())*time.Millisecond)
			}
			s, err := New(spec)
			if bad, ok := errors.AsType[*CronError](err); ok && errors.Is(err, ErrOutsideWindow) {
				want = scene.slots(spec, oracles[bad.Index:bad.Index+1])
			}
			if (errors.Is(err, ErrOutsideWindow) || errors.Is(err, ErrOutsideDays)) && len(want) == 0 {
				continue
			}
			if err != nil {
				t.Fatalf("%+v: %v", spec, err)
			}
			compareSlots(t, r, scene, s, want)
		}
	}
}

// compareSlots walks s from one of the oracle's slots, and asks it at random
// times what is due since.
func compareSlots(t *testing.T, r *rand.Rand, scene scene, s *Schedule, want []time.Time) {
	t.Helper()
	name := fmt.Sprintf("%s (%s) from %s", s.Key(), s, scene.from)
	cursor := Cursor{Since: scene.from}
	if s.spec.Stagger > 0 && len(want) > 0 {
		cursor.Since = want[0] // the oracle knows of no slot delayed into the scene
	} else if s.spec.Stagger > 0 {
		return
	}
	start := cursor
	for _, slot := range want {
		got, ok := s.Next(cursor)
		if !ok || !got.Equal(slot) {
			t.Fatalf("%s: after %s came %s, want %s", name, cursor.Last, got, slot.In(scene.zone))
		}
		cursor.Last = got
	}
	if extra, ok := s.Next(cursor); ok && extra.Before(scene.to) {
		t.Fatalf("%s: extra slot %s", name, extra)
	}
	for range 10 {
		now := scene.randomTime(r)
		passed, _ := slices.BinarySearchFunc(want, now.Add(1), time.Time.Compare)
		if got, want := s.Due(start, now), dueOf(want[:passed], now, *s.spec.CatchUp); !sameDue(got, want) {
			t.Fatalf("%s: at %s due %+v, want %+v", name, now, got, want)
		}
		if passed > 0 {
			from := r.IntN(passed)
			if got := s.Count(want[from], now); got != passed-from-1 {
				t.Fatalf("%s: Count(%s, %s) = %d, want %d", name, want[from], now, got, passed-from-1)
			}
		}
	}
}

func dueOf(slots []time.Time, now time.Time, catchUp time.Duration) Due {
	var due Due
	if last := len(slots) - 1; last >= 0 && now.Sub(slots[last]) <= catchUp {
		due.Run, slots = slots[last], slots[:last]
	}
	if len(slots) > 0 {
		due.Missed, due.FirstMissed, due.LastMissed = len(slots), slots[0], slots[len(slots)-1]
	}
	return due
}

func sameDue(a, b Due) bool {
	return a.Run.Equal(b.Run) && a.Missed == b.Missed && a.FirstMissed.Equal(b.FirstMissed) && a.LastMissed.Equal(b.LastMissed)
}

func TestWindowsAgreeWithTheOracle(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, scene := range scenes(t) {
		for range 100 {
			w, at := scene.randomWindow(r), scene.randomTime(r)
			open := inside(w, at)
			var change time.Time
			for m := at.Truncate(time.Minute); change.IsZero() && m.Before(at.Add(15*24*time.Hour)); m = m.Add(time.Minute) {
				if inside(w, m) != open {
					change = m
				}
			}
			opening, closing := change, at
			if open {
				opening, closing = at, change
			}
			if w.Contains(at) != open || !w.opening(instant(at)).in(w.zone()).Equal(opening) || !w.NextClosing(at).Equal(closing) {
				t.Fatalf("%s in %s at %s: got %v, %s, %s; want %v, %s, %s",
					w, w.Zone, at, w.Contains(at), w.opening(instant(at)).in(w.zone()), w.NextClosing(at), open, opening, closing)
			}
		}
	}
}
