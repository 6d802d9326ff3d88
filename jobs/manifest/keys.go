package manifest

import "reflect"

// JobKeys lists every key of a job, tables too, dotted and with * for a name
// of the user's choosing: "sources.*.url". Tests hold the manual and the model's reference to it.
func JobKeys(kinds SourceKinds) []string { return keysOf("", reflect.TypeFor[Job](), kinds) }

// SettingsKeys is JobKeys for the settings.
func SettingsKeys() []string { return keysOf("", reflect.TypeFor[Settings](), nil) }

func keysOf(table string, t reflect.Type, kinds SourceKinds) []string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(table, t.Elem(), kinds)
	case reflect.Map:
		return keysOf(join(table, "*"), t.Elem(), kinds)
	case reflect.Struct:
		fields := fieldsOf(t)
		if t == reflect.TypeFor[Source]() {
			fields = append(fields, kinds.fields()...)
		}
		var keys []string
		for _, f := range fields {
			keys = append(keys, join(table, f.key))
			keys = append(keys, keysOf(join(table, f.key), f.Type, kinds)...)
		}
		return keys
	default:
		return nil
	}
}

// Key is one key of a table.
type Key struct {
	Name     string
	Required bool
	// Example shows values that it takes, or is empty.
	Example string
}

// KeysOf returns the keys of the table that a struct decodes, in order.
func KeysOf(t reflect.Type) []Key {
	var keys []Key
	for _, f := range fieldsOf(t) {
		keys = append(keys, Key{Name: f.key, Required: f.is("required"), Example: f.Tag.Get("example")})
	}
	return keys
}
