package source

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"github.com/tidwall/gjson"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/scope"
)

// field is one of a kind's own fields in a condition.
type field struct {
	scope.Field
	of func(Look) any
}

func newField[T any](name string, of func(Look) T) field {
	return field{scope.Field{Name: name, Type: reflect.TypeFor[T]()}, func(l Look) any { return of(l) }}
}

// The fields that several kinds have. The value of json is decoded apart: see values.
var (
	textField    = newField("text", func(l Look) string { return l.Text })
	jsonField    = newField("json", func(Look) any { return nil })
	moreField    = newField("more", func(l Look) bool { return l.More })
	urlField     = newField("url", func(l Look) string { return l.URL })
	elapsedField = newField("elapsed", func(l Look) time.Duration { return l.Elapsed })
)

// declare builds the source's types.
func (s *Source) declare() {
	text, flag := reflect.TypeFor[string](), reflect.TypeFor[bool]()
	fields := []scope.Field{{Name: "ok", Type: flag}, {Name: "error", Type: text}}
	for _, f := range s.kind.fields {
		fields = append(fields, f.Field)
	}
	if s.item != nil {
		fields = append(fields, scope.Field{Name: "items", Type: reflect.SliceOf(s.item)})
	}
	s.looked = scope.Struct(fields...)
	self := scope.Field{Name: s.Name, Type: s.looked}
	s.own = scope.Type(self)

	fields = append(fields, scope.Field{Name: "changed", Type: flag}, scope.Field{Name: "previous", Type: s.looked})
	if s.item != nil {
		fields = append(fields, scope.Field{Name: "new", Type: reflect.SliceOf(s.item)})
		s.perItem = scope.Type(self, scope.Field{Name: "item", Type: s.item})
	}
	if !s.listed() {
		fields = append(fields, scope.Field{Name: "added", Type: text}, scope.Field{Name: "removed", Type: text}, scope.Field{Name: "diff", Type: text})
	}
	s.Type = scope.Struct(fields...)
}

// values are the parts of a look that take time to decode.
type values struct {
	// json is nil, and jsonErr says why, if the text is not JSON.
	json    any
	jsonErr error
	// items is a slice of the source's item type, or the zero Value.
	items reflect.Value
	// list is set, in place of all those, where the items are decoded one at a time.
	list gjson.Result
}

// members returns the values of a look's fields.
func (s *Source) members(look Look, decoded values) scope.Values {
	members := scope.Values{"ok": look.Error == "", "error": look.Error}
	for _, f := range s.kind.fields {
		members[f.Name] = f.of(look)
	}
	members[jsonField.Name] = decoded.json
	if s.item == nil {
		return members
	}
	if !decoded.items.IsValid() {
		decoded.items = reflect.MakeSlice(reflect.SliceOf(s.item), 0, 0)
	}
	members["items"] = decoded.items.Interface()
	return members
}

// variable returns the source's variable, with these items as `new`. Stored items always decode, since they were encoded from the same types.
func (a *Assessed) variable(fresh []Item) any {
	members := a.members(a.Look, a.values)
	members["changed"], members["previous"] = a.state.Changed, a.previous()
	if a.item != nil {
		items, _ := a.typed(fresh)
		members["new"] = items.Interface()
	}
	if a.needs.diff {
		c := a.change()
		members["added"], members["removed"], members["diff"] = c.Added(), c.Removed(), c.ForPerson()
	}
	return scope.Fill(a.Type, members)
}

// previous returns the field `previous`, with no more decoded than the job reads.
func (a *Assessed) previous() any {
	look := a.state.Previous
	if look == nil {
		return nil
	}
	var decoded values
	switch {
	case !a.needs.previousJSON:
	case look.Text == a.Look.Text && bytes.Equal(look.JSON, a.Look.JSON):
		decoded.json = a.values.json
	default:
		decoded.json, _ = a.parse(*look)
	}
	if a.item != nil && a.needs.previousItems {
		decoded.items, _ = a.typed(look.Items)
	}
	return scope.Fill(a.looked, a.members(*look, decoded))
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
			return values, message.Error("reading.badItem", "place", i+1, "error", err)
		}
	}
	return values, nil
}
