package cond

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/expr-lang/expr/builtin"
)

// Function describes a function that Vigil adds to expr, or gives a meaning of its own.
type Function struct {
	Name string
	// Signature is a call with its parameters named, as in "number(text)".
	Signature string
	// Summary is one line, in English.
	Summary string
	// Example is an expression that needs no variable, and Result what a template prints for it.
	Example, Result string
}

// definition is a function with its code.
type definition struct {
	Function
	call func(m *machine, args []any) (any, error)
	// takesText says that a single argument is text to be parsed, so one that is written out is tried at load.
	takesText bool
}

var definitions = []definition{
	{
		Function: Function{
			Name: "number", Signature: "number(text)",
			Summary: "the one number in a text, such as a price",
			Example: `number("NT$ 1,299 起")`, Result: "1299",
		},
		call:      func(_ *machine, args []any) (any, error) { return toAmount(args[0]) },
		takesText: true,
	},
	{
		Function: Function{
			Name: "version", Signature: "version(text)",
			Summary: "a version, to compare with another or with plain text; a pre-release comes before its release",
			Example: `version("v1.10.0") > "1.9.3"`, Result: "true",
		},
		call:      func(_ *machine, args []any) (any, error) { return toVersion(args[0]) },
		takesText: true,
	},
	{
		Function: Function{
			Name: "duration", Signature: "duration(text)",
			Summary: "a length of time, in s, m, h, d or w",
			Example: `duration("2d") > duration("36h")`, Result: "true",
		},
		call:      func(_ *machine, args []any) (any, error) { return parseDuration(args[0]) },
		takesText: true,
	},
	{
		Function: Function{
			Name: "date", Signature: "date(text, layout?)",
			Summary: "a time, in the job's zone unless it names another",
			Example: `date("2027-01-05") + duration("15h")`, Result: "2027-01-05 15:00",
		},
		call:      func(m *machine, args []any) (any, error) { return date(m.zone, args) },
		takesText: true,
	},
	{
		Function: Function{
			Name: "toJSON", Signature: "toJSON(value)",
			Summary: "a value as JSON, on one line",
			Example: `toJSON({a: [1, 2]})`, Result: `{"a":[1,2]}`,
		},
		call: func(m *machine, args []any) (any, error) { return toJSON(m.work, args[0]) },
	},
}

// Functions lists the functions that Vigil adds to expr, or gives a meaning of its own.
func Functions() []Function {
	functions := make([]Function, len(definitions))
	for i, d := range definitions {
		functions[i] = d.Function
	}
	return functions
}

func definitionOf(name string) (definition, bool) {
	i := slices.IndexFunc(definitions, func(d definition) bool { return d.Name == name })
	if i < 0 {
		return definition{}, false
	}
	return definitions[i], true
}

// functionNames returns all that can be called.
func functionNames() []string {
	names := slices.Clone(builtin.Names)
	for _, d := range definitions {
		if !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
	}
	return names
}

// declaration tells the checker of a function that expr lacks. It takes a text or a number.
func (d definition) declaration() *builtin.Function {
	return &builtin.Function{
		Name: d.Name,
		Validate: func(args []reflect.Type) (reflect.Type, error) {
			if len(args) != 1 {
				return nil, fmt.Errorf("it takes one argument, as in %s", d.Example)
			}
			if k := kindOf(args[0]); k != textKind && k != numberKind && k != unknownKind {
				return nil, fmt.Errorf("it takes a string, not %s", k.name())
			}
			return reflect.TypeFor[any](), nil
		},
	}
}
