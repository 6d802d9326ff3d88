package browser

import (
	"context"
	"time"
)

const pollInterval = 100 * time.Millisecond

// probe is what page.js says of a document.
type probe struct {
	URL    string `json:"url"`
	Parsed bool   `json:"parsed"`
	Loaded bool   `json:"loaded"`
	// Digest changes when the text does.
	Digest int64 `json:"digest"`
	// Found says that WaitFor matches.
	Found bool `json:"found"`
	// FirstStep says that the first sign-in step's element is visible, and AsksWho that it is marked as a user's name.
	FirstStep    bool `json:"firstStep"`
	AsksWho      bool `json:"asksWho"`
	AsksPassword bool `json:"asksPassword"`
}

// state is how the page stands, frames included.
type state struct {
	probe
	document document
	main     *frame
	// age is how long this wait has seen the document whole, and watched how long it has seen any.
	age, watched time.Duration
	// busy says that requests are under way.
	busy bool
	// settled says that the page has loaded, and that its text, its requests and its timers are at rest.
	settled bool
}

// isWhole reports whether all of the document has come, though a script may still hold up its parser.
func (s state) isWhole() bool { return s.Parsed || s.document.received }

// await watches the page until done says so, or until the time given, and returns the last state. With no time, it waits for as long as ctx allows.
// A state that done cannot use since its document has gone is passed over.
func (l *look) await(ctx context.Context, until time.Time, done func(state) (bool, error)) (state, error) {
	var last state
	var firstAt, wholeAt, changedAt time.Time
	for {
		began := time.Now()
		s, lastRequest, err := l.observe(ctx)
		now := time.Now()
		if err == nil {
			if !last.isWhole() || s.document.loader != last.document.loader {
				wholeAt, changedAt = now, now
			}
			if last.watched == 0 {
				firstAt = wholeAt
			}
			if s.Digest != last.Digest || !s.Loaded {
				changedAt = now
			}
			s.age, s.watched = now.Sub(wholeAt), now.Sub(firstAt)
			s.settled = !s.busy && min(now.Sub(changedAt), now.Sub(lastRequest)) >= l.timing.quiet
			last = s
		}
		if err == nil && s.settled && s.age < l.timing.restless {
			var waits bool
			if waits, err = l.tab.hasTimers(ctx); waits {
				// What a timer starts must have time to show.
				s.settled, last.settled, changedAt = false, false, now
			}
		}
		if err == nil {
			var finished bool
			if finished, err = done(s); finished && err == nil {
				return s, nil
			}
		}
		if err != nil && !isRefusal(err) {
			return last, err
		}
		// A slow page or a busy machine makes each round long, and another must not run past the time.
		if !until.IsZero() && time.Until(until) < pollInterval+time.Since(began) {
			return last, nil
		}
		select {
		case <-ctx.Done():
			return last, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// observe returns what can be told of the page at one glance, and when a request last began or ended.
func (l *look) observe(ctx context.Context) (s state, lastRequest time.Time, err error) {
	before, _, _ := l.tab.activity()
	if s.main, err = l.tab.frames(ctx); err != nil {
		return s, lastRequest, err
	}
	firstStep := ""
	if len(l.SignIn) > 0 {
		firstStep = l.SignIn[0].selector()
	}
	for _, f := range s.main.all() {
		p, err := run[probe](ctx, f, "probe", l.WaitFor, firstStep)
		if err != nil {
			return s, lastRequest, err
		}
		if f == s.main {
			s.probe = p
			continue
		}
		s.Digest = s.Digest*31 + p.Digest
		s.Found = s.Found || p.Found
		s.FirstStep = s.FirstStep || p.FirstStep
		s.AsksWho = s.AsksWho || p.AsksWho
		s.AsksPassword = s.AsksPassword || p.AsksPassword
	}
	s.document, s.busy, lastRequest = l.tab.activity()
	if s.document.loader != before.loader {
		return s, lastRequest, &refusal{Message: "the document was replaced"}
	}
	return s, lastRequest, nil
}
