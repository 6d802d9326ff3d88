package manifest

import "reflect"

// JobKeys lists every key of a job, tables too, dotted and with * for a name
// of the user's choosing: "sources.*.url".
func JobKeys() []string { return keysOf("", reflect.TypeFor[Job]()) }

// SettingsKeys is JobKeys for the settings.
func SettingsKeys() []string { return keysOf("", reflect.TypeFor[Settings]()) }

func keysOf(table string, t reflect.Type) []string {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return keysOf(table, t.Elem())
	case reflect.Map:
		return keysOf(join(table, "*"), t.Elem())
	case reflect.Struct:
		var keys []string
		for _, f := range fieldsOf(t) {
			keys = append(keys, join(table, f.key))
			keys = append(keys, keysOf(join(table, f.key), f.Type)...)
		}
		return keys
	default:
		return nil
	}
}
