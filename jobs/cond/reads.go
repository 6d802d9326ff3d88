package cond

import (
	"maps"
	"regexp"
	"slices"
	"strconv"

	"github.com/expr-lang/expr/ast"
)

// itemVariable is the variable of an expression that is evaluated once for each item of a list.
const itemVariable = "item"

// optionalPaths are the variables whose fields may be absent.
var optionalPaths = []string{"event", "job.lastEvent", "state"}

var plainName = regexp.MustCompile(`^[\pL_$][\pL\d_$]*$`)

// read is a field that an expression counts on.
type read struct {
	path string
	// steps lead to the field from the variables. They are nil if only evaluation finds the way.
	steps []step
}

// step goes to a named field, or to each item.
type step struct {
	name string
	each bool
}

// origin is what the text of an expression tells of where a value comes from.
type origin struct {
	read
	// optional says that the fields under the value may be absent, at any depth.
	optional bool
	// made says that the expression made the object, so its own keys are no source's.
	made bool
	// item is the origin of a list's items, if the expression made the list.
	item *origin
}

// then returns the origin of a part of the value.
func (o origin) then(suffix string, s step) origin {
	part := origin{read: read{path: o.path + suffix}}
	part.optional = o.optional || slices.Contains(optionalPaths, part.path)
	if o.steps != nil {
		part.steps = append(slices.Clip(o.steps), s)
	}
	return part
}

func (o origin) anyItem() origin {
	if o.item != nil {
		return *o.item
	}
	return o.then("[]", step{each: true})
}

// oneItem is anyItem for an item that the expression picks, and that goes by the given path.
func (o origin) oneItem(path string) origin {
	item := o.anyItem()
	item.path = path
	return item
}

// member returns the origin of o[key].
func (o origin) member(key ast.Node) origin {
	name, named := key.(*ast.StringNode)
	switch {
	case named && plainName.MatchString(name.Value):
		return o.then("."+name.Value, step{name: name.Value})
	case named:
		return o.then("["+strconv.Quote(name.Value)+"]", step{name: name.Value})
	}
	return o.oneItem(o.path + "[" + key.String() + "]")
}

// mixed returns the origin of a value that node makes from others, or picks among them.
func mixed(node ast.Node, parts ...origin) origin {
	o := origin{read: read{path: node.String()}}
	for _, part := range parts {
		o.optional = o.optional || part.optional
		o.made = o.made || part.made
	}
	return o
}

// bindings are the origins of what let and a loop have named.
type bindings struct {
	variables map[string]origin
	item      origin
}

// readFinder walks a tree that has not been checked, and so is as it was written.
type readFinder struct {
	reads map[*ast.MemberNode]read
	// tested holds the paths that the expression tests for nil. Such a test guards every read of its path.
	tested map[string]bool
}

// unguardedReads returns the members in root that are gaps if they are not found.
func unguardedReads(root ast.Node) map[*ast.MemberNode]read {
	f := readFinder{map[*ast.MemberNode]read{}, map[string]bool{}}
	f.walk(root, bindings{variables: map[string]origin{}}, false)
	maps.DeleteFunc(f.reads, func(_ *ast.MemberNode, r read) bool { return f.tested[r.path] })
	return f.reads
}

// walk returns the origin of node's value. guarded says that nil is provided for there.
func (f readFinder) walk(node ast.Node, b bindings, guarded bool) origin {
	switch n := node.(type) {
	case *ast.IdentifierNode:
		if o, ok := b.variables[n.Value]; ok {
			return f.use(o, guarded)
		}
		return origin{read: read{n.Value, []step{{name: n.Value}}}, optional: slices.Contains(optionalPaths, n.Value)}
	case *ast.PointerNode:
		if n.Name != "" { // #acc or #index
			return origin{read: read{path: n.String()}, optional: true}
		}
		return f.use(b.item, guarded)
	case *ast.MemberNode:
		return f.walkMember(n, b, guarded)
	case *ast.ChainNode:
		return f.walk(n.Node, b, guarded)
	case *ast.VariableDeclaratorNode:
		value := f.walk(n.Value, b, false)
		b.variables = maps.Clone(b.variables)
		b.variables[n.Name] = value
		return f.walk(n.Expr, b, guarded)
	case *ast.ConditionalNode:
		f.walk(n.Cond, b, false)
		return mixed(n, f.walk(n.Exp1, b, guarded), f.walk(n.Exp2, b, guarded))
	case *ast.BinaryNode:
		return f.walkBinary(n, b, guarded)
	case *ast.BuiltinNode:
		return f.walkBuiltin(n, b)
	}
	var parts []origin
	for _, child := range children(node) {
		parts = append(parts, f.walk(*child, b, false))
	}
	switch node.(type) {
	case *ast.SliceNode, *ast.PredicateNode:
		return parts[0]
	case *ast.SequenceNode:
		return parts[len(parts)-1]
	case *ast.MapNode:
		parts = append(parts, origin{made: true})
	}
	return mixed(node, parts...)
}

// use lets a guard on a name guard the read that gave it its value.
func (f readFinder) use(o origin, guarded bool) origin {
	if guarded {
		f.tested[o.path] = true
	}
	return o
}

func (f readFinder) walkMember(n *ast.MemberNode, b bindings, guarded bool) origin {
	for link := n; link != nil && !guarded; link, _ = link.Node.(*ast.MemberNode) {
		guarded = link.Optional
	}
	owner := f.walk(n.Node, b, guarded)
	f.walk(n.Property, b, false)
	o := owner.member(n.Property)
	if _, indexed := n.Property.(*ast.IntegerNode); !guarded && !indexed && !n.Method && !owner.optional && !owner.made {
		r := o.read
		if _, named := n.Property.(*ast.StringNode); !named {
			r.steps = nil // Other keys say nothing of this one.
		}
		f.reads[n] = r
	}
	return o
}

func (f readFinder) walkBinary(n *ast.BinaryNode, b bindings, guarded bool) origin {
	coalesces := n.Operator == "??"
	left, right := f.walk(n.Left, b, coalesces), f.walk(n.Right, b, coalesces && guarded)
	list, inList := n.Right.(*ast.ArrayNode)
	switch compares := n.Operator == "==" || n.Operator == "!="; {
	case compares && isNil(n.Right), n.Operator == "in" && inList && slices.ContainsFunc(list.Nodes, isNil):
		f.tested[left.path] = true
	case compares && isNil(n.Left):
		f.tested[right.path] = true
	case n.Operator == "in":
		f.tested[right.member(n.Left).path] = true
	case coalesces && inList && len(list.Nodes) == 0:
		return left
	}
	return mixed(n, left, right)
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

func (f readFinder) walkBuiltin(n *ast.BuiltinNode, b bindings) origin {
	if len(n.Arguments) == 0 {
		return mixed(n)
	}
	first := f.walk(n.Arguments[0], b, false)
	parts := []origin{first}
	for _, argument := range n.Arguments[1:] {
		inner := b
		if _, loops := argument.(*ast.PredicateNode); loops {
			inner.item = first.anyItem()
		}
		parts = append(parts, f.walk(argument, inner, false))
	}
	switch n.Name {
	case "filter", "sort", "sortBy", "reverse", "take", "uniq", "keys", "values":
		return first
	case "first", "last", "find", "findLast":
		return first.oneItem(n.String())
	case "get":
		return first.member(n.Arguments[len(n.Arguments)-1])
	case "map":
		item := parts[len(parts)-1]
		return origin{read: read{path: n.String()}, optional: item.optional, item: &item}
	case "groupBy", "fromPairs":
		return mixed(n, first, origin{made: true})
	}
	return mixed(n, parts...)
}
