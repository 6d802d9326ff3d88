// Package cond compiles, evaluates and explains expr expressions, alone or in
// templates. An environment is a struct whose fields carry `expr:"name"` tags.
// Every evaluation is bounded, and every error is one line for the author.
package cond

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Expr is a type-checked expression. It is safe for concurrent use.
type Expr struct {
	source   string
	env      reflect.Type
	paths    []string
	constant bool

	mu sync.Mutex
	// machine is built on first use, so that loading a job only checks it.
	machine *machine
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

// Eval returns the value of e in env, a struct of the type it was compiled for.
func (e *Expr) Eval(env any) (any, error) {
	result, err := e.run(env, newMeter())
	return result.value, err
}

// Bool is Eval for a condition. Any other value than true or false is an error.
func (e *Expr) Bool(env any) (bool, error) {
	value, err := e.Eval(env)
	if err != nil {
		return false, err
	}
	truth, ok := value.(bool)
	if !ok {
		return false, notBool(e.source, kindOf(reflect.TypeOf(value)))
	}
	return truth, nil
}

// Explain evaluates e and says what it saw, as in
// "len(news.new) > 0 is false: len(news.new) = 0". Operands that were not
// reached are left out.
func (e *Expr) Explain(env any) string {
	result, err := e.run(env, newMeter())
	if err != nil {
		return oneLine(e.source) + " cannot be evaluated: " + err.Error()
	}
	var seen []string
	for _, operand := range result.operands {
		if text := operand.label + " = " + brief(operand.value); !slices.Contains(seen, text) {
			seen = append(seen, text)
		}
		if len(seen) == maxOperands {
			break
		}
	}
	text := oneLine(e.source) + " is " + brief(result.value)
	if len(seen) > 0 {
		text += ": " + strings.Join(seen, ", ")
	}
	return text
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
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.machine == nil {
		var err error
		if e.machine, err = newMachine(e.source, e.env); err != nil {
			return outcome{}, err
		}
	}
	return e.machine.run(vars, work)
}
