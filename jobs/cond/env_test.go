package cond

import (
	"reflect"
	"strings"
	"time"
)

// object builds a struct at run time, as the loader does, from names and values
// in turn. A name that ends in "?" is a field of type any.
func object(pairs ...any) any {
	var members []reflect.StructField
	for i := 0; i < len(pairs); i += 2 {
		name, dynamic := strings.CutSuffix(pairs[i].(string), "?")
		field := reflect.StructField{Name: "F" + name, Type: reflect.TypeOf(pairs[i+1]), Tag: reflect.StructTag(`expr:"` + name + `"`)}
		if dynamic {
			field.Type = reflect.TypeFor[any]()
		}
		members = append(members, field)
	}
	v := reflect.New(reflect.StructOf(members)).Elem()
	for i := range members {
		v.Field(i).Set(reflect.ValueOf(pairs[2*i+1]))
	}
	return v.Interface()
}

type item struct {
	Title string    `expr:"title"`
	Done  bool      `expr:"done"`
	Time  time.Time `expr:"time"`
}

func testEnv() any {
	now := time.Date(2027, 1, 5, 10, 30, 0, 0, time.FixedZone("CST", 8*3600))
	return object(
		"now", now,
		"hour", 10,
		"weekday", "tue",
		"count", 1,
		"chat", object("idle", 90*time.Minute),
		"news", object("new", []item{}, "items", []item{{"Rates <up>", true, now}, {"Chips", false, now}}),
		"site", object("ok", true, "changed", false, "text", "Hello {{ hour }}",
			"json?", map[string]any{"n": 7.0, "name": "vigil", "tags": []any{"a", "b"}}),
		"state", map[string]any{"long": strings.Repeat("字", 100)},
	)
}
