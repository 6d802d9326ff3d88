package schedule

import "time"

// staleAt is how long before a job appeared its single time may lie and still run.
const staleAt = time.Hour

// lastSlotGrace is how long after a schedule's end a slot may still start, since no timer is exact.
const lastSlotGrace = minute

// Cursor is how far a job has come in its schedule.
type Cursor struct {
	// Since is when the schedule was first loaded, last edited or re-enabled.
	Since time.Time
	// Last is the latest slot recorded, or zero. It is kept across edits.
	Last time.Time
}

// Due is what has come due since a cursor. The zero value is nothing.
type Due struct {
	// Run is the slot to run now, or zero.
	Run time.Time
	// Missed counts the slots passed over, FirstMissed to LastMissed.
	Missed                  int
	FirstMissed, LastMissed time.Time
}

// Next returns the first slot that c has not reached, which may be in the past.
func (s *Schedule) Next(c Cursor) (time.Time, bool) { return s.result(s.next(c)) }

// After returns the first slot strictly after t. An interval with no anchor
// takes t for a slot.
func (s *Schedule) After(t time.Time) (time.Time, bool) { return s.result(s.after(t)) }

// Due sorts the slots from c up to now: the latest runs unless it is too late,
// and all others are missed. Its cost grows with the days passed, not the slots.
func (s *Schedule) Due(c Cursor, now time.Time) Due {
	first := s.next(c)
	if first > instant(now) {
		return Due{}
	}
	var due Due
	n, latest := s.timing.tally(first, min(instant(now), s.until))
	slot := latest.in(s.zone)
	stale := s.IsOnce() && c.Since.Sub(slot) > staleAt
	if !stale && !s.TooLate(slot, now) {
		due.Run = slot
		if n == 1 {
			return due
		}
		n, latest = s.timing.tally(first, latest-1)
	}
	due.Missed, due.FirstMissed, due.LastMissed = n, first.in(s.zone), latest.in(s.zone)
	return due
}

// RulesOut reports whether a slot at t lies outside the active hours or the open days.
func (s *Schedule) RulesOut(t time.Time) bool {
	at := instant(t) - s.spec.delay()
	return s.window.opening(at) != at || s.days != nil && s.days.opening(at) != at
}

// TooLate reports whether slot is older at now than CatchUp allows, or the schedule has ended.
func (s *Schedule) TooLate(slot, now time.Time) bool {
	return instant(now)-instant(slot) > s.catchUp || instant(now) > s.until+lastSlotGrace
}

// Count returns how many slots lie in (from, to], as After would find them.
func (s *Schedule) Count(from, to time.Time) int {
	first := s.after(from)
	if first > instant(to) {
		return 0
	}
	n, _ := s.timing.tally(first, min(instant(to), s.until))
	return n
}

func (s *Schedule) next(c Cursor) millis {
	if c.Last.IsZero() {
		return s.bounded(s.timing.start(instant(c.Since)))
	}
	return s.bounded(s.timing.next(instant(c.Last), instant(c.Since)))
}

func (s *Schedule) after(t time.Time) millis {
	return s.bounded(s.timing.next(instant(t), instant(t)))
}

// bounded returns never in place of a slot that lies after the schedule's end.
func (s *Schedule) bounded(slot millis) millis {
	if slot > s.until {
		return never
	}
	return slot
}

func (s *Schedule) result(slot millis) (time.Time, bool) { return slot.in(s.zone), slot != never }
