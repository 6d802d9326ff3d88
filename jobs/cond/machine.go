package cond

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/vm"
	"github.com/expr-lang/expr/vm/runtime"
)

// machine runs one expression, one evaluation at a time. expr can neither be
// stopped nor watched from outside, so the program calls back into the machine
// to pay for its work and to report its operands.
type machine struct {
	source  string
	program *vm.Program
	// now is the place of the variable whose zone date() takes, or nil.
	now []int
	// reads are the fields that the program counts on.
	reads []read

	// The evaluation under way.
	work     *meter
	zone     *time.Location
	operands []operand
	joins    joins
	// seen is what became of each of reads. It holds until the next evaluation.
	seen []presence
}

type operand struct {
	label string
	value any
}

type outcome struct {
	value    any
	operands []operand
	// joined says that value is two numerals joined.
	joined bool
}

func newMachine(source string, env reflect.Type) (*machine, error) {
	t, err := parse(source, env)
	if err != nil {
		return nil, err
	}
	labels := map[ast.Node]string{}
	for _, node := range operands(t.Node) {
		labels[node] = label(node)
	}
	reads := unguardedReads(t.Node)
	if err := t.check(); err != nil {
		return nil, err
	}
	m := &machine{source: source, joins: joins{}}
	if field, ok := fieldNamed(env, "now"); ok && field.Type == reflect.TypeFor[time.Time]() {
		m.now = field.Index
	}
	in := instrumenter{machine: m, functions: t.config.Functions, labels: labels, reads: reads, done: map[ast.Node]ast.Node{}}
	in.instrument(&t.Node)
	if m.program, err = compiler.Compile(t.Tree, t.config); err != nil {
		return nil, runError(source, env, err)
	}
	return m, nil
}

func (m *machine) run(vars reflect.Value, work *meter) (outcome, error) {
	m.work, m.zone = work, time.UTC
	if m.now != nil {
		now, _ := reflect.TypeAssert[time.Time](vars.FieldByIndex(m.now))
		m.zone = now.Location()
	}
	clear(m.seen)
	defer func() { // They may hold on to much.
		m.work, m.operands = nil, nil
		clear(m.joins)
	}()

	value, err := (&vm.VM{MemoryBudget: maxAllocation}).Run(m.program, vars.Interface())
	if err == nil {
		err = work.weigh(value) // whoever asked will print or store it
	}
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return outcome{}, stoppedError{m.source, work.ended()}
	}
	if err != nil {
		return outcome{}, runError(m.source, vars.Type(), err)
	}
	return outcome{value, m.operands, m.joins.has(value)}, nil
}

// watch returns the place of r among the machine's reads.
func (m *machine) watch(r read) int {
	i := slices.IndexFunc(m.reads, func(other read) bool { return other.path == r.path })
	if i < 0 {
		i = len(m.reads)
		m.reads, m.seen = append(m.reads, r), append(m.seen, unread)
	}
	return i
}

// fetch is expr's owner[key], which also records in seen[i] whether an object had the key.
func (m *machine) fetch(i int, owner, key any) any {
	name, named := key.(string)
	if object, ok := owner.(map[string]any); ok && named {
		value, found := object[name]
		m.record(i, found)
		return value
	}
	value := runtime.Fetch(owner, key)
	if named && reflect.TypeOf(owner).Kind() == reflect.Map {
		m.record(i, runtime.In(key, owner))
	}
	return value
}

func (m *machine) record(i int, found bool) {
	if found {
		m.seen[i] = present
	} else {
		m.seen[i] = max(m.seen[i], missing)
	}
}
