package source

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
)

// maxBaseline is the longest text that is stored only so that a model can be shown how it changes.
const maxBaseline = 2 << 20

// Assessed is a look, assessed against what the source remembers.
type Assessed struct {
	*Source
	Look Look
	// Err says why the source could not be read. Look.Error is its text.
	Err error
	// New are the items not yet handled, at most limit.
	New []Item
	// Value is the source's variable.
	Value any

	// state is what to remember if the run handles nothing.
	state State
	// values are the look's JSON and items, decoded once.
	values values
	// compared says that the look took part in the comparison, and subject is what `compare` gave.
	compared bool
	subject  any
	// shown is how many of New the run takes up.
	shown int
	// textShown says that a model was shown the text.
	textShown bool
	// diff is made when it is first needed: see difference.
	diff *diff
}

// Changed reports whether a change waits to be handled.
func (r *Assessed) Changed() bool { return r.state.Changed }

// Assess finds what is news in a look; readErr is the error that came with it.
// A look is a failed one if the source's own expressions cannot make sense of it,
// or do not finish within the source's timeout, or if assessing it panics.
func (s *Source) Assess(ctx context.Context, look Look, readErr error, state State, vars scope.Vars) (r *Assessed) {
	state = s.current(state)
	defer func() {
		if cause := recover(); cause != nil {
			err := panicked(cause)
			r = &Assessed{Source: s, Look: Look{Error: err.Error()}, Err: err, state: state}
			r.Value = scope.Fill(s.Type, false, r.Look.Error)
		}
	}()
	limited, cancel := context.WithTimeout(ctx, s.Spec.Timeout.Std())
	defer cancel()

	r = &Assessed{Source: s, Look: look, Err: readErr, state: state}
	if readErr == nil && look.Error != "" {
		r.Err = errors.New(look.Error)
	}
	r.noteBackoff(vars.Now)
	if list, ok := r.findList(); ok {
		r.values.list = list
	} else {
		r.values.json, r.values.jsonErr = s.parse(look)
	}

	var digest string
	if r.Err == nil {
		r.state.Memo = look.Memo
		digest, r.Err = r.understand(limited, vars)
		if r.Err != nil && ctx.Err() == nil && limited.Err() != nil {
			r.Err = fault.New(message.New("reading.slowExpressions", "timeout", s.Spec.Timeout), message.New("reading.slowExpressionsCure"))
		}
	}
	if r.Err != nil {
		r.state.Memo.Unread = state.Memo.Unread // None of the items was taken in.
		r.Look.Items, r.values.items = nil, reflect.Value{}
		if r.Look.Error == "" {
			r.Look.Error = r.Err.Error()
		}
		digest = r.compareFailure(ctx, vars)
	}
	r.remember(digest, vars)
	r.Value = r.variable(r.Look, r.values)
	return r
}

// current returns as much of a stored state as still applies to the source's keys.
func (s *Source) current(state State) State {
	if state.Signature != s.signature {
		state = State{Signature: s.signature, Format: stateFormat}
	}
	if state.Compare != s.comparedBy() {
		state.Compare = s.comparedBy()
		state.Compared, state.Changed = "", false
		state.Previous, state.Seen = nil, nil
	}
	return state
}

// comparedBy changes with the keys that alter what is compared, while the items stay the same ones.
func (s *Source) comparedBy() string {
	if s.Spec.Charset == "" && s.Spec.Pages <= 1 {
		return s.Spec.Compare
	}
	return fmt.Sprintf("%s\n%s %d", s.Spec.Compare, s.Spec.Charset, s.Spec.Pages)
}

// remember takes the look into the state. The digest is "" if the look is not compared.
func (r *Assessed) remember(digest string, vars scope.Vars) {
	var arrived bool
	if r.needsNew {
		arrived = r.state.admit(r.Look.Items, r.Err == nil, r.Spec, vars.Now)
		if r.Err == nil || !r.kind.guarded {
			r.New = r.state.next(r.Spec.Limit)
		}
	}
	r.shown = len(r.New)

	r.compared = digest != ""
	if !r.compared {
		return
	}
	if r.Look.givenDiff != nil {
		r.state.Changed = true
	}
	reread := r.isReread()
	differs := r.state.Compared != "" && r.state.Compared != digest
	if differs && (arrived || !reread) {
		r.state.Changed = true
	}
	if reread && !r.state.Changed {
		r.state.Previous = nil
	}
	r.state.Compared = digest
	if r.state.Previous == nil {
		r.state.Previous = r.asPrevious()
	}
	if r.Err == nil {
		r.state.Format = stateFormat
	}
}

// asPrevious is the look as it is stored for `previous`, or nil if nothing needs that.
func (r *Assessed) asPrevious() *Look {
	asBaseline := (r.mayShowChange || r.textShown) && len(r.Look.Text) <= maxBaseline
	if !r.needsPrevious && !r.needsDiff && !asBaseline {
		return nil
	}
	look := Look{
		Error: r.Look.Error, Status: r.Look.Status, ExitCode: r.Look.ExitCode, URL: r.Look.URL, More: r.Look.More,
		Text: r.Look.Text, JSON: r.Look.JSON, Items: r.Look.Items,
	}
	if r.needsPreviousElapsed { // It differs at every look, so it would have the state written each time.
		look.Elapsed = r.Look.Elapsed
	}
	return &look
}

// understand applies items, filter and id, and returns a digest of what is compared.
func (r *Assessed) understand(ctx context.Context, vars scope.Vars) (string, error) {
	if r.needsJSON && r.values.jsonErr != nil {
		return "", message.Error("reading.notJSON", "error", r.values.jsonErr, "name", r.Name)
	}
	if r.item != nil {
		if err := r.prepareItems(ctx, vars); err != nil {
			return "", err
		}
	}
	return r.comparison(ctx, vars)
}

// self is the source's variable as its own expressions see it.
func (r *Assessed) self() any {
	look := r.Look
	if r.comparesWhole() { // These may differ at every look.
		look.URL, look.Elapsed = "", 0
	}
	return scope.Fill(r.looked, r.members(look, r.values)...)
}

// comparesWhole reports whether `compare` reads the whole variable. Only then does it read a field that does not exist.
func (s *Source) comparesWhole() bool { return s.comparesAny("*") }

// eval gives the value of the expression under one of the source's keys. No value is an error.
func (r *Assessed) eval(ctx context.Context, key string, e *cond.Expr, vars scope.Vars) (any, error) {
	value, err := e.EvalContext(ctx, vars.With(r.own, r.self()))
	if err != nil {
		return nil, message.Error("reading.inKey", "key", key, "error", err)
	}
	if value == nil {
		return nil, message.Error("reading.notInAnswer", "key", key, "expression", e)
	}
	return value, nil
}

// comparison returns a digest of the part of the look in which a difference is a change.
func (r *Assessed) comparison(ctx context.Context, vars scope.Vars) (string, error) {
	switch {
	case r.compare != nil:
		subject, err := r.eval(ctx, "compare", r.compare, vars)
		if err != nil {
			return "", err
		}
		r.subject = subject
		return digestOf(subject)
	case r.listed():
		return r.digestItems(), nil
	}
	return digestOf([]any{r.Look.Status, r.Look.Text, r.Look.JSON})
}

// digestItems is a digest of the items as a JSON list, which it does not build.
// An item with an alias counts without its id and link, since those may change at every look.
func (r *Assessed) digestItems() string {
	hash := sha256.New()
	buffer := []byte("[")
	for i, item := range r.Look.Items {
		if i > 0 {
			buffer = append(buffer, ',')
		}
		id, data := item.ID, item.Data
		if item.Alias != "" {
			id, data = item.Alias, gist(r.values.items.Index(i).Interface(), data)
		}
		buffer = fmt.Appendf(buffer, `{"id":%q,"data":%s}`, id, data)
		hash.Write(buffer)
		buffer = buffer[:0]
	}
	hash.Write(append(buffer, ']'))
	return shorten(hash.Sum(nil))
}

// listed reports whether the source is its items, and not its text.
func (s *Source) listed() bool {
	return s.Spec.Items != "" || s.item != nil && !slices.Contains(s.kind.fields, textField)
}

// comparesAny reports whether `compare` reads any of these fields.
func (s *Source) comparesAny(fields ...field) bool {
	return s.compare != nil && slices.ContainsFunc(fields, func(f field) bool { return s.compare.Uses(s.Name + "." + string(f)) })
}

// compareFailure compares a failed look only if `compare` asks how the look
// went. Otherwise an outage would pass for two changes of content.
func (r *Assessed) compareFailure(ctx context.Context, vars scope.Vars) string {
	if !r.comparesAny("ok", "error", statusField, exitCodeField) {
		return ""
	}
	limited, cancel := context.WithTimeout(ctx, r.Spec.Timeout.Std())
	defer cancel()
	digest, _ := r.comparison(limited, vars) // It is "" if `compare` also needs what is missing.
	return digest
}
