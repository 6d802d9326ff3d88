// Package cond compiles, evaluates and explains expr expressions, alone or in
// templates. An environment is a struct whose fields carry `expr:"name"` tags.
// Every evaluation is bounded, and every error is one line for the author.
package cond

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/vigil/vigil/jobs/message"
)

// Expr is a type-checked expression. It is safe for concurrent use.
type Expr struct {
	*program
	gaps *Gaps
}

// program is what an expression shares with its copies.
type program struct {
	source   string
	env      reflect.Type
	paths    []string
	constant bool

	// idle is a machine that no evaluation is using. The first is built on first
	// use, so that loading a job only checks it.
	idle atomic.Pointer[machine]
}

// Compile checks source against the struct type env.
func Compile(source string, env reflect.Type) (*Expr, error) {
	t, err := check(source, env)
	if err != nil {
		return nil, err
	}
	return t.expr(), nil
}

// CompileBool is Compile for a condition: it also refuses an expression that
// is known not to give true or false.
func CompileBool(source string, env reflect.Type) (*Expr, error) {
	t, err := check(source, env)
	if err != nil {
		return nil, err
	}
	if kind := kindOfNode(t.Node); kind != boolKind && kind != unknownKind {
		return nil, notBool(source, kind)
	}
	return t.expr(), nil
}

// Noting returns a cheap copy of e whose evaluations give the same results, and note
// in gaps the fields that they do not find. It returns nil if e is nil.
func (e *Expr) Noting(gaps *Gaps) *Expr {
	if e == nil {
		return nil
	}
	return &Expr{e.program, gaps}
}

// EvalContext returns the value of e in env, a struct of the type it was compiled
// for. When ctx ends it stops, with an error that wraps ctx.Err().
func (e *Expr) EvalContext(ctx context.Context, env any) (any, error) {
	result, err := e.run(env, newMeter(ctx))
	return result.value, err
}

// NumberContext is EvalContext for a value that will be used as a number. Two numerals joined with + are an error.
func (e *Expr) NumberContext(ctx context.Context, env any) (any, error) {
	result, err := e.run(env, newMeter(ctx))
	if err == nil && result.joined {
		return nil, message.Error("expression.at", "part", excerpt(e.source), "problem", joinedError(Format(result.value)))
	}
	return result.value, err
}

// BoolContext is EvalContext for a condition. Any other value than true or false is an error.
func (e *Expr) BoolContext(ctx context.Context, env any) (bool, error) {
	value, err := e.EvalContext(ctx, env)
	if err != nil {
		return false, err
	}
	truth, ok := value.(bool)
	if !ok {
		return false, notBool(e.source, kindOf(reflect.TypeOf(value)))
	}
	return truth, nil
}

// Explanation evaluates e and says what it saw, as in
// "len(news.new) > 0 is false: len(news.new) = 0". Operands that were not
// reached are left out.
func (e *Expr) Explanation(ctx context.Context, env any) message.Message {
	source := oneLine(e.source)
	result, err := e.run(env, newMeter(ctx))
	if err != nil {
		return message.New("expression.failed", "expression", source, "error", err)
	}
	var seen []message.Message
	for _, operand := range result.operands {
		said := message.New("expression.operand", "operand", operand.label, "value", brief(operand.value))
		if !slices.Contains(seen, said) {
			seen = append(seen, said)
		}
		if len(seen) == maxOperands {
			break
		}
	}
	if len(seen) == 0 {
		return message.New("expression.is", "expression", source, "value", brief(result.value))
	}
	return message.New("expression.isBecause", "expression", source, "value", brief(result.value), "operands", message.List(seen...))
}

// String returns the expression as it was written.
func (e *Expr) String() string { return e.source }

// Uses reports whether e can read a variable or member, such as "chat" or
// "site.ok": by naming it, a part of it, or the whole that holds it.
func (e *Expr) Uses(path string) bool {
	return slices.ContainsFunc(e.paths, func(used string) bool {
		return strings.HasPrefix(used+".", path+".") || strings.HasPrefix(path, used+".")
	})
}

func (e *Expr) run(env any, work *meter) (outcome, error) {
	vars := reflect.Indirect(reflect.ValueOf(env))
	if !vars.IsValid() || vars.Type() != e.env {
		return outcome{}, fmt.Errorf("%s was compiled for other variables than it was given", excerpt(e.source))
	}
	m := e.idle.Swap(nil)
	if m == nil {
		var err error
		m, err = newMachine(e.source, e.env)
		if err != nil {
			return outcome{}, err
		}
	}
	defer e.idle.Store(m)
	result, err := m.run(vars, work)
	if e.gaps != nil && len(m.reads) > 0 {
		e.gaps.note(e.program, m.reads, m.seen, vars)
	}
	return result, err
}
