package cond

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/expr-lang/expr/ast"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/text/plain"
)

const (
	timeLayout = "2006-01-02 15:04"

	// An explanation shows at most maxOperands, each cut at maxBrief characters.
	maxOperands = 12
	maxBrief    = 60
	maxExcerpt  = 80
)

// Format returns a value as a template prints it: whole numbers in full, a
// time as "2006-01-02 15:04" in its own zone, a duration as "1h30m", nil and
// the zero time as nothing, a list of such values joined with ", ", and
// anything else as compact JSON.
func Format(value any) string {
	v := concrete(reflect.ValueOf(value))
	if text, ok := scalar(v); ok {
		return text
	}
	if kindOf(v.Type()) == listKind {
		var texts []string
		for _, item := range v.Seq2() {
			text, ok := scalar(concrete(item))
			if !ok {
				return asJSON(v)
			}
			texts = append(texts, text)
		}
		return strings.Join(texts, ", ")
	}
	return asJSON(v)
}

// concrete looks through interfaces and pointers; nil becomes the zero Value.
func concrete(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	return v
}

func scalar(v reflect.Value) (string, bool) {
	if !v.IsValid() {
		return "", true
	}
	switch value := v.Interface().(type) {
	case time.Time:
		if value.IsZero() {
			return "", true
		}
		return value.Format(timeLayout), true
	case time.Duration:
		return formatDuration(value), true
	case float64:
		return formatFloat(value), true
	case time.Location:
		return value.String(), true
	}
	switch k := kindOf(v.Type()); k {
	case listKind, objectKind:
		return "", false
	case functionKind:
		return "(" + string(k) + ")", true
	default:
		return fmt.Sprint(v.Interface()), true
	}
}

// formatFloat leaves out the noise of binary fractions: 0.1 + 0.2 is 0.3.
func formatFloat(f float64) string {
	if f != math.Trunc(f) {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'g', 15, 64), 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}

func formatDuration(d time.Duration) string {
	if d < 0 {
		return "-" + formatDuration(d.Abs())
	}
	if d < time.Second {
		return manifest.Duration(d.Truncate(time.Millisecond)).String()
	}
	return manifest.Duration(d.Truncate(time.Second)).String()
}

func asJSON(v reflect.Value) string {
	text, err := plain.JSON(jsonable(v))
	if err != nil {
		return "(" + err.Error() + ")"
	}
	return string(text)
}

// jsonable turns a value into JSON's own types, with the field names that expressions use.
func jsonable(v reflect.Value) any {
	if v = concrete(v); !v.IsValid() {
		return nil
	}
	if text, ok := scalar(v); ok {
		if k := kindOf(v.Type()); (k == numberKind || k == boolKind) && json.Valid([]byte(text)) {
			return json.RawMessage(text)
		}
		return text
	}
	if kindOf(v.Type()) == listKind {
		list := make([]any, v.Len())
		for i := range list {
			list[i] = jsonable(v.Index(i))
		}
		return list
	}
	object := map[string]any{}
	if v.Kind() == reflect.Map {
		for key, value := range v.Seq2() {
			object[Format(key.Interface())] = jsonable(value)
		}
		return object
	}
	for name, field := range fields(v.Type()) {
		object[name] = jsonable(v.FieldByIndex(field.Index))
	}
	return object
}

// brief returns a value as an explanation shows it: short, and on one line.
func brief(value any) message.Message {
	v := concrete(reflect.ValueOf(value))
	if !v.IsValid() {
		return nilKind.name()
	}
	k := kindOf(v.Type())
	switch {
	case k == textKind:
		return message.Quote(strconv.Quote(plain.Cut(v.String(), maxBrief)))
	case k == boolKind && v.Bool():
		return message.New("expression.holds")
	case k == boolKind:
		return message.New("expression.holdsNot")
	case k == timeKind && v.IsZero():
		return message.New("expression.noTime")
	case k != listKind && k != objectKind:
		return message.Quote(plain.Cut(Format(value), maxBrief))
	}
	small := meter{left: maxBrief}
	if small.weigh(value) == nil {
		if text := asJSON(v); k == objectKind || len(text) <= maxBrief {
			return message.Quote(plain.Cut(text, maxBrief))
		}
	}
	if k == objectKind {
		return message.Quote("{…}")
	}
	return message.New("expression.items", "count", v.Len())
}

// label returns a part of an expression as its author would write it.
func label(node ast.Node) string { return excerpt(node.String()) }

func excerpt(text string) string { return plain.Cut(oneLine(text), maxExcerpt) }

// quoted returns a text from a source as an error shows it.
func quoted(text string) string { return strconv.Quote(oneLine(plain.Cut(text, maxBrief))) }

func oneLine(text string) string {
	var lines []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.TrimSpace(strings.Join(lines, " "))
}
