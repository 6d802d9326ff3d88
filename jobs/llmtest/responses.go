package llmtest

import (
	"io"
	"net/http"
)

func (s *Server) serveResponses(w http.ResponseWriter, r *http.Request) {
	a, ok := s.answer(w, r, readResponses(r.Body))
	if !ok {
		return
	}
	output := []object{{"type": "reasoning", "id": "rs_" + a.id, "summary": []object{}, "encrypted_content": "sealed"}}
	if a.Text != "" || a.Refusal != "" {
		part := object{"type": "output_text", "text": a.Text}
		if a.Refusal != "" {
			part = object{"type": "refusal", "refusal": a.Refusal}
		}
		output = append(output, object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []object{part}})
	}
	if a.Tool != "" {
		output = append(output, object{"type": "function_call", "id": "fc_" + a.id, "call_id": "call_" + a.id, "name": a.Tool, "arguments": a.arguments})
	}
	body := object{"id": "resp_" + a.id, "object": "response", "status": "completed", "error": nil, "output": output}
	if a.CutOff {
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	if a.BreakOff {
		body["status"], body["error"] = "failed", object{"code": "server_error", "message": "The model stopped."}
	}
	if !a.NoUsage {
		body["usage"] = a.usage("input_tokens", "output_tokens")
	}
	writeJSON(w, http.StatusOK, body)
}

func readResponses(from io.Reader) *request {
	var body struct {
		Model           string
		Reasoning       struct{ Effort string }
		MaxOutputTokens int    `json:"max_output_tokens"`
		ToolChoice      string `json:"tool_choice"`
		Tools           []struct {
			function
			Type string
		}
		Input []struct {
			function
			Type, Role      string
			Content, Output content
			CallID          string `json:"call_id"`
			Encrypted       string `json:"encrypted_content"`
		}
	}
	q := readRequest(from, &body)
	q.Model, q.Thinking, q.MaxOutputTokens = body.Model, body.Reasoning.Effort, body.MaxOutputTokens
	q.require(q.MaxOutputTokens == 0 || q.MaxOutputTokens >= 16, "max_output_tokens must be at least 16")
	q.NoCalls = body.ToolChoice == "none"
	for _, tool := range body.Tools {
		if tool.Type == "web_search" { // It is hosted, and so has no name.
			tool.Name = tool.Type
		}
		q.addTool(tool.function)
	}
	for _, item := range body.Input {
		switch item.Type {
		case "reasoning":
			q.require(item.Encrypted != "", "a reasoning item was not stored, and has no encrypted_content")
		case "function_call":
			q.addCall(item.CallID, item.function)
		case "function_call_output":
			q.addResult(item.CallID, item.Output.text)
		default:
			q.addMessage(item.Role, item.Content)
		}
	}
	return q
}
