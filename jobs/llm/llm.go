// Package llm has the plain types of a conversation with a model, and estimates
// their tokens. Package openai makes the calls.
package llm

import (
	"encoding/base64"
	"encoding/json"
)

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
	// Files are the images and PDFs that come with a User message.
	Files []File
	// Calls are the tools that an Assistant message asks for.
	Calls []Call
	// CallID names the call that a ToolResult answers.
	CallID string

	// Raw is the message in its provider's own form. It is sent only to the model that Origin names.
	Raw    []json.RawMessage
	Origin string
}

// File is an image or a PDF for a model to read, or audio to transcribe.
type File struct {
	Name string
	// MediaType is, in a Message, one for which CanSend holds.
	MediaType string
	Data      []byte
}

const pdf = "application/pdf"

// CanSend reports whether the APIs take a file of this media type.
func CanSend(mediaType string) bool {
	switch mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp", pdf:
		return true
	}
	return false
}

// IsPDF reports whether the file is a PDF, and so no image.
func (f File) IsPDF() bool { return f.MediaType == pdf }

// DataURL returns the file as a data: URL.
func (f File) DataURL() string {
	return "data:" + f.MediaType + ";base64," + base64.StdEncoding.EncodeToString(f.Data)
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

// Request is one call to a model.
type Request struct {
	Model string
	// Thinking is off, minimal, low, medium, high or xhigh. Empty leaves it to the provider.
	Thinking string
	Messages []Message
	Tools    []Tool
	// NoCalls has the model answer in words. Keep Tools as they were: some providers
	// refuse a conversation that has calls and declares no tools, and the cache still hits.
	NoCalls bool
	// MaxOutputTokens counts reasoning too. Zero leaves it to the provider.
	MaxOutputTokens int
	// Extra is a JSON object of more fields for the request, or empty.
	Extra string
}

// Usage counts tokens as the provider reports them.
type Usage struct {
	// Cached is the part of Input that was read from the cache. Output counts reasoning too.
	Input, Cached, Output int
	// CacheWritten is the part of Input that was written to the cache.
	CacheWritten int
	// Searches counts the hosted web searches, each of which has a fee.
	Searches int
	// USD is the whole cost as the provider reports it, or nil.
	USD *float64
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
