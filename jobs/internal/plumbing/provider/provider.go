// Package provider calls OpenAI-compatible providers, over Responses or Chat
// Completions. It neither streams nor retries, and every error that it returns
// is a *fault.Error.
//
// Only the meter imports it, since openai-go is slow to compile and to link.
package provider

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
)

// Provider is a server that runs models.
type Provider struct {
	Name    string
	BaseURL string
	// Key is the value of the variable KeyEnv. Both are empty for a server that needs no key.
	Key    string
	KeyEnv string
	// Responses selects the Responses API over Chat Completions.
	Responses bool
	// TokenCap names the field that caps output on Chat Completions. The default is max_tokens.
	TokenCap string
}

// origin names a model at this provider, as the writer of a message.
func (p Provider) origin(model string) string {
	return fmt.Sprintln(p.BaseURL, p.Name, model, p.Responses)
}

// schema returns Parameters as a field to add by hand: the library's own field is a map, which has no order.
func schema(t llm.Tool) map[string]any {
	if len(t.Parameters) == 0 {
		t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return map[string]any{"parameters": t.Parameters}
}

func effort(r llm.Request) string {
	if r.Thinking == "off" {
		return "none"
	}
	return r.Thinking
}

const filtered = "the provider's content filter stopped the answer"

// finalText drops the reasoning that some servers leave at the start of a message.
func finalText(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}
