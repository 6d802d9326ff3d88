package cond

import (
	"reflect"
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
	reads     map[*ast.MemberNode]read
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
			if name, _ := callOf(n); name == "number" || name == "version" {
				steps += parseSteps
			}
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
		summand := children(call.Arguments[1])[0]
		in.convert(summand, toSummand)
		in.tap(summand, checkSummand)
	}
}

// override swaps in this package's own functions and operators.
func (in instrumenter) override(slot *ast.Node) {
	switch n := (*slot).(type) {
	case *ast.BuiltinNode, *ast.CallNode:
		in.overrideCall(slot)
	case *ast.MemberNode:
		if r, ok := in.reads[n]; ok && (kindOfNode(n.Node) == unknownKind || n.Node.Type().Kind() == reflect.Map) {
			i := in.machine.watch(r)
			in.call(slot, []ast.Node{n.Node, n.Property}, func(args ...any) (any, error) { return in.machine.fetch(i, args[0], args[1]), nil })
		}
	case *ast.UnaryNode:
		if (n.Operator == "-" || n.Operator == "+") && kindOfNode(n.Node) == unknownKind {
			in.convert(&n.Node, toNumber)
		}
	case *ast.BinaryNode:
		in.overrideOperator(slot, n)
	}
}

func (in instrumenter) overrideOperator(slot *ast.Node, n *ast.BinaryNode) {
	sides := []ast.Node{n.Left, n.Right}
	if n.Operator == "matches" {
		var m matcher
		in.call(slot, sides, func(args ...any) (any, error) { return m.match(in.machine.work, args[0], args[1]) })
	}
	if apply := operator(n.Operator, kindOfNode(n.Left), kindOfNode(n.Right)); apply != nil {
		in.call(slot, sides, func(args ...any) (any, error) {
			if err := in.machine.joins.refuseFor(n.Operator, args[0], args[1]); err != nil {
				return nil, err
			}
			result, err := apply(args[0], args[1])
			if n.Operator == "+" {
				in.machine.joins.note(args[0], args[1], result)
			}
			return result, err
		})
	}
}

func (in instrumenter) overrideCall(slot *ast.Node) {
	name, arguments := callOf(*slot)
	if slices.Contains([]string{moduloName, "number", "int", "float", "min", "max", "mean", "median"}, name) {
		for i := range arguments {
			in.tap(&arguments[i], func(value any) error { return in.machine.joins.refuse(value) })
		}
	}
	if d, ok := definitionOf(name); ok {
		in.call(slot, arguments, func(args ...any) (any, error) { return d.call(in.machine, args) })
	} else if n, ok := (*slot).(*ast.BuiltinNode); ok {
		in.overrideBuiltin(slot, n)
	}
}

func (in instrumenter) overrideBuiltin(slot *ast.Node, n *ast.BuiltinNode) {
	switch n.Name {
	case "abs", "ceil", "floor", "round":
		in.convert(&n.Arguments[0], toNumber)
	case "min", "max", "mean", "median":
		in.call(slot, n.Arguments, func(args ...any) (any, error) { return aggregate(n.Name, args) })
	case "sort":
		in.call(slot, n.Arguments, func(args ...any) (any, error) { return sortItems(in.machine.work, args[0], args[1:]) })
	case "sortBy":
		pair := &ast.ArrayNode{Nodes: []ast.Node{&ast.PointerNode{}, *children(n.Arguments[1])[0]}}
		pairs := &ast.BuiltinNode{Name: "map", Arguments: []ast.Node{n.Arguments[0], &ast.PredicateNode{Node: pair}}}
		pairs.SetLocation(n.Location())
		arguments := append([]ast.Node{pairs}, n.Arguments[2:]...)
		in.call(slot, arguments, func(args ...any) (any, error) { return sortPairs(in.machine.work, args[0], args[1:]) })
	}
}

// convert replaces each value of a node, which is used as a number, with what change makes of it.
func (in instrumenter) convert(slot *ast.Node, change func(any) any) {
	in.call(slot, []ast.Node{*slot}, func(args ...any) (any, error) { return change(args[0]), in.machine.joins.refuse(args[0]) })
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
