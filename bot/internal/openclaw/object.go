package openclaw

import (
	"fmt"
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
	ledger ledger
}

// ledger holds each key of one job by its whole path: whether it was asked for, and what is wrong with its value.
type ledger struct {
	read    map[string]bool
	misread map[string]string
}

func (l ledger) object(prefix string, value any) object {
	values, _ := value.(map[string]any)
	for key, value := range values {
		l.read[prefix+key] = l.read[prefix+key] || value == nil
	}
	return object{prefix: prefix, values: values, ledger: l}
}

// peek starts to read a value, with a ledger of its own.
func peek(value any) object { return ledger{map[string]bool{}, map[string]string{}}.object("", value) }

func (o object) present() bool { return o.values != nil }

func (o object) keys() []string { return slices.Sorted(maps.Keys(o.values)) }

func (o object) has(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return o.values[key] != nil })
}

// take marks the keys as read, and returns the first that has a value.
func (o object) take(keys ...string) (key string, value any) {
	for _, each := range slices.Backward(keys) {
		o.ledger.read[o.prefix+each] = true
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
		o.ledger.misread[o.prefix+key] = "is not " + wanted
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

// number returns 0 if there is none.
func (o object) number(key string) float64 {
	_, value := o.take(key)
	n, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		o.wrong(key, value, "a number")
		return 0
	}
	return n
}

func (o object) flag(key string, fallback bool) bool {
	_, value := o.take(key)
	on, err := strconv.ParseBool(strings.TrimSpace(fmt.Sprint(value)))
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
	if n, isNumber := value.(float64); isNumber {
		return strconv.FormatFloat(n, 'f', -1, 64), true
	}
	text, ok := value.(string)
	return text, ok
}
