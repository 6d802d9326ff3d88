package manifest

import (
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Decode fills the struct that into points to from the TOML in text, leaving
// alone the fields that text does not name. Keys must match the toml tags
// exactly. It returns every problem, in line order, and a Doc that is never nil.
//
// A field may be a string, bool, integer, float, toml.Unmarshaler or any, or a
// pointer, slice, map or struct of those. Its rule tag may list "required",
// "positive", "unsigned", and for a string "path", "variable" or "channel".
func Decode(path, text string, into any) (*Doc, []Problem) {
	doc, tree, problem := parse(path, text)
	if problem != nil {
		return doc, []Problem{*problem}
	}
	return doc, decodeTree(doc, tree, into, nil)
}

func decodeTree(doc *Doc, tree map[string]any, into any, kinds SourceKinds) []Problem {
	target := reflect.ValueOf(into).Elem()
	d := decoder{report: report{Doc: doc}, root: target.Type(), kinds: kinds}
	d.value("", tree, target)
	return d.sorted()
}

// decoder stands in for the library's own, which stops at the first error,
// ignores the case of keys, and reads 30 as 30 nanoseconds.
type decoder struct {
	report
	root     reflect.Type
	kinds    SourceKinds
	rootKeys []string // filled at the first unknown key
}

// field is a struct field as a file sees it.
type field struct {
	reflect.StructField
	key string
}

func fieldsOf(t reflect.Type) []field {
	visible := reflect.VisibleFields(t)
	fields := make([]field, 0, len(visible))
	for _, f := range visible {
		if key, _, _ := strings.Cut(f.Tag.Get("toml"), ","); key != "" && key != "-" {
			fields = append(fields, field{f, key})
		}
	}
	return fields
}

func (f field) is(rule string) bool { return strings.Contains(f.Tag.Get("rule"), rule) }

func (d *decoder) value(key string, value any, into reflect.Value) {
	if into.Kind() == reflect.Pointer {
		into.Set(reflect.New(into.Type().Elem()))
		d.value(key, value, into.Elem())
		return
	}
	var err error
	switch target := into.Addr().Interface().(type) {
	case toml.Unmarshaler:
		err = target.UnmarshalTOML(value)
	case enum:
		into.SetString(written(value))
		err = oneOf(into.String(), target.Choices())
	default:
		if !d.plain(key, value, into) {
			d.addf(key, "%s must be %s", key, wanted(key, value, into.Type()))
		}
	}
	if err != nil {
		d.addf(key, "%s: %v", key, err)
	}
}

// plain stores a value that needs no parsing, and reports whether its type fits.
func (d *decoder) plain(key string, value any, into reflect.Value) bool {
	from := reflect.ValueOf(value)
	table, isTable := value.(map[string]any)
	kind := into.Kind()
	switch {
	case kind == reflect.Interface:
		into.Set(from)
	case into.Type() == reflect.TypeFor[Source]() && isTable:
		d.source(key, table, into.Addr().Interface().(*Source))
	case kind == reflect.Struct && isTable:
		d.table(key, table, into)
	case kind == reflect.Map && isTable:
		d.entries(key, table, into)
	case kind == reflect.Slice && from.Kind() == reflect.Slice:
		into.Set(reflect.MakeSlice(into.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			d.value(entry(key, i), from.Index(i).Interface(), into.Index(i))
		}
	case kind == from.Kind() && (kind == reflect.String || kind == reflect.Bool),
		into.CanInt() && from.CanInt() && !into.OverflowInt(from.Int()),
		into.CanFloat() && (from.CanInt() || from.CanFloat() && math.Abs(from.Float()) <= math.MaxFloat64):
		into.Set(from.Convert(into.Type()))
	default:
		return false
	}
	return true
}

func (d *decoder) entries(key string, table map[string]any, into reflect.Value) {
	into.Set(reflect.MakeMapWithSize(into.Type(), len(table)))
	for name, value := range table {
		item := reflect.New(into.Type().Elem()).Elem()
		d.value(join(key, name), value, item)
		into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), item)
	}
}

func (d *decoder) table(key string, table map[string]any, into reflect.Value) {
	fields := fieldsOf(into.Type())
	strays := false
	for name, value := range table {
		if !d.known(key, name, value, fields, into) {
			d.unknown(key, name, fields)
			strays = true
		}
	}
	if strays {
		return // A stray key may well be the missing one, misspelt.
	}
	for _, f := range fields {
		if _, ok := table[f.key]; !ok && f.is("required") {
			d.addf(key, "%s is missing: add %s = %s", join(key, f.key), f.key, example(f))
		}
	}
}

// known decodes one key of a table if it is among the fields, and reports whether it is.
func (d *decoder) known(table, name string, value any, fields []field, into reflect.Value) bool {
	i := slices.IndexFunc(fields, func(f field) bool { return f.key == name })
	if i >= 0 {
		d.field(join(table, name), value, fields[i], into.FieldByIndex(fields[i].Index))
	}
	return i >= 0
}

func hasKey(fields []field, name string) bool {
	return slices.ContainsFunc(fields, func(f field) bool { return f.key == name })
}

func (d *decoder) field(key string, value any, f field, into reflect.Value) {
	before := len(d.problems)
	d.value(key, value, into)
	if len(d.problems) > before {
		return
	}
	number := reflect.Indirect(into)
	negative := number.CanInt() && number.Int() < 0 || number.CanFloat() && number.Float() < 0
	switch {
	case f.is("positive") && (negative || number.IsZero()):
		d.addf(key, "%s must be more than zero: raise it, or leave it out", key)
	case f.is("unsigned") && negative:
		d.addf(key, "%s cannot be negative", key)
	case f.is("path"):
		d.path(key, into.String())
	case f.is("variable"):
		d.variable(key, into.String())
	case f.is("channel"):
		d.channel(key, into.String())
	}
}
