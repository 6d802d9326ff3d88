package openclaw

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// object reads a JSON object whose values may be null, missing or of the wrong
// type, and remembers which keys nobody asked for. Each getter takes a key and
// then its other spellings.
type object struct {
	// prefix is the path that leads here, such as "payload.".
	prefix string
	values map[string]any
	ledger *ledger
}

// ledger is what reading one job found out. Keys are whole paths.
type ledger struct {
	unread  map[string]bool
	misread map[string]string
}

func newLedger() *ledger { return &ledger{unread: map[string]bool{}, misread: map[string]string{}} }

func (l *ledger) object(prefix string, value any) object {
	values, _ := value.(map[string]any)
	for key, value := range values {
		if _, known := l.unread[prefix+key]; !known && value != nil {
			l.unread[prefix+key] = true
		}
	}
	return object{prefix: prefix, values: values, ledger: l}
}

// peek reads a value where what is wrong or left over concerns no job.
func peek(value any) object { return newLedger().object("", value) }

func (o object) present() bool { return o.values != nil }

func (o object) keys() []string { return slices.Sorted(maps.Keys(o.values)) }

func (o object) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o.values[key] != nil })
}

// take marks the keys as read, and returns the first that has a value.
func (o object) take(keys ...string) (key string, value any) {
	for _, each := range slices.Backward(keys) {
		o.ledger.unread[o.prefix+each] = false
		if v := o.values[each]; v != nil && (v != "" || value == nil) {
			key, value = each, v
		}
	}
	return key, value
}

// ignore marks keys that change nothing about a run.
func (o object) ignore(keys ...string) { o.take(keys...) }

// lenient returns o with a ledger of its own, for values that may be wrong without harm.
func (o object) lenient(keys ...string) object {
	o.ignore(keys...)
	return peek(o.values)
}

func (o object) wrong(key string, value any, wanted string) {
	if value != nil && value != "" {
		o.ledger.misread[o.prefix+key] = "is " + typeOf(value) + ", where " + wanted + " belongs"
	}
}

func (o object) child(key string) object {
	_, value := o.take(key)
	child := o.ledger.object(o.prefix+key+".", value)
	if !child.present() {
		o.wrong(key, value, "an object")
	}
	return child
}

func (o object) text(keys ...string) string {
	key, value := o.take(keys...)
	text, ok := asText(value)
	if !ok {
		o.wrong(key, value, "text")
	}
	return text
}

// word is text without the space around it, and term is a word in lower case.
func (o object) word(keys ...string) string { return strings.TrimSpace(o.text(keys...)) }
func (o object) term(keys ...string) string { return strings.ToLower(o.word(keys...)) }

func (o object) number(keys ...string) (float64, bool) {
	key, value := o.take(keys...)
	text, _ := asText(value)
	n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		o.wrong(key, value, "a number")
		return 0, false
	}
	return n, true
}

func (o object) flag(key string, fallback bool) bool {
	_, value := o.take(key)
	if on, ok := value.(bool); ok {
		return on
	}
	text, _ := asText(value)
	on, err := strconv.ParseBool(strings.TrimSpace(text))
	if err != nil {
		o.wrong(key, value, "true or false")
		return fallback
	}
	return on
}

// list returns a list of texts, or nil if there is none.
func (o object) list(key string) []string {
	_, value := o.take(key)
	entries, ok := value.([]any)
	texts := make([]string, len(entries))
	for i := 0; ok && i < len(entries); i++ {
		texts[i], ok = asText(entries[i])
	}
	if !ok {
		o.wrong(key, value, "a list of texts")
		return nil
	}
	return texts
}

func (o object) isText(key string) bool {
	_, ok := o.values[key].(string)
	return ok
}

func asText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64), true
	}
	return "", false
}

func typeOf(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "true or false"
	case float64:
		return "a number"
	case string:
		return "text"
	case []any:
		return "a list"
	}
	return "an object"
}
