package cond

import (
	"iter"
	"strings"

	"github.com/expr-lang/expr/ast"
)

// children returns the places of a node's children, in the order of the source.
func children(node ast.Node) []*ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		return []*ast.Node{&n.Node}
	case *ast.BinaryNode:
		return []*ast.Node{&n.Left, &n.Right}
	case *ast.ChainNode:
		return []*ast.Node{&n.Node}
	case *ast.MemberNode:
		return []*ast.Node{&n.Node, &n.Property}
	case *ast.SliceNode:
		slots := []*ast.Node{&n.Node}
		for _, bound := range []*ast.Node{&n.From, &n.To} {
			if *bound != nil {
				slots = append(slots, bound)
			}
		}
		return slots
	case *ast.CallNode:
		return append([]*ast.Node{&n.Callee}, places(n.Arguments)...)
	case *ast.BuiltinNode:
		return places(n.Arguments)
	case *ast.PredicateNode:
		return []*ast.Node{&n.Node}
	case *ast.VariableDeclaratorNode:
		return []*ast.Node{&n.Value, &n.Expr}
	case *ast.SequenceNode:
		return places(n.Nodes)
	case *ast.ConditionalNode:
		return []*ast.Node{&n.Cond, &n.Exp1, &n.Exp2}
	case *ast.ArrayNode:
		return places(n.Nodes)
	case *ast.MapNode:
		return places(n.Pairs)
	case *ast.PairNode:
		return []*ast.Node{&n.Key, &n.Value}
	}
	return nil
}

func places(list []ast.Node) []*ast.Node {
	slots := make([]*ast.Node, len(list))
	for i := range list {
		slots[i] = &list[i]
	}
	return slots
}

// fits reports whether node is within room and depth. The parser shares a node
// in "a < b < c" and "a ?: b", so its own count can be exponentially short.
func fits(node ast.Node, room *int, depth int) bool {
	if *room--; *room < 0 || depth == 0 {
		return false
	}
	for _, child := range children(node) {
		if !fits(*child, room, depth-1) {
			return false
		}
	}
	return true
}

// nodes yields root and all below it, parents first.
func nodes(root ast.Node) iter.Seq[ast.Node] {
	return func(yield func(ast.Node) bool) { descend(root, yield) }
}

func descend(node ast.Node, yield func(ast.Node) bool) bool {
	if !yield(node) {
		return false
	}
	for _, child := range children(node) {
		if !descend(*child, yield) {
			return false
		}
	}
	return true
}

// rewrite lets change replace each node, children first.
func rewrite(slot *ast.Node, change func(*ast.Node)) {
	for _, child := range children(*slot) {
		rewrite(child, change)
	}
	change(slot)
}

// declaredSuffix ends the name of a called function once the tree is checked. No author
// can write it, so a source that is named "version" does not hide the function.
const declaredSuffix = "()"

// calleeOf returns the name that node calls, or nil if it is no such call. expr's own functions have none.
func calleeOf(node ast.Node) *ast.IdentifierNode {
	call, ok := node.(*ast.CallNode)
	if !ok {
		return nil
	}
	callee, _ := call.Callee.(*ast.IdentifierNode)
	return callee
}

// callOf returns the function that node calls, or "", and its arguments.
func callOf(node ast.Node) (string, []ast.Node) {
	switch n := node.(type) {
	case *ast.BuiltinNode:
		return n.Name, n.Arguments
	case *ast.CallNode:
		if callee := calleeOf(n); callee != nil {
			return strings.TrimSuffix(callee.Value, declaredSuffix), n.Arguments
		}
	}
	return "", nil
}

// isConstant reports whether node has the same value in every environment.
func isConstant(root ast.Node) bool {
	var callee *ast.IdentifierNode
	for node := range nodes(root) {
		switch n := node.(type) {
		case *ast.CallNode:
			callee = calleeOf(n)
		case *ast.IdentifierNode:
			if n != callee || n.Value != moduloName && !strings.HasSuffix(n.Value, declaredSuffix) {
				return false
			}
		case *ast.BuiltinNode:
			if n.Name == "now" || n.Name == "date" {
				return false
			}
		}
	}
	return true
}

// paths returns the longest dotted names in node, such as "site.json.status".
func paths(node ast.Node) []string {
	if path, ok := dotted(node); ok {
		return []string{path}
	}
	var found []string
	for _, child := range children(node) {
		found = append(found, paths(*child)...)
	}
	return found
}

func dotted(node ast.Node) (string, bool) {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		return n.Value, true
	case *ast.ChainNode:
		return dotted(n.Node)
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok {
			base, ok := dotted(n.Node)
			return base + "." + name.Value, ok
		}
	}
	return "", false
}

// operands returns the parts of root whose values explain its own: what its
// operators work on or, if it is a call, its arguments.
func operands(root ast.Node) []ast.Node {
	switch root.(type) {
	case *ast.IdentifierNode, *ast.MemberNode, *ast.ChainNode, *ast.CallNode:
		return nil
	}
	var found []ast.Node
	for _, child := range children(root) {
		found = append(found, leaves(*child)...)
	}
	return found
}

func leaves(node ast.Node) []ast.Node {
	switch node.(type) {
	case *ast.UnaryNode, *ast.BinaryNode, *ast.ConditionalNode, *ast.VariableDeclaratorNode, *ast.SequenceNode:
		return operands(node)
	case *ast.PredicateNode, *ast.PairNode:
		return nil
	}
	if isConstant(node) {
		return nil
	}
	return []ast.Node{node}
}
