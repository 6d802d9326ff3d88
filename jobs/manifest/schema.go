package manifest

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// JobSchema returns a JSON Schema of a job, for editors. It covers keys, types
// and single values; rules that span several keys are DecodeJobs's alone.
func JobSchema(kinds SourceKinds) []byte {
	schema := schemaOf(reflect.TypeFor[Job]())
	source := schema.Properties["sources"].AdditionalProperties
	source.Required = []string{"kind"}
	source.Properties["kind"].Enum = enumOf(kinds.Names())
	for _, f := range kinds.fields() {
		source.Properties[f.key] = &jsonschema.Schema{Description: f.Tag.Get("doc")}
		source.PropertyOrder = append(source.PropertyOrder, f.key)
	}
	for _, name := range kinds.Names() {
		own := schemaOf(kinds[SourceKind(name)])
		own.AdditionalProperties = nil
		isKind := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"kind": {Enum: []any{name}}}}
		source.AllOf = append(source.AllOf, &jsonschema.Schema{If: isKind, Then: own})
	}
	return publish("Vigil job", schema)
}

// SettingsSchema is JobSchema for the settings.
func SettingsSchema() []byte {
	return publish("Vigil settings", schemaOf(reflect.TypeFor[Settings]()))
}

func publish(title string, schema *jsonschema.Schema) []byte {
	schema.Schema, schema.Title = "http://json-schema.org/draft-07/schema#", title
	text, err := json.MarshalIndent(schema, "", "  ")
	if err != nil {
		panic(err) // The schema is made of this package's types, not of input.
	}
	return append(text, '\n')
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		return schemaOf(t.Elem())
	}
	if schema := valueSchema(reflect.Zero(t).Interface()); schema != nil {
		return schema
	}
	switch t.Kind() {
	case reflect.Struct:
		return tableSchema(t)
	case reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem())}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: schemaOf(t.Elem())}
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}
	default:
		return &jsonschema.Schema{}
	}
}

func tableSchema(t reflect.Type) *jsonschema.Schema {
	table := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}, // written as false
	}
	for _, f := range fieldsOf(t) {
		property := schemaOf(f.Type)
		property.Description = f.Tag.Get("doc")
		if f.is("positive") && property.Type != "string" {
			property.ExclusiveMinimum = new(0.0)
		}
		if f.is("unsigned") {
			property.Minimum = new(0.0)
		}
		if f.is("required") {
			table.Required = append(table.Required, f.key)
		}
		table.Properties[f.key] = property
		table.PropertyOrder = append(table.PropertyOrder, f.key)
	}
	return table
}

// valueSchema describes the types that have a syntax of their own, and returns
// nil for the rest.
func valueSchema(value any) *jsonschema.Schema {
	text := func(pattern string) *jsonschema.Schema { return &jsonschema.Schema{Type: "string", Pattern: pattern} }
	switch v := value.(type) {
	case enum:
		return &jsonschema.Schema{Type: "string", Enum: enumOf(v.Choices())}
	case Duration:
		return text(durationForm.String())
	case Span:
		return text(durationForm.String() + "|^(" + strings.Join(v.Named.Choices(), "|") + ")$")
	case TimeOfDay:
		return text(timeOfDayForm.String())
	case Session:
		return text(sessionForm.String())
	case Moment, End, Date:
		return text(`^\d{4}-\d\d-\d\d`)
	case Weekday:
		return text(`^([Mm][Oo][Nn]|[Tt][Uu][Ee]|[Ww][Ee][Dd]|[Tt][Hh][Uu]|[Ff][Rr][Ii]|[Ss][Aa][Tt]|[Ss][Uu][Nn])`)
	case Zone:
		return text("")
	case Argv, Crons:
		return &jsonschema.Schema{Types: []string{"string", "array"}, Items: text(""), MinItems: new(1), MinLength: new(1)}
	}
	return nil
}

func enumOf(choices []string) []any {
	var values []any
	for _, choice := range choices {
		values = append(values, choice)
	}
	return values
}
