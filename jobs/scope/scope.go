// Package scope declares the variables that conditions and templates see.
package scope

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// Never is the time since something that has not happened: longer than any other.
const Never = time.Duration(math.MaxInt64)

// Vars are the variables that every job has.
type Vars struct {
	Now     time.Time      `expr:"now"`
	Hour    int            `expr:"hour"`
	Weekday string         `expr:"weekday"`
	Job     Job            `expr:"job"`
	Chat    Chat           `expr:"chat"`
	Watches []string       `expr:"watches"`
	Usage   Usage          `expr:"usage"`
	State   map[string]any `expr:"state"`
	Event   any            `expr:"event"`
}

// Job is the variable `job`.
type Job struct {
	ID            string        `expr:"id"`
	First         bool          `expr:"first"`
	SinceLastPost time.Duration `expr:"sinceLastPost"`
	// SinceLastEvent counts from when the job was first loaded, until an event comes.
	SinceLastEvent time.Duration `expr:"sinceLastEvent"`
	// LastEvent is the body of the latest event, this run's included, or nil.
	LastEvent any `expr:"lastEvent"`
	Failures  int `expr:"failures"`
	// Language is the settings' tag, or empty. OnSlack says that the workspace has a token for Slack.
	Language string `expr:"language"`
	OnSlack  bool   `expr:"onSlack"`
}

// Alert is the variable `alert`, which only the words at an alert's end see.
type Alert struct {
	Key      string        `expr:"key"`
	Since    time.Time     `expr:"since"`
	Duration time.Duration `expr:"duration"`
}

// Chat is the variable `chat`.
type Chat struct {
	MessagesToday int           `expr:"messagesToday"`
	Idle          time.Duration `expr:"idle"`
}

// Usage is the variable `usage`.
type Usage struct {
	TokensToday int     `expr:"tokensToday"`
	USDToday    float64 `expr:"usdToday"`
}

// At returns the variables that follow from the time alone.
func At(now time.Time) Vars {
	return Vars{Now: now, Hour: now.Hour(), Weekday: strings.ToLower(now.Weekday().String()[:3])}
}

// Since is the time from then to now, or Never if then is zero.
func Since(then, now time.Time) time.Duration {
	if then.IsZero() {
		return Never
	}
	return now.Sub(then)
}

// Midnight is the start of t's day in its own zone.
func Midnight(t time.Time) time.Time {
	start := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, t.Location())
	if start.Day() != t.Day() { // the clocks skip midnight, so the day begins as they change
		_, start = start.ZoneBounds()
	}
	return start
}

// Reserved reports whether a source may not have this name.
func Reserved(name string) bool {
	for field := range reflect.TypeFor[Vars]().Fields() {
		if field.Tag.Get("expr") == name {
			return true
		}
	}
	return name == "result" || name == "item"
}

// Field is a named member of a type built at load.
type Field struct {
	Name string
	Type reflect.Type
}

// Struct builds a type with these members. expr checks only struct types when it compiles.
func Struct(fields ...Field) reflect.Type {
	members := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		members[i] = reflect.StructField{Name: "F" + strconv.Itoa(i), Type: f.Type, Tag: reflect.StructTag(`expr:"` + f.Name + `" json:"` + f.Name + `"`)}
	}
	return reflect.StructOf(members)
}

// Values are the values of variables, or of a variable's members, by name.
type Values map[string]any

// Fill returns a value of a type from Struct. Each member gets the value of its name in the last of the
// tables that has one, or else stays zero. Values of other names are left out.
func Fill(t reflect.Type, tables ...Values) any {
	filled := reflect.New(t).Elem()
	for i := range t.NumField() {
		name := t.Field(i).Tag.Get("expr")
		for _, table := range tables {
			if value := table[name]; value != nil {
				filled.Field(i).Set(reflect.ValueOf(value))
			}
		}
	}
	return filled.Interface()
}

// Type builds the type of an environment: Vars, and then more.
func Type(more ...Field) reflect.Type {
	var fields []Field
	for field := range reflect.TypeFor[Vars]().Fields() {
		fields = append(fields, Field{field.Tag.Get("expr"), field.Type})
	}
	return Struct(append(fields, more...)...)
}

// With returns an environment of a type from Type.
func (v Vars) With(t reflect.Type, more ...Values) any {
	builtIn := Values{}
	for field, value := range reflect.ValueOf(v).Fields() {
		builtIn[field.Tag.Get("expr")] = value.Interface()
	}
	return Fill(t, append([]Values{builtIn}, more...)...)
}
