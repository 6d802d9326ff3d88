package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/prompts"
)

const (
	reportName = "report"
	untilName  = "until"
)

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
func (t Turn) reportTool() llm.Tool {
	description, parameters := prompts.Tool(reportName)
	var schema jsonschema.Schema
	_ = json.Unmarshal(parameters, &schema) // built in, and tested
	schema.PropertyOrder = []string{"text"}
	for _, f := range t.Output {
		schema.Properties[f.Name] = &jsonschema.Schema{Type: f.jsonType(), Description: f.Description}
		schema.PropertyOrder = append(schema.PropertyOrder, f.Name)
	}
	schema.PropertyOrder = append(schema.PropertyOrder, "notify")
	schema.Required = slices.Clone(schema.PropertyOrder)
	switch {
	case t.hasOutput(untilName):
	case t.AskUntil:
		schema.PropertyOrder = append(schema.PropertyOrder, untilName)
	default:
		delete(schema.Properties, untilName)
	}
	parameters, _ = json.Marshal(&schema)
	return llm.Tool{Name: reportName, Description: description, Parameters: parameters}
}

func (t Turn) hasOutput(name string) bool {
	return slices.ContainsFunc(t.Output, func(f Field) bool { return f.Name == name })
}

// report reads the report in a message. A message that only calls other tools has none, and nothing is wrong with it.
func (t Turn) report(said llm.Message) (answer Answer, wrong message.Message) {
	at := slices.IndexFunc(said.Calls, func(c llm.Call) bool { return c.Name == reportName })
	switch {
	case len(t.Output) == 0 || at < 0 && len(said.Calls) > 0:
		return Answer{}, message.Message{}
	case at < 0:
		return Answer{}, message.New("modelReply.report.notCalled")
	}
	var given map[string]any
	if err := json.Unmarshal(said.Calls[at].Arguments, &given); err != nil {
		return Answer{}, message.New("modelReply.report.notObject")
	}
	text, hasText := given["text"].(string)
	notify, hasNotify := given["notify"].(bool)
	var faults []message.Message
	if !hasNotify {
		faults = append(faults, message.New("modelReply.report.wrongType", "name", "notify", "type", "boolean"))
	}
	if notify && strings.TrimSpace(text) == "" || !hasText && given["text"] != nil {
		faults = append(faults, message.New("modelReply.report.noText"))
	}
	answer = Answer{Text: strings.TrimSpace(text), Reported: true, Notify: notify}
	for _, f := range t.Output {
		answer.Values = append(answer.Values, given[f.Name])
		if typeOf(given[f.Name]) != f.Type {
			faults = append(faults, message.New("modelReply.report.wrongType", "name", f.Name, "type", f.jsonType()))
		}
	}
	if faults != nil {
		return Answer{}, message.List(faults...)
	}
	_, until, silent := readSilence(text)
	answer.Until = until
	if value := given[untilName]; value != nil && value != "" && (silent || !notify) && !t.hasOutput(untilName) {
		answer.Until = Until(strings.TrimSpace(fmt.Sprint(value)))
	}
	return answer, message.Message{}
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
