package source

import (
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/vigil/vigil/jobs/internal/language/scope"
)

// field is one of a kind's own fields in a condition.
type field string

const (
	statusField   field = "status"
	exitCodeField field = "exitCode"
	textField     field = "text"
	jsonField     field = "json"
)

func (f field) declaration() scope.Field {
	switch f {
	case statusField, exitCodeField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[int]()}
	case textField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[string]()}
	default:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[any]()}
	}
}

// declare builds the source's types. members fills them in, in the same order.
func (s *Source) declare() {
	fields := []scope.Field{{Name: "ok", Type: reflect.TypeFor[bool]()}, {Name: "error", Type: reflect.TypeFor[string]()}}
	for _, f := range s.kind.fields {
		fields = append(fields, f.declaration())
	}
	if s.item != nil {
		fields = append(fields, scope.Field{Name: "items", Type: reflect.SliceOf(s.item)})
	}
	s.looked = scope.Struct(fields...)
	self := scope.Field{Name: s.Name, Type: s.looked}
	s.own = scope.Type(self)

	fields = append(fields, scope.Field{Name: "changed", Type: reflect.TypeFor[bool]()}, scope.Field{Name: "previous", Type: s.looked})
	if s.item != nil {
		fields = append(fields, scope.Field{Name: "new", Type: reflect.SliceOf(s.item)})
		s.perItem = scope.Type(self, scope.Field{Name: "item", Type: s.item})
	}
	s.Type = scope.Struct(fields...)
}

// members returns the values of a look's fields.
func (s *Source) members(look Look) ([]any, error) {
	members := []any{look.Error == "", look.Error}
	for _, f := range s.kind.fields {
		switch f {
		case statusField:
			members = append(members, look.Status)
		case exitCodeField:
			members = append(members, look.ExitCode)
		case textField:
			members = append(members, look.Text)
		case jsonField:
			parsed, _ := look.parsed() // text that is not JSON has none
			members = append(members, parsed)
		}
	}
	if s.item == nil {
		return members, nil
	}
	items, err := s.typed(look.Items)
	return append(members, items.Interface()), err
}

// typed returns the items as a slice of the source's own item type.
func (s *Source) typed(items []Item) (reflect.Value, error) {
	values := reflect.MakeSlice(reflect.SliceOf(s.item), len(items), len(items))
	for i, item := range items {
		value := values.Index(i).Addr().Interface()
		var err error
		if untyped, ok := value.(*any); ok {
			*untyped, err = ParseJSON(string(item.Data))
		} else {
			err = json.Unmarshal(item.Data, value)
		}
		if err != nil {
			return values, fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return values, nil
}
