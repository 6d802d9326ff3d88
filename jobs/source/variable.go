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
type field string

const (
	statusField   field = "status"
	exitCodeField field = "exitCode"
	textField     field = "text"
	jsonField     field = "json"
	moreField     field = "more"
	urlField      field = "url"
	elapsedField  field = "elapsed"
)

func (f field) declaration() scope.Field {
	switch f {
	case statusField, exitCodeField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[int]()}
	case textField, urlField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[string]()}
	case moreField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[bool]()}
	case elapsedField:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[time.Duration]()}
	default:
		return scope.Field{Name: string(f), Type: reflect.TypeFor[any]()}
	}
}

// declare builds the source's types. members and variable fill them in, in the same order.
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
	if !s.listed() {
		fields = append(fields, scope.Field{Name: "added", Type: reflect.TypeFor[string]()}, scope.Field{Name: "removed", Type: reflect.TypeFor[string]()})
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
func (s *Source) members(look Look, decoded values) []any {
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
			members = append(members, decoded.json)
		case moreField:
			members = append(members, look.More)
		case urlField:
			members = append(members, look.URL)
		case elapsedField:
			members = append(members, look.Elapsed)
		}
	}
	if s.item == nil {
		return members
	}
	if !decoded.items.IsValid() {
		decoded.items = reflect.MakeSlice(reflect.SliceOf(s.item), 0, 0)
	}
	return append(members, decoded.items.Interface())
}

// variable returns the source's variable. Stored items always decode, since they were encoded from the same types.
func (r *Assessed) variable(look Look, decoded values) any {
	members := append(r.members(look, decoded), r.state.Changed, r.previous())
	if r.item != nil {
		fresh, _ := r.typed(r.New)
		members = append(members, fresh.Interface())
	}
	if r.needsDiff {
		members = append(members, r.difference().text(added), r.difference().text(removed))
	}
	return scope.Fill(r.Type, members...)
}

// previous returns the field `previous`, with no more decoded than the job reads.
func (r *Assessed) previous() any {
	look := r.state.Previous
	if look == nil {
		return nil
	}
	var decoded values
	switch {
	case !r.needsPreviousJSON:
	case look.Text == r.Look.Text && bytes.Equal(look.JSON, r.Look.JSON):
		decoded.json = r.values.json
	default:
		decoded.json, _ = r.parse(*look)
	}
	if r.item != nil && r.needsPreviousItems {
		decoded.items, _ = r.typed(look.Items)
	}
	return scope.Fill(r.looked, r.members(*look, decoded)...)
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
