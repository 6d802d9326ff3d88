package llmtest

import (
	"slices"
	"strings"
)

// Vendor is a provider that refuses some requests which OpenAI takes.
type Vendor string

// The vendors that a Server can imitate, by their built-in names.
const (
	Anthropic Vendor = "anthropic"
	Gemini    Vendor = "gemini"
	Groq      Vendor = "groq"
	Mistral   Vendor = "mistral"
	Moonshot  Vendor = "moonshot"
	Ollama    Vendor = "ollama"
)

// Imitate has the Server refuse what vendor does.
func (s *Server) Imitate(vendor Vendor) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vendor = vendor
}

// holdToVendor applies the rules of the vendor that is imitated, or else OpenAI's.
func (s *Server) holdToVendor(q *request) {
	s.mu.Lock()
	vendor := s.vendor
	s.mu.Unlock()

	pdfPart := []string{"file", "input_file"}
	switch vendor {
	case Anthropic:
		pdfPart = nil
		hasResults := slices.ContainsFunc(q.Messages, func(m Message) bool { return m.Role == "tool" })
		q.require(!hasResults || len(q.Tools) > 0, "a conversation with tool calls must declare tools")
	case Gemini:
		pdfPart = []string{"image_url"}
	case Groq, Ollama:
		pdfPart = nil
	case Mistral:
		pdfPart = []string{"document_url"}
		for i := 1; i < len(q.Messages); i++ {
			q.require(q.Messages[i-1].Role != "tool" || q.Messages[i].Role != "user", "a user message follows a tool's")
		}
	case Moonshot:
		q.require(!q.callWithoutReasoning, "reasoning_content is missing in an assistant message with tool calls")
	}
	for _, file := range q.files {
		isPDF := strings.HasPrefix(file.address, "data:application/pdf")
		q.require(!isPDF || slices.Contains(pdfPart, file.part), "a PDF is not taken as %s", file.part)
		q.require(vendor != Ollama || !strings.HasPrefix(file.address, "data:image/gif"), "invalid image input")
	}
}
