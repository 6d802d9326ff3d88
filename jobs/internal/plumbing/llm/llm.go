// Package llm calls OpenAI-compatible providers, over Responses or Chat
// Completions. It neither streams nor retries, and every error that it returns
// is a *fault.Error.
package llm

import (
	"encoding/json"
	"strings"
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

// Role says whose a message is.
type Role string

// The roles.
const (
	System     Role = "system"
	User       Role = "user"
	Assistant  Role = "assistant"
	ToolResult Role = "tool"
)

// Message is one entry of a conversation. Pass a Reply's Message back as it
// came: it holds the model's hidden reasoning, which the next step needs.
type Message struct {
	Role Role
	Text string
	// Calls are the tools that an Assistant message asks for.
	Calls []Call
	// CallID names the call that a ToolResult answers.
	CallID string

	// raw is the message in the provider's own form. Only its origin can read it.
	raw    []json.RawMessage
	origin origin
}

type origin struct {
	baseURL, provider, model string
	responses                bool
}

func (p Provider) origin(model string) origin {
	return origin{p.BaseURL, p.Name, model, p.Responses}
}

// Call is a model's request to use a tool.
type Call struct {
	ID   string
	Name string
	// Arguments are as the model wrote them, and may not be valid JSON.
	Arguments json.RawMessage
}

// Tool is a function offered to the model.
type Tool struct {
	Name        string
	Description string
	// Parameters is a JSON Schema. Its properties keep their order on the wire,
	// since a server may hold the model to it. Empty means no parameters.
	Parameters json.RawMessage
}

// schema returns Parameters as a field to add by hand: the library's own field is a map, which has no order.
func (t Tool) schema() map[string]any {
	if len(t.Parameters) == 0 {
		t.Parameters = json.RawMessage(`{"type":"object","properties":{}}`)
	}
	return map[string]any{"parameters": t.Parameters}
}

// Request is one call to a model.
type Request struct {
	Model string
	// Thinking is off, minimal, low, medium, high or xhigh. Empty leaves it to the provider.
	Thinking string
	Messages []Message
	Tools    []Tool
	// MaxOutputTokens counts reasoning too. Zero leaves it to the provider.
	MaxOutputTokens int
}

func (r Request) effort() string {
	if r.Thinking == "off" {
		return "none"
	}
	return r.Thinking
}

// Usage counts tokens as the provider reports them. Cached is a part of Input.
type Usage struct {
	Input, Cached, Output int
}

// Reply is a model's answer.
type Reply struct {
	// Message's Text is the final message alone, without reasoning or commentary.
	Message Message
	// Usage is zero if the provider reports none.
	Usage Usage
	// Refusal says why the model, or the provider's filter, would not answer.
	Refusal string
	// CutOff says that the answer reached the cap on output.
	CutOff bool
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
