// Package openai calls OpenAI-compatible providers, over Responses or Chat
// Completions. It does not stream, leaves retries and fallbacks to its caller, and
// returns every error as a *fault.Error. Ambiguous marks a call that was likely billed.
//
// Only the meter imports it, since openai-go is slow to compile and to link.
package openai

import (
	"encoding/json"
	"fmt"

	"github.com/vigil/vigil/jobs/llm"
)

// Provider is a server that runs models.
type Provider struct {
	Name    string
	BaseURL string
	// Key is the value of the variable KeyEnv. Both are empty for a server that needs no key.
	Key    string
	KeyEnv string
	// Headers go with every request.
	Headers map[string]string
	// Responses selects the Responses API over Chat Completions.
	Responses bool
	// TokenCap names the field that caps output on Chat Completions. The default is max_tokens.
	TokenCap string
	// Redact, if set, removes secrets other than Key from what the server says.
	Redact func(string) string
}

// origin names a model at this provider, as the writer of a message.
func (p Provider) origin(model string) string {
	return fmt.Sprintln(p.BaseURL, p.Name, model, p.Responses)
}

// fields are the members of a JSON object that the library's types lack.
type fields = map[string]any

// schema returns a tool's parameters as a field to add by hand, since the library's own is a map and has no order.
// OpenAI refuses the whole request if one schema lacks properties.
func schema(t llm.Tool) fields {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(t.Parameters, &members) // What is no object counts as no parameters.
	switch {
	case len(members) == 0:
		return fields{"parameters": json.RawMessage(`{"type":"object","properties":{}}`)}
	case members["properties"] == nil || string(members["properties"]) == "null":
		members["properties"] = json.RawMessage(`{}`)
		return fields{"parameters": members}
	}
	return fields{"parameters": t.Parameters}
}

// withExtra adds the request's extra fields, which win over Vigil's own.
func withExtra(own fields, r llm.Request) fields {
	var extra map[string]json.RawMessage
	_ = json.Unmarshal([]byte(r.Extra), &extra) // It is an object, or empty.
	for name, value := range extra {
		own[name] = value
	}
	return own
}

func effort(r llm.Request) string {
	if r.Thinking == "off" {
		return "none"
	}
	return r.Thinking
}
