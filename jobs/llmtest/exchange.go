package llmtest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

type object = map[string]any

// request gathers a Call from either API, with the first thing wrong with it.
type request struct {
	Call
	schemaBytes int
	unanswered  []string
	files       []sentFile
	// callWithoutReasoning says that a message has tool calls, and an empty reasoning_content or none.
	callWithoutReasoning bool
	err                  error
}

type function struct {
	Name, Description, Arguments string
	Parameters                   json.RawMessage
}

var toolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

// readRequest decodes a request's body into body.
func readRequest(from io.Reader, body any) *request {
	data, err := io.ReadAll(from)
	q := &request{Call: Call{Body: string(data)}, err: err}
	if err == nil {
		q.err = json.Unmarshal(data, body)
	}
	return q
}

func (q *request) require(ok bool, format string, args ...any) {
	if !ok && q.err == nil {
		q.err = fmt.Errorf(format, args...)
	}
}

func (q *request) addTool(f function) {
	var schema struct{ Type string }
	q.require(toolName.MatchString(f.Name), "tool name %q does not match %s", f.Name, toolName)
	q.require(!slices.Contains(q.Tools, f.Name), "tool %q is declared twice", f.Name)
	q.require(f.Parameters == nil || json.Unmarshal(f.Parameters, &schema) == nil && schema.Type == "object",
		"the parameters of %q must be a schema of type object", f.Name)
	q.Tools = append(q.Tools, f.Name)
	q.schemaBytes += len(f.Name) + len(f.Description) + len(f.Parameters)
}

func (q *request) addMessage(role string, c content) {
	q.require(slices.Contains([]string{"system", "developer", "user", "assistant"}, role), "unknown role %q", role)
	q.require(role == "assistant" || len(q.unanswered) == 0, "tool calls %q have no result", q.unanswered)
	q.Messages = append(q.Messages, Message{role, c.text})
	q.files = append(q.files, c.files...)
	for _, file := range c.files {
		q.Files = append(q.Files, file.address)
	}
}

func (q *request) addCall(id string, f function) {
	q.require(id != "", "a tool call has no id")
	q.unanswered = append(q.unanswered, id)
	q.Messages = append(q.Messages, Message{"assistant", f.Name + "(" + f.Arguments + ")"})
}

func (q *request) addResult(id, text string) {
	q.require(slices.Contains(q.unanswered, id), "tool result %q answers no call", id)
	q.unanswered = slices.DeleteFunc(q.unanswered, func(open string) bool { return open == id })
	q.Messages = append(q.Messages, Message{"tool", text})
}

// answer is a Reply made ready for either API.
type answer struct {
	Reply
	id, arguments string
	input, output int
}

// answer records a request and runs the script. If it reports false, it has written an error.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, q *request) (answer, bool) {
	q.require(q.Model != "", "no model is named")
	q.require(len(q.Messages) > 0, "there are no messages")
	q.require(len(q.Tools) <= 128, "there are more than 128 tools")
	q.require(len(q.unanswered) == 0, "tool calls %q have no result", q.unanswered)
	q.require(slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh"}, q.Thinking), "unknown effort %q", q.Thinking)
	q.require(!q.NoCalls || len(q.Tools) > 0, "tool_choice is only allowed with tools")
	s.holdToVendor(q)
	if q.err != nil {
		writeError(w, Reply{Status: http.StatusBadRequest, Text: q.err.Error()})
		return answer{}, false
	}
	q.Authorization, q.Path, q.At, q.Gone = r.Header.Get("Authorization"), r.URL.Path, time.Now(), r.Context().Done()
	size := q.schemaBytes
	for _, m := range q.Messages {
		size += len(m.Text)
	}
	q.Tokens = tokens(size) + 4*len(q.Messages)

	script, serial := s.record(q.Call)
	a := answer{Reply: script(q.Call), id: strconv.Itoa(serial), input: q.Tokens}
	switch {
	case a.Drop:
		panic(http.ErrAbortHandler)
	case a.Status != 0:
		writeError(w, a.Reply)
		return answer{}, false
	}
	a.input = cmp.Or(a.Input, a.input)
	a.fit(q.MaxOutputTokens)
	return a, true
}

func (s *Server) record(call Call) (script func(Call) Reply, serial int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, call)
	s.serial++
	return s.script, s.serial
}

// fit counts the output, and cuts the text to limit.
func (a *answer) fit(limit int) {
	if a.Tool != "" {
		a.arguments = encodeArguments(a.Arguments)
	}
	a.Cached = min(a.Cached, a.input)
	a.output = tokens(len(a.Text) + len(a.Refusal) + len(a.Tool) + len(a.arguments))
	if limit > 0 && a.output > limit {
		a.Text = strings.ToValidUTF8(a.Text[:min(len(a.Text), limit*9/2)], "")
		a.output, a.CutOff = limit, true
	}
}

// usage reports the answer's tokens under an API's names for input and output.
func (a *answer) usage(input, output string) object {
	usage := object{
		input:              a.input,
		output:             a.output,
		"total_tokens":     a.input + a.output + a.Thought,
		input + "_details": object{"cached_tokens": a.Cached, "cache_write_tokens": a.CacheWritten},
	}
	if a.USD != 0 {
		usage["cost"] = a.USD
	}
	return usage
}

func encodeArguments(arguments any) string {
	switch given := arguments.(type) {
	case nil:
		return "{}"
	case string:
		return given
	case json.RawMessage:
		return string(given)
	}
	data, err := json.Marshal(arguments)
	if err != nil {
		panic(fmt.Sprintf("llmtest: the arguments of a Reply are not JSON: %v", err))
	}
	return string(data)
}

func tokens(bytes int) int { return (2*bytes + 8) / 9 }

// content is what a message holds, sent as a string or as a list of parts.
type content struct {
	text  string
	files []sentFile
}

// sentFile is a file's data URL, and the type of the part that holds it.
type sentFile struct{ part, address string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	type file struct {
		Data string `json:"file_data"`
	}
	var parts []struct {
		file
		Type, Text string
		File       file
		Image      json.RawMessage `json:"image_url"`
		Document   string          `json:"document_url"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		var image struct{ URL string }
		switch part.Type {
		case "image_url":
			err = errors.Join(err, json.Unmarshal(part.Image, &image))
		case "input_image":
			err = errors.Join(err, json.Unmarshal(part.Image, &image.URL))
		}
		if address := cmp.Or(image.URL, part.Data, part.File.Data, part.Document); address != "" {
			c.files = append(c.files, sentFile{part.Type, address})
		}
	}
	return err
}

func writeError(w http.ResponseWriter, r Reply) {
	if r.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(r.RetryAfter.Seconds())))
	}
	if r.Under200 {
		writeJSON(w, http.StatusOK, object{"error": object{"message": cmp.Or(r.Text, http.StatusText(r.Status)), "code": r.Status}})
		return
	}
	writeJSON(w, r.Status, object{"error": object{"message": cmp.Or(r.Text, http.StatusText(r.Status)), "code": r.Code}})
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may have hung up.
}
