package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/prompts"
)

const reportName = "report"

// Field is a typed value that the model must report.
type Field struct {
	Name string
	manifest.Field
}

func (f Field) jsonType() string {
	if f.Type == manifest.BoolField {
		return "boolean"
	}
	return string(f.Type)
}

// reportTool puts text first and notify last, so that a model held to that order looks before it decides.
func reportTool(output []Field) llm.Tool {
	description, parameters := prompts.Tool(reportName)
	var schema jsonschema.Schema
	_ = json.Unmarshal(parameters, &schema) // built in, and tested
	schema.PropertyOrder = []string{"text"}
	for _, f := range output {
		schema.Properties[f.Name] = &jsonschema.Schema{Type: f.jsonType(), Description: f.Description}
		schema.PropertyOrder = append(schema.PropertyOrder, f.Name)
	}
	schema.PropertyOrder = append(schema.PropertyOrder, "notify")
	schema.Required = schema.PropertyOrder
	parameters, _ = json.Marshal(&schema)
	return llm.Tool{Name: reportName, Description: description, Parameters: parameters}
}

// report reads the report in a message. A message that only calls other tools has none, and no error.
func (t Turn) report(said llm.Message) (Answer, error) {
	at := slices.IndexFunc(said.Calls, func(c llm.Call) bool { return c.Name == reportName })
	switch {
	case len(t.Output) == 0 || at < 0 && len(said.Calls) > 0:
		return Answer{}, nil
	case at < 0:
		return Answer{}, errors.New("it wrote text and did not call report")
	}
	var given map[string]any
	if err := json.Unmarshal(said.Calls[at].Arguments, &given); err != nil {
		return Answer{}, errors.New("the arguments are not a JSON object")
	}
	text, hasText := given["text"].(string)
	notify, hasNotify := given["notify"].(bool)
	var wrong []string
	if !hasNotify {
		wrong = append(wrong, "notify must be a boolean")
	}
	if notify && strings.TrimSpace(text) == "" || !hasText && given["text"] != nil {
		wrong = append(wrong, "text must be the message to post")
	}
	answer := Answer{Text: strings.TrimSpace(text), Reported: true, Notify: notify}
	for _, f := range t.Output {
		if answer.Values = append(answer.Values, given[f.Name]); typeOf(given[f.Name]) != f.Type {
			wrong = append(wrong, fmt.Sprintf("%s must be a %s", f.Name, f.jsonType()))
		}
	}
	if wrong != nil {
		return Answer{}, errors.New(strings.Join(wrong, ", "))
	}
	return answer, nil
}

func typeOf(value any) manifest.FieldType {
	switch value.(type) {
	case string:
		return manifest.StringField
	case float64:
		return manifest.NumberField
	case bool:
		return manifest.BoolField
	}
	return ""
}
