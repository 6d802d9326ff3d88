package source

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/internal/language/cond"
	"github.com/vigil/vigil/jobs/internal/language/scope"
)

// Reading is a look, weighed against what the source remembers.
type Reading struct {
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
	// counts says that the look took part in the comparison.
	counts bool
	// shown is how many of New the run takes up.
	shown int
}

// Changed reports whether a change waits to be handled.
func (r *Reading) Changed() bool { return r.state.Changed }

// Weigh is Assess with no context.
func (s *Source) Weigh(look Look, readErr error, state State, vars scope.Vars) *Reading {
	return s.Assess(context.Background(), look, readErr, state, vars)
}

// Assess finds what is news in a look; readErr is the error that came with it.
// A look that the source's own expressions cannot make sense of is a failed one.
func (s *Source) Assess(_ context.Context, look Look, readErr error, state State, vars scope.Vars) *Reading {
	if state.Signature != s.signature {
		state = State{Signature: s.signature}
	}
	if state.Compare != s.Spec.Compare {
		state.Compare, state.Compared, state.Changed, state.Previous = s.Spec.Compare, "", false, nil
	}
	if readErr == nil && look.Error != "" {
		readErr = errors.New(look.Error)
	}
	r := &Reading{Source: s, Look: look, Err: readErr, state: state}
	var compared string
	if r.Err == nil {
		r.state.Memo = look.Memo
		compared, r.Err = r.understand(vars)
	}
	if r.Err != nil {
		if r.Look.Items = nil; r.Look.Error == "" {
			r.Look.Error = r.Err.Error()
		}
		compared = r.compareFailure(vars)
	}
	if r.counts = compared != ""; r.counts {
		r.state.Changed = r.state.Changed || r.state.Compared != "" && r.state.Compared != compared
		r.state.Compared = compared
	}
	if r.counts && r.state.Previous == nil {
		r.state.Previous = r.keepsake()
	}
	if s.needsNew {
		r.state.admit(r.Look.Items, r.Err == nil, s.Spec, vars.Now)
		r.New = r.state.next(s.Spec.Limit)
	}
	r.shown = len(r.New)
	r.Value = r.variable()
	return r
}

// keepsake is the look as `previous`, or nil if nothing asks for that.
func (r *Reading) keepsake() *Look {
	if !r.needsPrevious {
		return nil
	}
	return new(r.Look)
}

// understand applies items, filter and id, and returns a digest of what is compared.
func (r *Reading) understand(vars scope.Vars) (string, error) {
	if r.needsJSON {
		if _, err := r.Look.parsed(); err != nil {
			return "", fmt.Errorf("the answer is not JSON (%w): check the source, or use %s.text", err, r.Name)
		}
	}
	if r.items != nil {
		if err := r.extractItems(vars); err != nil {
			return "", err
		}
	}
	if r.filter != nil || r.id != nil {
		if err := r.siftItems(vars); err != nil {
			return "", err
		}
	}
	return r.comparison(vars)
}

func (r *Reading) self() (any, error) {
	members, err := r.members(r.Look)
	return scope.Fill(r.looked, members...), err
}

func (r *Reading) eval(key string, e *cond.Expr, vars scope.Vars) (any, error) {
	self, err := r.self()
	if err != nil {
		return nil, err
	}
	value, err := e.Eval(vars.With(r.own, self))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if value == nil {
		return nil, fmt.Errorf("%s: %s is not in the answer: check its spelling, or give a default with ??", key, e)
	}
	return value, nil
}

func (r *Reading) extractItems(vars scope.Vars) error {
	r.Look.Items = nil
	found, err := r.eval("items", r.items, vars)
	if err != nil {
		return err
	}
	list := reflect.ValueOf(found)
	if list.Kind() != reflect.Slice {
		return fmt.Errorf("items: %s is not a list: name the field that holds one", r.items)
	}
	for i := range list.Len() {
		data, err := encode(list.Index(i).Interface())
		if err != nil {
			return fmt.Errorf("items: %w", err)
		}
		r.Look.Items = append(r.Look.Items, Item{ID: digest(string(data)), Data: data})
	}
	return nil
}

func (r *Reading) siftItems(vars scope.Vars) error {
	self, selfErr := r.self()
	values, err := r.typed(r.Look.Items)
	if err := errors.Join(selfErr, err); err != nil {
		return err
	}
	var kept []Item
	filtered := map[string]bool{}
	for i, item := range r.Look.Items {
		env, keep := vars.With(r.perItem, self, values.Index(i).Interface()), true
		if r.filter != nil {
			if keep, err = r.filter.Bool(env); err != nil {
				return fmt.Errorf("filter, at item %d: %w", i+1, err)
			}
		}
		switch item.ID, err = r.identify(item, i+1, env); {
		case !keep: // such an item need have no id
			filtered[item.ID] = true
		case err != nil:
			return err
		default:
			kept = append(kept, item)
		}
	}
	for _, item := range kept {
		delete(filtered, item.ID)
	}
	r.Look.Items = kept
	r.state.drop(filtered)
	return nil
}

func (r *Reading) identify(item Item, place int, env any) (string, error) {
	if r.id == nil {
		return item.ID, nil
	}
	id, err := r.id.Eval(env)
	var data []byte
	switch {
	case err != nil:
	case id == nil:
		return "", fmt.Errorf("id: item %d has no %s: name a field that every item has", place, r.id)
	case id == "": // all items without one would pass for the same
		return item.ID, nil
	default:
		data, err = encode(id)
	}
	if err != nil {
		return "", fmt.Errorf("id, at item %d: %w", place, err)
	}
	return digest(string(data)), nil
}

func (r *Reading) comparison(vars scope.Vars) (string, error) {
	var subject any = []any{r.Look.Status, r.Look.Text, r.Look.JSON}
	var err error
	switch {
	case r.compare != nil:
		if subject, err = r.eval("compare", r.compare, vars); err != nil {
			return "", err
		}
	case r.listed():
		subject = append([]Item{}, r.Look.Items...) // never nil, which would encode differently from empty
	}
	data, err := encode(subject)
	return digest(string(data)), err
}

// listed reports whether the source is its items, and not its text.
func (s *Source) listed() bool {
	return s.items != nil || s.item != nil && !slices.Contains(s.kind.fields, textField)
}

// compareFailure compares a failed look only if `compare` asks how the look
// went. Otherwise an outage would pass for two changes of content.
func (r *Reading) compareFailure(vars scope.Vars) string {
	asks := func(name string) bool { return r.compare != nil && r.compare.Uses(r.Name+"."+name) }
	if !slices.ContainsFunc([]string{"ok", "error", string(statusField), string(exitCodeField)}, asks) {
		return ""
	}
	compared, _ := r.comparison(vars) // "" if it also needs what is missing
	return compared
}

// variable ignores items that do not decode: they were encoded from the same types.
func (r *Reading) variable() any {
	members, _ := r.members(r.Look)
	var previous any
	if r.state.Previous != nil {
		was, _ := r.members(*r.state.Previous)
		previous = scope.Fill(r.looked, was...)
	}
	members = append(members, r.state.Changed, previous)
	if r.item != nil {
		fresh, _ := r.typed(r.New)
		members = append(members, fresh.Interface())
	}
	return scope.Fill(r.Type, members...)
}
