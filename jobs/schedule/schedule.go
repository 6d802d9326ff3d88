// Package schedule says when a job runs. Everything in it is a pure function of
// its arguments: nothing reads a clock. Slots are whole milliseconds.
package schedule

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrOutsideWindow is wrapped by the error of a schedule that would fire but
// for its window.
var ErrOutsideWindow = errors.New("never fires inside the active hours")

// sampleStart is where a schedule is tried out, there being no clock to read:
// 5 January 2026, weeks from any usual clock change.
const sampleStart = 20458 * day

// Spec describes a schedule. Exactly one of Cron, Every and At is set.
type Spec struct {
	Cron string
	// Every is elapsed time, also when it is a whole number of days.
	Every time.Duration
	// Anchor is the first slot of Every, and ties the rest to a grid.
	At, Anchor time.Time
	// Until, unless zero, is the last instant at which there can be a slot.
	Until time.Time
	// Zone is that of Cron and of the times returned. It defaults to UTC.
	Zone *time.Location
	// Window, if set, drops the slots of Cron outside it and moves those of
	// Every to its next opening.
	Window *Window
	// Stagger delays the slots of Cron and Every by a fixed part of itself,
	// derived from ID, but never out of Window.
	Stagger time.Duration
	// CatchUp is how late a slot may still run. It defaults to an hour for
	// Cron, and otherwise to no limit.
	CatchUp *time.Duration
	ID      string
}

// Schedule is a checked Spec. It is immutable.
type Schedule struct {
	spec    Spec
	zone    *time.Location
	window  Window // always open if the spec has none
	cron    *cron  // nil unless the spec has one
	timing  timing
	catchUp millis
	until   millis // never if the spec has no end
}

// New checks a spec, and refuses one that can never fire.
func New(spec Spec) (*Schedule, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	s := &Schedule{
		spec:    spec,
		zone:    cmp.Or(spec.Zone, time.UTC),
		window:  Window{End: 24 * time.Hour},
		catchUp: spec.catchUp(),
		until:   never,
	}
	if !spec.Until.IsZero() {
		s.until = instant(spec.Until)
	}
	if spec.Window != nil {
		s.window = *spec.Window
		s.window.Days = slices.Clone(s.window.Days)
	}
	s.window.Zone = cmp.Or(s.window.Zone, s.zone)

	var err error
	switch {
	case s.IsCron():
		err = s.planCron()
	case s.IsOnce():
		err = s.planOnce()
	default:
		s.planEvery()
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (spec Spec) check() error {
	hasCron, hasEvery, hasAt := spec.Cron != "", spec.Every != 0, !spec.At.IsZero()
	switch {
	case !hasCron && !hasEvery && !hasAt:
		return errors.New("the schedule names no time: set cron, every or at")
	case hasCron && hasEvery || hasCron && hasAt || hasEvery && hasAt:
		return errors.New("the schedule has more than one of cron, every and at: keep one")
	case hasEvery && spec.Every < time.Second:
		return fmt.Errorf(`every %s is too short: use at least "1s"`, spec.Every)
	case !hasEvery && !spec.Anchor.IsZero():
		return errors.New("anchor goes only with every: remove it")
	case !spec.Until.IsZero() && (spec.At.After(spec.Until) || spec.Anchor.After(spec.Until)):
		return errors.New("until is before the first slot, so it never fires: choose a later one, or remove it")
	case spec.Stagger < 0:
		return errors.New(`stagger is negative: use a duration such as "5m"`)
	case spec.CatchUp != nil && *spec.CatchUp < 0:
		return errors.New(`catchUp is negative: use a duration such as "1h"`)
	case spec.Window != nil:
		return spec.Window.check()
	}
	return nil
}

func (spec Spec) catchUp() millis {
	switch {
	case spec.CatchUp != nil:
		// No timer is exact, so a slot that is on time is a little late.
		return max(length(*spec.CatchUp), second)
	case spec.Cron != "":
		return hour
	}
	return never
}

// delay is the job's share of Stagger: whole seconds, where there are enough.
func (spec Spec) delay() millis {
	stagger := length(spec.Stagger)
	if stagger == 0 {
		return 0
	}
	hash := sha256.Sum256([]byte(spec.ID))
	delay := millis(binary.BigEndian.Uint64(hash[:]) % uint64(stagger))
	if stagger >= minute {
		return delay.floor(second)
	}
	return delay
}

func (s *Schedule) planCron() (err error) {
	if s.cron, err = parseCron(s.spec.Cron, s.zone); err != nil {
		return err
	}
	slots := filtered{s.cron, s.window}
	switch {
	case s.cron.first(sampleStart, sampleStart+horizon) == never:
		return fmt.Errorf("cron %q never fires: choose a day and time that exist in its months", s.spec.Cron)
	case slots.first(sampleStart, sampleStart+horizon) == never:
		return fmt.Errorf("cron %q %w (%s): change one of the two", s.spec.Cron, ErrOutsideWindow, s.window)
	}
	s.timing = calendar{s.stagger(slots), horizon + length(s.spec.Stagger)}
	return nil
}

func (s *Schedule) planOnce() error {
	if !s.window.Contains(s.spec.At) {
		return fmt.Errorf("at %s %w (%s): change one of the two", momentWords(s.spec.At.In(s.window.Zone)), ErrOutsideWindow, s.window)
	}
	s.timing = once{instant(s.spec.At)}
	return nil
}

func (s *Schedule) planEvery() {
	step := length(s.spec.Every)
	if s.spec.Anchor.IsZero() {
		s.timing = scheduleState{step, s.spec.delay(), s.window}
		return
	}
	s.timing = calendar{s.stagger(moved{grid{instant(s.spec.Anchor), step}, s.window}), never / 2}
}

func (s *Schedule) stagger(slots series) series {
	if delay := s.spec.delay(); delay > 0 {
		return staggered{slots, s.window, delay}
	}
	return slots
}

// IsCron reports whether the schedule is a cron expression.
func (s *Schedule) IsCron() bool { return s.spec.Cron != "" }

// IsOnce reports whether the schedule is a single time.
func (s *Schedule) IsOnce() bool { return !s.spec.At.IsZero() }

// Key identifies the timing: it changes with anything in the spec that can
// move a slot, other than ID. CatchUp and Until move none, and are no part of it.
func (s *Schedule) Key() string {
	var key string
	switch {
	case s.IsCron():
		key = fmt.Sprintf("cron %s in %s", s.cron.text, s.zone)
	case s.IsOnce():
		key = fmt.Sprintf("at %d", instant(s.spec.At))
	default:
		key = fmt.Sprintf("every %d", length(s.spec.Every))
	}
	if !s.spec.Anchor.IsZero() {
		key += fmt.Sprintf(" from %d", instant(s.spec.Anchor))
	}
	if w := s.window; !w.alwaysOpen() {
		key += fmt.Sprintf(" within %d-%d on %07b in %s", length(w.Start), length(w.End), w.weekdays(), w.Zone)
	}
	if s.spec.Stagger > 0 {
		key += fmt.Sprintf(" stagger %d", length(s.spec.Stagger))
	}
	return key
}

// Until returns the last instant at which there can be a slot, or zero if the schedule has no end.
func (s *Schedule) Until() time.Time { return s.spec.Until }
