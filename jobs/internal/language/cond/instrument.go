package cond

import (
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/builtin"
	"github.com/expr-lang/expr/conf"
)

// instrumenter ties a checked tree to its machine. What it adds keeps the type
// of what it wraps, so the tree needs no second check.
type instrumenter struct {
	machine   *machine
	functions conf.FunctionsTable
	labels    map[ast.Node]string
	// done holds what became of each node, since a node can have two parents.
	done map[ast.Node]ast.Node
}

// toll charges a meter for a value that is about to be used.
type toll func(*meter, any) error

func (in instrumenter) instrument(slot *ast.Node) {
	node := *slot
	if replaced, ok := in.done[node]; ok {
		*slot = replaced
		return
	}
	tolls, steps := tollsOf(node), 0
	predicate, loops := node.(*ast.PredicateNode)
	if loops {
		steps = stepsOf(predicate)
	}
	for i, child := range children(node) {
		sized := !kindOfNode(*child).fixedSize()
		in.instrument(child)
		if i < len(tolls) && tolls[i] != nil && sized {
			in.tap(child, func(value any) error { return tolls[i](in.machine.work, value) })
		}
	}
	if loops {
		in.tap(&predicate.Node, func(any) error { return in.machine.work.charge(steps) })
	}
	in.guardLoop(node)
	in.override(slot)
	if label, ok := in.labels[node]; ok {
		in.tap(slot, func(value any) error {
			in.machine.operands = append(in.machine.operands, operand{label, value})
			return nil
		})
	}
	in.done[node] = *slot
}

// tollsOf says, for each child of node, how much of its value node may read.
func tollsOf(node ast.Node) []toll {
	scan, weigh := toll((*meter).scan), toll((*meter).weigh)
	switch n := node.(type) {
	case *ast.BinaryNode:
		switch n.Operator {
		case "&&", "||", "and", "or", "??", "matches":
			return nil
		case "in":
			return []toll{weigh, (*meter).search}
		case "==", "!=":
			if kindOfNode(n.Left).fixedSize() || kindOfNode(n.Right).fixedSize() {
				return nil
			}
		}
		return []toll{weigh, weigh}
	case *ast.BuiltinNode:
		switch {
		case n.Name == "uniq":
			return []toll{(*meter).pairs}
		case n.Name == "trim":
			return []toll{scan, (*meter).cutset}
		case hasPredicate(n): // the predicate pays for each item
			return nil
		case slices.Contains([]string{"len", "first", "last", "get", "type"}, n.Name):
			return []toll{scan, scan}
		}
		return slices.Repeat([]toll{weigh}, len(n.Arguments))
	case *ast.CallNode:
		return append([]toll{nil}, slices.Repeat([]toll{weigh}, len(n.Arguments))...)
	case *ast.MemberNode:
		if _, named := n.Property.(*ast.StringNode); !named {
			return []toll{nil, scan}
		}
	case *ast.SliceNode, *ast.PredicateNode, *ast.PairNode:
		return []toll{scan}
	}
	return nil
}

func hasPredicate(call *ast.BuiltinNode) bool {
	if len(call.Arguments) < 2 {
		return false
	}
	_, ok := call.Arguments[1].(*ast.PredicateNode)
	return ok
}

// stepsOf is the cost of one turn of a loop.
func stepsOf(predicate ast.Node) int {
	steps := 0
	for node := range nodes(predicate) {
		steps++
		switch n := node.(type) {
		case *ast.CallNode:
			steps += callSteps
		case *ast.StringNode:
			steps += len(n.Value) / bytesPerStep
		case *ast.BuiltinNode:
			steps += callSteps
			if n.Name == "timezone" || n.Name == "date" {
				steps += zoneSteps
			}
		}
	}
	return steps
}

// guardLoop checks what a builtin loops over, and what sum adds up.
func (in instrumenter) guardLoop(node ast.Node) {
	call, ok := node.(*ast.BuiltinNode)
	if !ok || !builtin.Builtins[builtin.Index[call.Name]].Predicate {
		return
	}
	in.tap(&call.Arguments[0], checkList)
	if call.Name == "sum" {
		if !hasPredicate(call) {
			item := &ast.PointerNode{}
			item.SetLocation(call.Location())
			call.Arguments = append(call.Arguments, &ast.PredicateNode{Node: item})
		}
		in.tap(children(call.Arguments[1])[0], checkSummand)
	}
}

// override swaps in this package's duration, date, toJSON and matches.
func (in instrumenter) override(slot *ast.Node) {
	switch n := (*slot).(type) {
	case *ast.BuiltinNode:
		switch n.Name {
		case "duration":
			in.call(slot, n.Arguments, func(args ...any) (any, error) { return parseDuration(args[0]) })
		case "date":
			in.call(slot, n.Arguments, func(args ...any) (any, error) { return date(in.machine.zone, args) })
		case "toJSON":
			in.call(slot, n.Arguments, func(args ...any) (any, error) { return toJSON(in.machine.work, args[0]) })
		}
	case *ast.BinaryNode:
		if n.Operator == "matches" {
			var m matcher
			in.call(slot, []ast.Node{n.Left, n.Right}, func(args ...any) (any, error) {
				return m.match(in.machine.work, args[0], args[1])
			})
		}
	}
}

// tap shows each value of a node to see, which may stop the evaluation.
func (in instrumenter) tap(slot *ast.Node, see func(any) error) {
	in.call(slot, []ast.Node{*slot}, func(args ...any) (any, error) { return args[0], see(args[0]) })
}

// call replaces a node with a call of fn that has the node's type and place.
func (in instrumenter) call(slot *ast.Node, args []ast.Node, fn func(...any) (any, error)) {
	name := strconv.Itoa(len(in.functions)) // no author can write it as a name
	in.functions[name] = &builtin.Function{Name: name, Func: fn}
	call := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
	call.SetNature(*(*slot).Nature())
	ast.Patch(slot, call)
}
