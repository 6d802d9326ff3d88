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

	"github.com/vigil/vigil/jobs/lunar"
)

// ErrOutsideWindow is wrapped by the error of a schedule that would fire but
// for its window.
var ErrOutsideWindow = errors.New("never fires inside the active hours")

// ErrOutsideDays is wrapped by the error of a schedule that would fire but for its table of days.
var ErrOutsideDays = errors.New("never fires on the days")

// sampleStart is where a schedule is tried out, there being no clock to read:
// 5 January 2026, weeks from any usual clock change.
const sampleStart = 20458 * day

// Spec describes a schedule. Exactly one of Crons, Every and At is set.
type Spec struct {
	// Crons are cron expressions. Slots at which several coincide are one slot.
	Crons []string
	// Lunar makes the day and month of Crons those of the Chinese calendar. A leap month counts
	// only for an expression that takes every month. In a month of 29 days, the 29th stands in for the 30th.
	Lunar bool
	// Days, if set, drops the slots of Crons and Every that fall on its closed days, in Zone.
	Days *Days
	// Every is elapsed time, also when it is a whole number of days.
	Every time.Duration
	// Anchor is the first slot of Every, and ties the rest to a grid.
	At, Anchor time.Time
	// Until, unless zero, is the last instant at which there can be a slot.
	Until time.Time
	// Zone is that of Crons, of Days and of the times returned. It defaults to UTC.
	Zone *time.Location
	// Window, if set, drops the slots of Crons outside it and moves those of
	// Every to its next opening.
	Window *Window
	// Stagger delays the slots of Crons and Every by a fixed part of itself,
	// derived from ID, but never out of Window.
	Stagger time.Duration
	// CatchUp is how late a slot may still run. It defaults to an hour for
	// Crons, and otherwise to no limit.
	CatchUp *time.Duration
	ID      string
}

// Schedule is a checked Spec. It is immutable.
type Schedule struct {
	spec    Spec
	zone    *time.Location
	window  Window    // always open if the spec has none
	crons   crons     // without repeats
	days    *dayTable // nil unless the spec has one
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
	if spec.Days != nil {
		if s.days, err = spec.Days.in(s.zone); err != nil {
			return nil, err
		}
		s.spec.Days = new(*spec.Days)
	}
	switch {
	case s.IsCron():
		err = s.planCrons()
	case s.IsOnce():
		err = s.planOnce()
	default:
		s.planEvery()
	}
	if err != nil {
		return nil, err
	}
	if s.days != nil && s.timing.start(sampleStart) == never {
		return nil, fmt.Errorf("the schedule %w %q: change one of the two", ErrOutsideDays, spec.Days.Name)
	}
	return s, nil
}

func (spec Spec) check() error {
	hasCron, hasEvery, hasAt := len(spec.Crons) > 0, spec.Every != 0, !spec.At.IsZero()
	switch {
	case !hasCron && !hasEvery && !hasAt:
		return errors.New("the schedule names no time: set cron, every or at")
	case hasCron && hasEvery || hasCron && hasAt || hasEvery && hasAt:
		return errors.New("the schedule has more than one of cron, every and at: keep one")
	case hasEvery && spec.Every < time.Second:
		return fmt.Errorf(`every %s is too short: use at least "1s"`, spec.Every)
	case len(spec.Crons) > maxCrons:
		return fmt.Errorf("cron lists more than %d expressions: use ranges and steps", maxCrons)
	case !hasCron && spec.Lunar:
		return errors.New("calendar goes only with cron: remove it")
	case hasAt && spec.Days != nil:
		return errors.New("on goes only with cron or every: remove it")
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
	case len(spec.Crons) > 0:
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

func (s *Schedule) planCrons() error {
	var moon *lunar.Calendar
	if s.spec.Lunar {
		moon = new(lunar.Calendar)
	}
	for i, text := range s.spec.Crons {
		c, err := parseCron(text, s.zone, moon)
		if err == nil {
			err = s.checkFires(c, text)
		}
		if err != nil {
			return &CronError{Index: i, Err: err}
		}
		if !slices.ContainsFunc(s.crons, func(earlier *cron) bool { return earlier.text == c.text }) {
			s.crons = append(s.crons, c)
		}
	}
	s.timing = calendar{s.stagger(s.cronSlots()), horizon + length(s.spec.Stagger)}
	return nil
}

func (s *Schedule) checkFires(c *cron, text string) error {
	switch {
	case c.first(sampleStart, sampleStart+horizon) == never:
		return fmt.Errorf("cron %q never fires: choose a day and time that exist in its months", text)
	case filtered{c, s.window}.first(sampleStart, sampleStart+horizon) == never:
		return fmt.Errorf("cron %q %w (%s): change one of the two", text, ErrOutsideWindow, s.window)
	}
	return nil
}

// cronSlots returns the slots of the crons before any delay.
func (s *Schedule) cronSlots() series { return s.onDays(filtered{s.crons, s.window}) }

func (s *Schedule) planOnce() error {
	if !s.window.Contains(s.spec.At) {
		return fmt.Errorf("at %s %w (%s): change one of the two", momentWords(s.spec.At.In(s.window.Zone)), ErrOutsideWindow, s.window)
	}
	s.timing = once{instant(s.spec.At)}
	return nil
}

func (s *Schedule) planEvery() {
	step := length(s.spec.Every)
	rhythm, anchored := interval{step, s.spec.delay(), s.window}, moved{grid{instant(s.spec.Anchor), step}, s.window}
	switch {
	case s.spec.Anchor.IsZero() && s.days == nil:
		s.timing = rhythm
	case s.spec.Anchor.IsZero():
		s.timing = intervalOnDays{rhythm, s.days}
	case s.days == nil:
		s.timing = calendar{s.stagger(anchored), never / 2}
	default:
		s.timing = calendar{s.stagger(s.onDays(anchored)), horizon + step}
	}
}

// onDays applies the table of days, if there is one.
func (s *Schedule) onDays(slots series) series {
	if s.days == nil {
		return slots
	}
	return filtered{slots, s.days}
}

func (s *Schedule) stagger(slots series) series {
	if delay := s.spec.delay(); delay > 0 {
		return staggered{slots, s.window, delay}
	}
	return slots
}

// IsCron reports whether the schedule is one or more cron expressions.
func (s *Schedule) IsCron() bool { return len(s.spec.Crons) > 0 }

// IsOnce reports whether the schedule is a single time.
func (s *Schedule) IsOnce() bool { return !s.spec.At.IsZero() }

// Key identifies the timing: it changes with anything in the spec that can
// move a slot, other than ID. CatchUp and Until move none, and are no part of it.
// Of Days it has only the name: see DaysKey. Keys are stored.
func (s *Schedule) Key() string {
	var key string
	switch {
	case s.IsCron():
		key = fmt.Sprintf("cron %s in %s", s.crons.key(), s.zone)
	case s.IsOnce():
		key = fmt.Sprintf("at %d", instant(s.spec.At))
	default:
		key = fmt.Sprintf("every %d", length(s.spec.Every))
	}
	if s.spec.Lunar {
		key += " lunar"
	}
	if s.days != nil {
		key += fmt.Sprintf(" on %x in %s", s.spec.Days.Name, s.zone)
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
