package cond

import (
	"maps"
	"slices"

	"github.com/expr-lang/expr/ast"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/words"
)

// A template reports at most maxHoles, each with at most maxFields names.
const (
	maxHoles  = 5
	maxFields = 20
)

// isNothing reports whether value is nil, or a list with items that are all nil.
func isNothing(value any) bool {
	if list, ok := value.([]any); ok && len(list) > 0 {
		return !slices.ContainsFunc(list, func(item any) bool { return item != nil })
	}
	return value == nil
}

// describeHole says why e gave nothing in env. It says nothing if the author wrote nil as a result.
func (e *Expr) describeHole(env any, work *meter) message.Message {
	source := excerpt(e.source)
	t, err := parse(e.source, e.env)
	if err != nil || yieldsNil(t.Node) {
		return message.Message{}
	}
	for member := asMember(t.Node); member != nil; member = asMember(member.Node) {
		owner := &Expr{program: &program{source: member.Node.String(), env: e.env}}
		result, err := owner.run(env, work)
		if err == nil && result.value == nil {
			continue
		}
		object, isObject := result.value.(map[string]any)
		name, named := member.Property.(*ast.StringNode)
		if !isObject || !named {
			break
		}
		if len(object) == 0 {
			return message.New("expression.holeWithoutFields", "expression", source, "owner", label(member.Node))
		}
		if _, present := object[name.Value]; present {
			break
		}
		return message.New("expression.holeAmongFields", "expression", source, "owner", label(member.Node), "fields", listFields(object, name.Value))
	}
	return message.New("expression.hole", "expression", source)
}

// yieldsNil reports whether a branch of node is the literal nil.
func yieldsNil(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.ConditionalNode:
		return yieldsNil(n.Exp1) || yieldsNil(n.Exp2)
	case *ast.VariableDeclaratorNode:
		return yieldsNil(n.Expr)
	case *ast.BinaryNode:
		return n.Operator == "??" && yieldsNil(n.Right)
	}
	return isNil(node)
}

func asMember(node ast.Node) *ast.MemberNode {
	if chain, ok := node.(*ast.ChainNode); ok {
		node = chain.Node
	}
	member, _ := node.(*ast.MemberNode)
	return member
}

// listFields lists the names in object, with the one closest to wanted first.
func listFields(object map[string]any, wanted string) message.Message {
	names := slices.Sorted(maps.Keys(object))
	if i := slices.Index(names, words.Closest(wanted, names)); i > 0 {
		closest := names[i]
		names = slices.Insert(slices.Delete(names, i, i+1), 0, closest)
	}
	if len(names) > maxFields {
		names = append(names[:maxFields], "…")
	}
	shown := make([]message.Message, len(names))
	for i, name := range names {
		shown[i] = message.Quote(excerpt(name))
	}
	return message.List(shown...)
}
