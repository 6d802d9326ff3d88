package cond

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	"github.com/expr-lang/expr/vm"
)

// machine runs one expression, one evaluation at a time. expr can neither be
// stopped nor watched from outside, so the program calls back into the machine
// to pay for its work and to report its operands.
type machine struct {
	source  string
	program *vm.Program
	// now is the place of the variable whose zone date() takes, or nil.
	now []int

	// The evaluation under way.
	work     *meter
	zone     *time.Location
	operands []operand
}

type operand struct {
	label string
	value any
}

type outcome struct {
	value    any
	operands []operand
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
	if err := t.check(); err != nil {
		return nil, err
	}
	m := &machine{source: source}
	if field, ok := fieldNamed(env, "now"); ok && field.Type == reflect.TypeFor[time.Time]() {
		m.now = field.Index
	}
	in := instrumenter{machine: m, functions: t.config.Functions, labels: labels, done: map[ast.Node]ast.Node{}}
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
	defer func() { m.work, m.operands = nil, nil }() // They may hold on to much.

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
	return outcome{value, m.operands}, nil
}
