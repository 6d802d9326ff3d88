package cond

import (
	"reflect"
	"slices"
	"sync"
)

// Gaps collects the fields that evaluations read from JSON objects and did not find. A field
// is no gap if ??, ?. or a test for nil guards it, if it is null, or if it is under event,
// job.lastEvent or state. Nor is one that some item of its list has, or that another evaluation
// of the same expression found, as when a filter runs for each item. So use a new Gaps for each run.
//
// The zero value is ready to use. It is safe for concurrent use.
type Gaps struct {
	mu       sync.Mutex
	programs []*presences
}

// presences is what has been seen of each of a program's reads.
type presences struct {
	program *program
	reads   []read
	seen    []presence
}

// presence is what is known of a field. A greater value overrules a lesser.
type presence uint8

const (
	unread presence = iota
	missing
	present
)

// Fields returns the path of each field that is gone, once, such as "s.json.state".
// A field of a list's items reads as "s.json[].draft".
func (g *Gaps) Fields() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	var paths []string
	for _, s := range g.programs {
		for i, seen := range s.seen {
			if path := excerpt(s.reads[i].path); seen == missing && !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// note takes in what one evaluation saw of its reads.
func (g *Gaps) note(p *program, reads []read, seen []presence, vars reflect.Value) {
	g.mu.Lock()
	defer g.mu.Unlock()
	at := slices.IndexFunc(g.programs, func(s *presences) bool { return s.program == p })
	if at < 0 {
		at = len(g.programs)
		g.programs = append(g.programs, &presences{p, reads, make([]presence, len(reads))})
	}
	known := g.programs[at].seen
	for i, r := range reads {
		known[i] = max(known[i], seen[i])
		// An evaluation stops early and skips operands, so it may not have read an item that has the field.
		worthLooking := seen[i] == missing || len(r.steps) > 0 && r.steps[0].name == itemVariable
		if known[i] != present && worthLooking && len(r.steps) > 0 && exists(vars, r.steps) {
			known[i] = present
		}
	}
}

// exists reports whether the steps lead anywhere from v.
func exists(v reflect.Value, steps []step) bool {
	if len(steps) == 0 {
		return v.IsValid()
	}
	v = concrete(v)
	next, rest := steps[0], steps[1:]
	switch kind := v.Kind(); {
	case next.each && (kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map):
		for _, item := range v.Seq2() {
			if exists(item, rest) {
				return true
			}
		}
	case kind == reflect.Map && v.Type().Key() == reflect.TypeFor[string]():
		return exists(v.MapIndex(reflect.ValueOf(next.name)), rest)
	case kind == reflect.Struct:
		field, ok := fieldNamed(v.Type(), next.name)
		return ok && exists(v.FieldByIndex(field.Index), rest)
	}
	return false
}
