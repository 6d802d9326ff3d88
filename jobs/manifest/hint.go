package manifest

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// unknown reports a key that table lacks, with the best guess at what was meant.
func (d *decoder) unknown(table, name string, fields []field) {
	known := make([]string, len(fields))
	for i, f := range fields {
		known[i] = f.key
	}
	subject := fmt.Sprintf("unknown key %q", name)
	if table != "" {
		subject += " in [" + table + "]"
	}
	meant, home := Suggest(name, known), d.home(name)
	other := synonym(name)
	if slices.Contains(known, other) {
		meant, home = other, ""
	}
	key := join(table, name)
	switch {
	case meant != "" && home != "":
		d.addf(key, "%s: did you mean %q? If not, it belongs %s", subject, meant, home)
	case meant != "":
		d.addf(key, "%s: did you mean %q?", subject, meant)
	case home != "":
		d.addf(key, "%s: it belongs %s", subject, home)
	default:
		d.addf(key, "%s: the keys here are %s", subject, strings.Join(known, ", "))
	}
}

// synonym returns the key that people mean by a name which spelling cannot
// lead to. A secret's key, such as "password", always ends in Env.
func synonym(name string) string {
	switch name {
	case "timezone":
		return "tz"
	case "tz":
		return "timezone"
	case "interval":
		return "every"
	case "prompt":
		return "message"
	case "command":
		return "run"
	case "channel":
		return "to"
	case "name":
		return "description"
	}
	return name + "Env"
}

// home says where the outermost key of that name goes, or returns "".
func (d *decoder) home(name string) string {
	if d.rootKeys == nil {
		d.rootKeys = keysOf("", d.root, d.kinds)
		slices.SortStableFunc(d.rootKeys, func(a, b string) int { return strings.Count(a, ".") - strings.Count(b, ".") })
	}
	for _, key := range d.rootKeys {
		table, last := split(key)
		switch {
		case last != name:
		case table == "":
			return "at the top of the file, above the first [table]"
		default:
			return "in [" + strings.ReplaceAll(table, "*", "<name>") + "]"
		}
	}
	return ""
}

// example returns a value to show for f: its example tag, or its choices.
func example(f field) string {
	if e, ok := reflect.Zero(f.Type).Interface().(enum); ok {
		return either(e.Choices())
	}
	return f.Tag.Get("example")
}

// wanted describes type t, with an example made from the value that did not
// fit it. A number in place of text is not repeated: it may be a password.
func wanted(key string, value any, t reflect.Type) string {
	_, name := split(key)
	like := func(what, sample string) string {
		if plainNumber.MatchString(name) { // A list's entry has no name to write.
			return what + ", like " + sample
		}
		return fmt.Sprintf("%s: write %s = %s", what, name, sample)
	}
	text := written(value)
	switch t.Kind() {
	case reflect.Bool:
		off := slices.Contains([]string{"false", "no", "off", "0"}, strings.ToLower(text))
		return like("true or false, with no quotes", strconv.FormatBool(!off))
	case reflect.String:
		if _, ok := value.(bool); !ok {
			text = "…"
		}
		return like("text in quotes", strconv.Quote(text))
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Struct && !reflect.PointerTo(t.Elem()).Implements(reflect.TypeFor[toml.Unmarshaler]()) {
			return fmt.Sprintf("a list of tables: start each one with [[%s]]", key)
		}
		return like("a list", "["+quoted(value)+"]")
	case reflect.Struct, reflect.Map:
		return fmt.Sprintf("a table: write [%s] on a line of its own, with its keys below", key)
	case reflect.Float32, reflect.Float64:
		if !plainNumber.MatchString(text) {
			text = "1.5"
		}
		return like("a number, with no quotes", text)
	default:
		if _, err := strconv.Atoi(text); err != nil {
			text = "10"
		}
		return like("a whole number, with no quotes", text)
	}
}
