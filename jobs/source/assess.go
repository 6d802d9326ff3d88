package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/cond"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
	"github.com/vigil/vigil/jobs/source/change"
)

// Assessed is a look, weighed against what the source remembers.
type Assessed struct {
	*Source
	Look Look
	// Err says why the source could not be read, or why its own expressions could make no sense of it.
	Err error
	// New are the items not yet handled, at most limit.
	New []Item
	// Dropped are the look's items that `filter` has left out.
	Dropped []Item
	// Value is the source's variable.
	Value any

	// state is what to remember if the run handles nothing.
	state State
	// values are the look's JSON and items, decoded once.
	values values
	// gaps collects the fields that the source's own expressions did not find.
	gaps *cond.Gaps
	// compared says that the look took part in the comparison, and subject is what `compare` gave.
	compared bool
	subject  any
	first    bool
	// expired counts the items that have waited past maxAge.
	expired int
	// difference and shown are made when they are first needed.
	difference *change.Change
	shown      *excerpt
}

// Changed reports whether a change waits to be handled.
func (a *Assessed) Changed() bool { return a.state.Changed }

// First reports whether there was no look before this one to compare it with.
func (a *Assessed) First() bool { return a.first }

// Assess finds what is news in a look. It reaches nothing outside. A look is a failed one if the source's own
// expressions cannot make sense of it, or do not finish within the source's timeout, or if assessing it panics.
// gaps, unless nil, is told of the fields that they did not find.
func (s *Source) Assess(ctx context.Context, look Look, stored State, vars scope.Vars, gaps *cond.Gaps) (a *Assessed) {
	state := s.current(stored)
	defer func() {
		if cause := recover(); cause != nil {
			a = &Assessed{Source: s, state: state}
			a.fail(panicked(cause))
			a.Value = scope.Fill(s.Type, scope.Values{"error": a.Look.Error})
		}
	}()
	limited, cancel := context.WithTimeout(ctx, s.Spec.Timeout.Std())
	defer cancel()
	if stored.Answer != nil && s.WantsAnswer(stored) {
		state = s.rebased(limited, stored, vars)
	}

	if look.Session != nil {
		state.Session = *look.Session
	}
	a = &Assessed{Source: s, Look: look.WithoutCookies(), Err: look.Failure.AsError(), state: state, gaps: gaps, first: state.Compared == ""}
	a.noteBackoff(vars.Now)
	a.noteCertificate(vars.Now)
	if list, ok := a.findList(); ok {
		a.values.list = list
	} else {
		a.values.json, a.values.jsonErr = s.parse(look)
	}
	var digest string
	if a.Err == nil {
		var err error
		a.state.Memo = look.Memo
		digest, err = a.understand(limited, vars)
		if err != nil && ctx.Err() == nil && limited.Err() != nil {
			err = fault.New(message.New("reading.slowExpressions", "timeout", s.Spec.Timeout), message.New("reading.slowExpressionsCure"))
		}
		a.fail(err)
	}
	if a.Err != nil {
		a.state.Memo.Unread = state.Memo.Unread // None of the items was taken in.
		a.Look.Items, a.values.items = nil, reflect.Value{}
		digest = a.compareFailure(ctx, vars)
	}
	arrived := a.queueItems(vars.Now)
	a.remember(limited, digest, arrived)
	a.Value = a.variable(a.New)
	return a
}

func (a *Assessed) fail(err error) { a.Err, a.Look = err, a.Look.Failing(err) }

// rebased returns the state as it would be had the source read its kept page as it does now.
func (s *Source) rebased(ctx context.Context, stored State, vars scope.Vars) State {
	state := s.current(stored)
	kept := Look{Status: http.StatusOK, Answer: stored.Answer}
	if stored.Previous != nil {
		kept.At, kept.Status, kept.URL = stored.Previous.At, stored.Previous.Status, stored.Previous.URL
	}
	kept, err := s.reread(ctx, kept, Memo{})
	if err != nil {
		return state
	}
	return s.Assess(ctx, kept, state, vars, nil).state
}

// queueItems takes a good look's items into the line, and reports whether any was new. After a failed look it only ages the line.
func (a *Assessed) queueItems(now time.Time) (arrived bool) {
	if !a.needs.new {
		return false
	}
	a.state.refresh(a.Look.Items)
	a.expired = len(a.state.expire(a.Spec.MaxAge.Std(), now))
	if a.Err == nil {
		a.resyncItems()
		arrived = a.admit(&a.state, a.Look.Items, now)
	}
	if a.Err == nil || !a.kind.guarded {
		a.New = a.state.next(a.Spec.Limit)
	}
	return arrived
}

// remember takes the look into the state. The digest is "" if the look is not compared.
func (a *Assessed) remember(ctx context.Context, digest string, arrived bool) {
	a.compared = digest != ""
	if !a.compared {
		return
	}
	st := &a.state
	differs := st.Compared != "" && st.Compared != digest
	switch {
	case st.Resync != nil && a.Err == nil:
		differs = a.resyncText(ctx, differs, arrived)
	case a.comparesPage() && st.Previous != nil:
		differs = a.pageDiffers()
	}
	if a.comparesPage() && (differs || st.Previous == nil) {
		digest = st.Noise.Digest(a.Look.version())
	} else if a.comparesPage() {
		digest = st.Compared
	}
	st.Compared = digest
	st.Changed = st.Changed || differs || a.Look.givenChange != nil
	if st.Previous == nil {
		st.Previous = a.asPrevious()
	}
}

// comparesPage reports whether a change is one of a page's text, in which noise does not count.
func (a *Assessed) comparesPage() bool {
	return a.Look.IsPage && a.Err == nil && a.compare == nil && !a.listed() && a.needs.previous
}

// pageDiffers learns from the look before this one, and reports whether more than noise has changed since.
func (a *Assessed) pageDiffers() bool {
	st := &a.state
	before, now := *cmp.Or(st.Latest, new(st.Previous.version())), a.Look.version()
	st.Noise = st.Noise.Learn(before, now)
	if before.Text == now.Text {
		return false
	}
	st.Latest = &now
	return st.Noise.Digest(before) != st.Noise.Digest(now)
}

// change returns how the text differs from what was last handled. It is empty if there is nothing to compare.
func (a *Assessed) change() change.Change {
	switch previous := a.state.Previous; {
	case a.difference != nil:
	case a.Look.givenChange != nil:
		a.difference = a.Look.givenChange
	case a.Err != nil || a.listed() || previous == nil || previous.readable() == a.Look.readable(), a.comparesPage() && !a.Changed():
		a.difference = &change.Change{}
	default:
		a.difference = new(change.Between(previous.version(), a.Look.version(), a.state.Noise))
	}
	return *a.difference
}

// asPrevious is the look as it is stored for `previous`, or nil if nothing needs that.
func (a *Assessed) asPrevious() *Look {
	if !a.needs.previous {
		return nil
	}
	look := a.Look
	look.Failure, look.Answer, look.Remarks, look.Warnings, look.Memo, look.givenChange = nil, nil, nil, nil, Memo{}, nil
	// These differ at every look, so they would have the state written each time.
	if !a.needs.previousElapsed {
		look.Elapsed = 0
	}
	if !a.needs.previousHeaders {
		look.Headers = nil
	}
	if !a.needs.previousCertificate {
		look.Certificate = nil
	}
	if !look.IsPage {
		look.At = time.Time{}
	}
	return &look
}

// understand applies items, filter and id, and returns a digest of what is compared.
func (a *Assessed) understand(ctx context.Context, vars scope.Vars) (string, error) {
	if a.needs.json && a.values.jsonErr != nil {
		return "", message.Error("reading.notJSON", "error", a.values.jsonErr, "name", a.Name)
	}
	if a.item != nil {
		if err := a.prepareItems(ctx, vars); err != nil {
			return "", err
		}
	}
	return a.comparison(ctx, vars)
}

// self is the source's variable as its own expressions see it.
func (a *Assessed) self() scope.Values {
	look := a.Look
	if a.comparesWhole() { // These may differ at every look.
		look.URL, look.Elapsed, look.Headers, look.Certificate = "", 0, nil, nil
	}
	return scope.Values{a.Name: scope.Fill(a.looked, a.members(look, a.values))}
}

// eval gives the value of the expression under one of the source's keys. No value is an error.
func (a *Assessed) eval(ctx context.Context, key string, e *cond.Expr, vars scope.Vars) (any, error) {
	value, err := e.Noting(a.gaps).EvalContext(ctx, vars.With(a.own, a.self()))
	if err != nil {
		return nil, message.Error("reading.inKey", "key", key, "error", err)
	}
	if value == nil {
		return nil, message.Error("reading.notInAnswer", "key", key, "expression", e)
	}
	return value, nil
}

// comparison returns a digest of the part of the look in which a difference is a change.
func (a *Assessed) comparison(ctx context.Context, vars scope.Vars) (string, error) {
	switch {
	case a.compare != nil:
		subject, err := a.eval(ctx, "compare", a.compare, vars)
		if err != nil {
			return "", err
		}
		a.subject = subject
		return digestOf(subject)
	case a.listed():
		return a.digestItems(), nil
	}
	return digestOf([]any{a.Look.Status, a.Look.Text, a.Look.JSON})
}

// digestItems is a digest of the items as a JSON list, which it does not build.
// An item with an alias counts without its id and link, since those may change at every look.
func (a *Assessed) digestItems() string {
	hash := sha256.New()
	buffer := []byte("[")
	for i, item := range a.Look.Items {
		if i > 0 {
			buffer = append(buffer, ',')
		}
		id, data := item.ID, item.Data
		if item.Alias != "" {
			id, data = item.titleAndTime(), beyondAlias(a.values.items.Index(i).Interface(), data)
		}
		buffer = fmt.Appendf(buffer, `{"id":%q,"data":%s}`, id, data)
		hash.Write(buffer)
		buffer = buffer[:0]
	}
	hash.Write(append(buffer, ']'))
	return shorten(hash.Sum(nil))
}

// comparesWhole reports whether `compare` reads the whole variable. Only then does it read a field that does not exist.
func (s *Source) comparesWhole() bool { return s.comparesAny("*") }

// comparesAny reports whether `compare` reads any of these fields.
func (s *Source) comparesAny(fields ...string) bool {
	return s.compare != nil && slices.ContainsFunc(fields, func(name string) bool { return s.compare.Uses(s.Name + "." + name) })
}

// compareFailure compares a failed look only if `compare` asks how the look
// went. Otherwise an outage would pass for two changes of content.
func (a *Assessed) compareFailure(ctx context.Context, vars scope.Vars) string {
	if !a.comparesAny("ok", "error", "status", "exitCode") {
		return ""
	}
	limited, cancel := context.WithTimeout(ctx, a.Spec.Timeout.Std())
	defer cancel()
	a.gaps = nil                             // A failed look has no fields to miss.
	digest, _ := a.comparison(limited, vars) // It is "" if `compare` also needs what is missing.
	return digest
}
