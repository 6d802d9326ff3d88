// Package llmtest is a fake OpenAI-compatible provider on loopback, for tests
// and benchmarks. It serves Chat Completions, Responses, models, embeddings and
// transcriptions, and refuses malformed requests as the real API does.
package llmtest

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Server is a running fake provider. It is safe for concurrent use.
type Server struct {
	// URL is the provider's base URL, ending in /v1.
	URL string

	http *httptest.Server

	mu        sync.Mutex
	script    func(Call) Reply
	embedding func(string) []float32
	hear      func(Audio) Reply
	vendor    Vendor
	calls     []Call
	serial    int
}

// New starts a Server that answers NO_REPLY until it is given a Script.
func New() *Server {
	s := &Server{script: func(Call) Reply { return Say("NO_REPLY") }, embedding: letterCounts}
	s.hear = func(audio Audio) Reply { return Say(string(audio.Data)) }
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serveChat)
	mux.HandleFunc("POST /v1/responses", s.serveResponses)
	mux.HandleFunc("POST /v1/embeddings", s.serveEmbeddings)
	mux.HandleFunc("POST /v1/audio/transcriptions", s.serveTranscription)
	mux.HandleFunc("GET /v1/models", serveModels)
	s.http = httptest.NewServer(mux)
	s.URL = s.http.URL + "/v1"
	return s
}

// Close stops the Server. It waits for scripts that are still running.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// Script sets what the model answers. Calls run it concurrently, and it may block.
func (s *Server) Script(script func(Call) Reply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.script = script
}

// Embedding sets each text's vector; nil makes the request fail with 503.
// By default a vector counts the text's characters.
func (s *Server) Embedding(embedding func(text string) []float32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.embedding = embedding
}

// Calls returns the well-formed calls to a model, oldest first, those still
// unanswered included. Requests for embeddings and transcripts are not among them.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Forget empties Calls.
func (s *Server) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = nil
}

// Call is a request to a model, alike for both APIs.
type Call struct {
	Model string
	// Thinking is the effort on the wire, where off is "none".
	Thinking      string
	Authorization string
	Path          string
	Messages      []Message
	// Tools are the names of the tools offered.
	Tools []string
	// NoCalls says that the model may call none of them.
	NoCalls bool
	// Files are the data URLs of the images and PDFs sent.
	Files []string
	// Body is the request as it came.
	Body            string
	MaxOutputTokens int
	// Tokens is the input usage reported: a token for 4.5 bytes, schemas included, and 4 a message.
	Tokens int
	At     time.Time
	// Gone is closed when the caller hangs up, for a script that keeps it waiting.
	Gone <-chan struct{}
}

// Message is an entry of a prompt. A call to a tool reads as name(arguments).
type Message struct {
	// Role is system, user, assistant or tool.
	Role string
	Text string
}

// Prompt returns the text of all messages, joined by newlines.
func (c Call) Prompt() string {
	texts := make([]string, len(c.Messages))
	for i, m := range c.Messages {
		texts[i] = m.Text
	}
	return strings.Join(texts, "\n")
}

// Last returns the text of the last message.
func (c Call) Last() string { return c.Messages[len(c.Messages)-1].Text }

// AfterTool reports whether the last message is a tool's result.
func (c Call) AfterTool() bool { return c.Messages[len(c.Messages)-1].Role == "tool" }

// Reply is what a script has the provider answer.
type Reply struct {
	// Text is cut off where it passes the call's MaxOutputTokens.
	Text string
	// Tool names a tool to call. Its Arguments go as JSON; a string or a
	// json.RawMessage goes as it is, so that it can be invalid.
	Tool      string
	Arguments any
	Refusal   string
	// CutOff reports that the cap was reached, however short Text is.
	CutOff bool

	// Cached is how many input tokens are reported as cached.
	Cached int
	// Input, if set, is reported in place of the call's Tokens, as by a server that cuts the prompt.
	Input int
	// Thought is how many tokens of reasoning are reported in the total alone, as Gemini does.
	Thought int
	// CacheWritten is how many input tokens are reported as written to the cache.
	CacheWritten int
	// USD, if set, is reported as the call's cost.
	USD float64
	// NoUsage leaves usage out of the answer.
	NoUsage bool

	// Status, if set, fails the call, with Text as the error's message and Code as its code.
	Status     int
	Code       string
	RetryAfter time.Duration
	// Under200 sends that error with the status 200, and Status as its code, as gateways do.
	Under200 bool
	// BreakOff ends the answer with an error after Text.
	BreakOff bool
	// Drop breaks the connection instead of answering.
	Drop bool
}

// Say answers with text.
func Say(text string) Reply { return Reply{Text: text} }

// Use answers with a call to a tool.
func Use(tool string, arguments any) Reply { return Reply{Tool: tool, Arguments: arguments} }

// Fail answers with an HTTP error.
func Fail(status int) Reply { return Reply{Status: status} }
