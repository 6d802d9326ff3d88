package cond

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/text/words"
)

// maxMessage is the most characters taken from a library's message, which may quote data.
const maxMessage = 200

var (
	goType  = regexp.MustCompile(`(?:\[\]|map\[)[\w.\[\]*]+|\*?time\.[A-Z]\w+|<nil>|\b(?:float64|int64|int|bool)\b\(?`)
	goNoise = regexp.MustCompile(`^(?:interface conversion|runtime error|reflect): |\btypes? `)
	goToken = regexp.MustCompile(`token \w+\((".*")\)`)
)

func notBool(source string, k kind) error {
	if k == listKind {
		return message.Error("expression.listNotBool", "expression", excerpt(source))
	}
	return message.Error("expression.notBool", "expression", excerpt(source), "kind", k.name())
}

func unknownFunction(name string) error {
	return fmt.Errorf("unknown function %q: %s", excerpt(name), suggest(name, functionNames()))
}

func suggest(word string, known []string) string {
	if closest := words.Closest(word, known); closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	if len(known) == 0 {
		return "there are none to use here"
	}
	return "use one of " + strings.Join(known, ", ")
}

func syntaxError(source string, err error) error {
	at := located(err)
	runes := []rune(source)
	rest := string(runes[min(at.From, len(runes)):])
	problem := goToken.ReplaceAllString(strings.Replace(at.Message, "token EOF", "end", 1), "$1")
	hint := "check its operators, quotes and brackets"
	switch word, _, _ := strings.Cut(rest, "("); {
	case strings.HasPrefix(rest, "="):
		hint = "compare with =="
	case slices.Contains([]string{"contains", "startsWith", "endsWith", "matches"}, word):
		hint = fmt.Sprintf(`it is an operator, so write text %s "word"`, word)
	}
	return fmt.Errorf("%s at character %d of %s: %s", plain.Cut(oneLine(problem), maxMessage), at.From+1, excerpt(source), hint)
}

// typeError rewords what the checker found, going by the node that it points at.
func (t *tree) typeError(err error) error {
	at := located(err)
	node := nodeAt(t.Node, at.Location)
	if node.Nature().Type != nil { // sound in itself, but misplaced
		return fmt.Errorf("%s: %s", excerpt(t.Source.String()), plainWords(at.Message, t.env))
	}
	switch n := node.(type) {
	case *ast.MemberNode:
		if name, ok := n.Property.(*ast.StringNode); ok && kindOfNode(n.Node) != unknownKind {
			return unknownMember(n, name.Value)
		}
	case *ast.BinaryNode:
		left, right := kindOfNode(n.Left), kindOfNode(n.Right)
		if left != right && n.Operator != "matches" {
			return fmt.Errorf("%s: %s does not work on %s and %s: %s",
				t.label(n), n.Operator, left.name(), right.name(), operatorHint(n.Operator, left, right))
		}
	}
	return fmt.Errorf("%s: %s", t.label(node), plainWords(at.Message, t.env))
}

// label returns a node as it was written, before check rewrote its parts.
func (t *tree) label(node ast.Node) string {
	if written, err := parse(t.Source.String(), t.env); err == nil {
		node = nodeAt(written.Node, node.Location())
	}
	return label(node)
}

func operatorHint(operator string, left, right kind) string {
	has := func(k kind) bool { return left == k || right == k }
	switch {
	case slices.Contains([]string{"&&", "||", "and", "or"}, operator):
		return "make each side a comparison"
	case operator == "in":
		return "look for an item in a list of its kind, or in text with contains"
	case operator == "contains" && left == listKind:
		return "write item in list"
	case has(listKind):
		return "use len() for the number of items"
	case has(durationKind), has(timeKind) && (operator == "+" || operator == "-"):
		return `write a length of time as duration("30m")`
	case has(timeKind):
		return `write a time as date("2027-01-05 15:00")`
	}
	return "convert one side with number() or string()"
}

func unknownMember(member *ast.MemberNode, name string) error {
	base := member.Node.Type()
	if base.Kind() == reflect.Pointer {
		base = base.Elem()
	}
	owner := label(member.Node)
	if _, ok := member.Node.(*ast.PointerNode); ok {
		owner = "the item"
	}
	problem := fmt.Sprintf("%s has no field %q", owner, excerpt(name))
	switch k := kindOfNode(member.Node); {
	case k == objectKind && base.Kind() == reflect.Struct:
		return fmt.Errorf("%s: %s", problem, suggest(name, fieldNames(base)))
	case k == listKind:
		return fmt.Errorf("%s: it is a list, so use len(list), list[0] or map(list, .field)", problem)
	case k == timeKind, k == durationKind:
		var methods []string
		for method := range base.Methods() {
			methods = append(methods, method.Name)
		}
		example := map[kind]string{timeKind: `Hour() or Format("15:04")`, durationKind: "Hours()"}[k]
		if closest := words.Closest(name, methods); closest != "" {
			return fmt.Errorf("%s: did you mean %s()?", problem, closest)
		}
		return fmt.Errorf("%s: %s has methods such as %s", problem, k.name(), example)
	default:
		return fmt.Errorf("%s: it is %s, so use it as it is", problem, k.name())
	}
}

// stoppedError says that an evaluation's context ended. It wraps the context's error.
type stoppedError struct {
	source string
	cause  error
}

func (e stoppedError) Message() message.Message {
	return message.New("expression.stopped", "expression", excerpt(e.source))
}

func (e stoppedError) Error() string { return e.Message().String() }

func (e stoppedError) Unwrap() error { return e.cause }

// runError names the part of source that failed.
func runError(source string, env reflect.Type, err error) error {
	if errors.Is(err, errTooMuchWork) {
		return errTooMuchWork
	}
	at := located(err)
	// The tree that ran is instrumented, and would not print as it was written.
	t, err := parse(source, env)
	if err != nil {
		return err
	}
	node := nodeAt(t.Node, at.Location)
	problem := message.Of(at.Prev)
	if problem.ID() == "" {
		problem = message.Quote(plainWords(at.Message, env))
	}
	member, ok := node.(*ast.MemberNode)
	if !ok || member.Method || at.Prev != nil {
		return message.Error("expression.at", "part", label(node), "problem", problem)
	}
	if _, named := member.Property.(*ast.StringNode); named {
		return message.Error("expression.atField", "part", label(node), "problem", problem)
	}
	return message.Error("expression.atIndex", "part", label(node), "problem", problem)
}

func located(err error) *file.Error {
	if at, ok := errors.AsType[*file.Error](err); ok {
		return at
	}
	return &file.Error{Message: err.Error()}
}

// nodeAt returns the node that stands at a place in the source, or else root.
func nodeAt(root ast.Node, at file.Location) ast.Node {
	found := root
	for node := range nodes(root) {
		if node.Location() != at {
			continue
		}
		found = node
		if _, ok := node.(*ast.MemberNode); ok || calleeOf(node) != nil {
			break // its property or its name stands at the same place
		}
	}
	return found
}

// plainWords turns the Go types in a message from expr into kinds.
func plainWords(text string, env reflect.Type) string {
	structs := map[reflect.Type]bool{}
	collectStructs(env, structs)
	outermostFirst := func(a, b reflect.Type) int { return cmp.Compare(len(b.String()), len(a.String())) }
	for _, t := range slices.SortedFunc(maps.Keys(structs), outermostFirst) {
		text = strings.ReplaceAll(text, t.String(), string(kindOf(t)))
	}
	text = strings.ReplaceAll(text, reflect.TypeFor[version]().String(), "version")
	text = strings.ReplaceAll(plain.Cut(text, 2*maxMessage), "interface {}", string(unknownKind))
	text = goType.ReplaceAllStringFunc(goNoise.ReplaceAllString(text, ""), func(name string) string {
		switch {
		case strings.HasSuffix(name, "("):
			return name
		case strings.HasPrefix(name, "[]"):
			return string(listKind)
		case strings.HasPrefix(name, "map["):
			return string(objectKind)
		case name == "<nil>":
			return string(nilKind)
		case name == "bool":
			return string(boolKind)
		case strings.Contains(name, "time."):
			return strings.ToLower(name[strings.IndexByte(name, '.')+1:])
		}
		return string(numberKind)
	})
	return plain.Cut(oneLine(text), maxMessage)
}

func collectStructs(t reflect.Type, found map[reflect.Type]bool) {
	switch k := t.Kind(); {
	case k == reflect.Slice, k == reflect.Array, k == reflect.Pointer, k == reflect.Map:
		collectStructs(t.Elem(), found)
	case k == reflect.Struct && !found[t]:
		found[t] = true
		for _, field := range fields(t) {
			collectStructs(field.Type, found)
		}
	}
}
