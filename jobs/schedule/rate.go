package schedule

import (
	"iter"
	"time"
)

// Frequent reports whether slots come less than an hour apart.
func (s *Schedule) Frequent() bool {
	switch len(s.crons) {
	case 0:
		return !s.IsOnce() && s.spec.Every < time.Hour
	case 1:
		return s.crons[0].minutes.size() > 1 && s.MaxPerDay() > 1
	}
	slots := s.cronSlots()
	for midnight := range s.kindsOfDay() {
		end := midnight + day
		for slot := slots.first(midnight, end); slot != never; slot = slots.first(slot+1, end) {
			if slots.first(slot+1, slot+hour) != never {
				return true
			}
		}
	}
	return false
}

// MaxPerDay returns the most slots in a day on which the clocks do not change.
func (s *Schedule) MaxPerDay() int {
	step, anchored := length(s.spec.Every), !s.spec.Anchor.IsZero()
	switch {
	case s.IsOnce():
		return 1
	case len(s.crons) == 1 && s.window.alwaysOpen():
		return s.crons[0].minutes.size() * s.crons[0].hours.size()
	case len(s.crons) == 1:
		return s.busiestDay(s.cronSlots())
	case s.IsCron():
		most, slots := 1, s.cronSlots()
		for midnight := range s.kindsOfDay() {
			most = max(most, slots.count(midnight, midnight+day))
		}
		return most
	case !anchored:
		return int(ceilDiv(s.window.span(), step))
	case day%step == 0:
		start := sampleStart - week + instant(s.spec.Anchor).past(day)
		return s.busiestDay(s.onDays(moved{grid{start, step}, s.window}))
	}
	// The grid drifts against the window, so some opening adds a moved slot.
	return int(min(ceilDiv(s.window.span(), step)+1, ceilDiv(day, step)))
}

// busiestDay tries a week's worth of firing days in January and in July, since
// the window's zone and the schedule's may differ by season.
func (s *Schedule) busiestDay(slots series) int {
	most := 1
	for _, from := range []millis{sampleStart, sampleStart + 26*week} {
		for range 8 {
			slot := slots.first(from, from+horizon)
			if slot == never {
				break
			}
			midnight := slot - (slot + periodAt(slot, s.zone).offset).past(day)
			from = midnight + day
			most = max(most, slots.count(midnight, from))
		}
	}
	return most
}

// kindsOfDay yields the start of one open day of each kind. Days are alike if the same
// crons fire on them and the window lies the same. None is one on which the clocks change.
func (s *Schedule) kindsOfDay() iter.Seq[millis] {
	// Dates and weekdays meet in every way within 28 years.
	const cycle = 28 * 366 * day
	type kind struct {
		firing  set
		weekday time.Weekday
		// windowShift is how far the window's zone is from the schedule's.
		windowShift millis
	}
	return func(yield func(millis) bool) {
		seen := map[kind]bool{}
		for wall := sampleStart; wall < sampleStart+cycle; wall += day {
			p, date := periodAt(wall, s.zone), wall.in(time.UTC)
			midnight := wall - p.offset
			if midnight <= p.start || midnight+day >= p.end || s.days != nil && !s.days.isOpen(wall) {
				continue
			}
			k := kind{weekday: date.Weekday(), windowShift: periodAt(midnight, s.window.Zone).offset - p.offset}
			for i, c := range s.crons {
				if c.firesOn(date) {
					k.firing |= 1 << i
				}
			}
			if k.firing != 0 && !seen[k] && !yield(midnight) {
				return
			}
			seen[k] = true
		}
	}
}
