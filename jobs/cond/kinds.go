package cond

import (
	"iter"
	"reflect"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/vigil/vigil/jobs/message"
)

// kind is a type as the author of an expression thinks of it.
type kind string

const (
	nilKind      kind = "nil"
	boolKind     kind = "boolean"
	numberKind   kind = "number"
	textKind     kind = "string"
	timeKind     kind = "time"
	durationKind kind = "duration"
	listKind     kind = "list"
	objectKind   kind = "object"
	functionKind kind = "function"
	// unknownKind is that of a value whose type shows only when it is evaluated.
	unknownKind kind = "value"
)

func kindOf(t reflect.Type) kind {
	switch t {
	case nil:
		return nilKind
	case reflect.TypeFor[time.Time]():
		return timeKind
	case reflect.TypeFor[time.Duration]():
		return durationKind
	}
	switch t.Kind() {
	case reflect.Bool:
		return boolKind
	case reflect.String:
		return textKind
	case reflect.Slice, reflect.Array:
		return listKind
	case reflect.Struct, reflect.Map:
		return objectKind
	case reflect.Func:
		return functionKind
	case reflect.Pointer:
		return kindOf(t.Elem())
	case reflect.Interface:
		return unknownKind
	default:
		return numberKind
	}
}

func kindOfNode(node ast.Node) kind {
	if node.Nature().Nil {
		return nilKind
	}
	return kindOf(node.Type())
}

// name is the kind as a sentence has it: in English, with its article.
func (k kind) name() message.Message {
	switch k {
	case nilKind:
		return message.New("valueKind.nil")
	case boolKind:
		return message.New("valueKind.boolean")
	case numberKind:
		return message.New("valueKind.number")
	case textKind:
		return message.New("valueKind.string")
	case timeKind:
		return message.New("valueKind.time")
	case durationKind:
		return message.New("valueKind.duration")
	case listKind:
		return message.New("valueKind.list")
	case objectKind:
		return message.New("valueKind.object")
	case functionKind:
		return message.New("valueKind.function")
	default:
		return message.New("valueKind.unknown")
	}
}

// fixedSize reports whether every value of the kind takes the same small room.
func (k kind) fixedSize() bool {
	return k != textKind && k != listKind && k != objectKind && k != unknownKind
}

// fields yields the fields of a struct type by the names that expressions use.
func fields(t reflect.Type) iter.Seq2[string, reflect.StructField] {
	return func(yield func(string, reflect.StructField) bool) {
		for field := range t.Fields() {
			name := field.Tag.Get("expr")
			if field.Anonymous && name == "" && field.Type.Kind() == reflect.Struct {
				for name, inner := range fields(field.Type) {
					inner.Index = append([]int{field.Index[0]}, inner.Index...)
					if !yield(name, inner) {
						return
					}
				}
				continue
			}
			if name == "" {
				name = field.Name
			}
			if field.IsExported() && name != "-" && !yield(name, field) {
				return
			}
		}
	}
}

func fieldNames(t reflect.Type) []string {
	names := make([]string, 0, t.NumField())
	for name := range fields(t) {
		names = append(names, name)
	}
	return names
}

func fieldNamed(t reflect.Type, want string) (reflect.StructField, bool) {
	for name, field := range fields(t) {
		if name == want {
			return field, true
		}
	}
	return reflect.StructField{}, false
}
