package llmtest

import (
	"cmp"
	"io"
	"net/http"
)

func (s *Server) serveChat(w http.ResponseWriter, r *http.Request) {
	a, ok := s.answer(w, r, readChat(r.Body))
	if !ok {
		return
	}
	message, finish := object{"role": "assistant", "content": a.Text}, "stop"
	if a.Refusal != "" {
		message["refusal"] = a.Refusal
	}
	if a.Tool != "" {
		finish = "tool_calls"
		message["tool_calls"] = []object{{"id": "call_" + a.id, "type": "function", "function": object{"name": a.Tool, "arguments": a.arguments}}}
	}
	if a.CutOff {
		finish = "length"
	}
	if a.BreakOff {
		finish = "error"
	}
	body := object{"id": "chatcmpl-" + a.id, "object": "chat.completion", "choices": []object{{"index": 0, "message": message, "finish_reason": finish}}}
	if !a.NoUsage {
		body["usage"] = a.usage("prompt_tokens", "completion_tokens")
	}
	writeJSON(w, http.StatusOK, body)
}

func readChat(from io.Reader) *request {
	var body struct {
		Model               string
		Effort              string `json:"reasoning_effort"`
		MaxTokens           int    `json:"max_tokens"`
		MaxCompletionTokens int    `json:"max_completion_tokens"`
		ToolChoice          string `json:"tool_choice"`
		Tools               []struct{ Function function }
		Messages            []struct {
			Role      string
			Content   content
			Reasoning string `json:"reasoning_content"`
			CallID    string `json:"tool_call_id"`
			Calls     []struct {
				ID       string
				Function function
			} `json:"tool_calls"`
		}
	}
	q := readRequest(from, &body)
	q.Model, q.Thinking, q.MaxOutputTokens = body.Model, body.Effort, cmp.Or(body.MaxCompletionTokens, body.MaxTokens)
	q.NoCalls = body.ToolChoice == "none"
	for _, tool := range body.Tools {
		q.addTool(tool.Function)
	}
	for _, m := range body.Messages {
		switch {
		case m.Role == "tool":
			q.addResult(m.CallID, m.Content.text)
		case m.Content.text != "" || len(m.Calls) == 0:
			q.addMessage(m.Role, m.Content)
		}
		for _, call := range m.Calls {
			q.addCall(call.ID, call.Function)
			q.callWithoutReasoning = q.callWithoutReasoning || m.Reasoning == ""
		}
	}
	return q
}
