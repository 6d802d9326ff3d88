package cond

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/checker"
	"github.com/expr-lang/expr/conf"
	"github.com/expr-lang/expr/parser"

	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	maxSourceBytes = 32 << 10
	maxNodes       = 2000
	maxNesting     = 200
)

// tree is a parsed and type-checked expression.
type tree struct {
	*parser.Tree
	env    reflect.Type
	config *conf.Config
}

func check(source string, env reflect.Type) (*tree, error) {
	t, err := parse(source, env)
	if err != nil {
		return nil, err
	}
	return t, t.check()
}

// parse reads source knowing no variables. So a name before "(" is a builtin
// and any other name a variable, and one may be spelled like the other.
func parse(source string, env reflect.Type) (*tree, error) {
	switch {
	case strings.TrimSpace(source) == "":
		return nil, errors.New("the expression is empty: write one, or remove it")
	case len(source) > maxSourceBytes:
		return nil, fmt.Errorf("the expression is longer than %d KiB: shorten it", maxSourceBytes>>10)
	}
	parsed, err := parser.Parse(source)
	if err != nil {
		return nil, syntaxError(source, err)
	}
	if room := maxNodes; !fits(parsed.Node, &room, maxNesting) {
		return nil, fmt.Errorf("the expression has more than %d parts or %d levels: simplify it", maxNodes, maxNesting)
	}
	t := &tree{Tree: parsed, env: env}
	if _, ok := fieldNamed(env, "now"); ok {
		// The run's time is the only clock, so that a dry run can set it.
		rewrite(&t.Node, func(slot *ast.Node) {
			if call, ok := (*slot).(*ast.BuiltinNode); ok && call.Name == "now" && len(call.Arguments) == 0 {
				ast.Patch(slot, &ast.IdentifierNode{Value: "now"})
			}
		})
	}
	return t, nil
}

func (t *tree) check() error {
	if err := t.checkNames(); err != nil {
		return err
	}
	t.config = &conf.Config{ShortCircuit: true, Functions: conf.FunctionsTable{}}
	rewrite(&t.Node, t.declare)
	t.config.WithEnv(reflect.Zero(t.env).Interface())
	_, err := checker.Check(t.Tree, t.config)
	for node := range nodes(t.Node) {
		if err := t.checkDurations(node); err != nil {
			return err
		}
	}
	if err != nil {
		return t.typeError(err)
	}
	if kindOfNode(t.Node) == functionKind {
		return fmt.Errorf("%s is a method: add () to call it", excerpt(t.Source.String()))
	}
	return t.checkLiterals()
}

// declare makes a node that calls one of this package's functions known to the checker.
func (t *tree) declare(slot *ast.Node) {
	if op, ok := (*slot).(*ast.BinaryNode); ok && op.Operator == "%" {
		t.config.Functions[moduloName] = moduloFunction()
		ast.Patch(slot, &ast.CallNode{Callee: &ast.IdentifierNode{Value: moduloName}, Arguments: []ast.Node{op.Left, op.Right}})
	}
	if callee := calleeOf(*slot); callee != nil {
		if d, ok := definitionOf(callee.Value); ok {
			callee.Value += declaredSuffix
			t.config.Functions[callee.Value] = d.declaration()
		}
	}
}

// checkNames refuses a variable or function that does not exist.
func (t *tree) checkNames() error {
	known := fieldNames(t.env)
	var callee *ast.IdentifierNode
	for node := range nodes(t.Node) {
		switch n := node.(type) {
		case *ast.VariableDeclaratorNode:
			known = append(known, n.Name)
		case *ast.CallNode:
			if callee = calleeOf(n); callee != nil {
				field, given := fieldNamed(t.env, callee.Value)
				if _, ok := definitionOf(callee.Value); !ok && (!given || field.Type.Kind() != reflect.Func) {
					return unknownFunction(callee.Value)
				}
			}
		case *ast.IdentifierNode:
			if n != callee && !slices.Contains(known, n.Value) {
				return fmt.Errorf("unknown name %q: %s", excerpt(n.Value), suggest(n.Value, known))
			}
		}
	}
	return nil
}

// checkDurations refuses a duration set against a number, which has no unit.
func (t *tree) checkDurations(node ast.Node) error {
	op, ok := node.(*ast.BinaryNode)
	if !ok || !slices.Contains([]string{"==", "!=", "<", "<=", ">", ">=", "+", "-"}, op.Operator) {
		return nil
	}
	left, right := kindOfNode(op.Left), kindOfNode(op.Right)
	if left == numberKind {
		left, right = right, left
	}
	if left == durationKind && right == numberKind {
		return fmt.Errorf(`%s mixes a duration and a number: give the number a unit, as in duration("30m")`, t.label(op))
	}
	return nil
}

// checkLiterals tries each call that parses a text that is written out, so that a
// slip in one shows at load.
func (t *tree) checkLiterals() error {
	for node := range nodes(t.Node) {
		name, arguments := callOf(node)
		d, _ := definitionOf(name)
		if !d.takesText || len(arguments) != 1 {
			continue
		}
		if text, ok := arguments[0].(*ast.StringNode); ok {
			if _, err := d.call(&machine{zone: time.UTC}, []any{text.Value}); err != nil {
				return fmt.Errorf("%s: %s", t.label(node), plain.Cut(err.Error(), maxMessage))
			}
		}
	}
	return nil
}

func (t *tree) expr() *Expr {
	return &Expr{program: &program{source: t.Source.String(), env: t.env, paths: paths(t.Node), constant: isConstant(t.Node)}}
}
