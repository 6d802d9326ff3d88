package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
)

// chat makes a call over Chat Completions.
func (c *Client) chat(ctx context.Context, p Provider, r llm.Request, cache bool) (llm.Reply, error) {
	var answer struct {
		Choices []struct {
			Message, Error json.RawMessage
			FinishReason   string `json:"finish_reason"`
		}
		Usage usage
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewChatCompletionService()
		_, err := service.New(ctx, chatParams(p, r, cache), options...)
		return err
	})
	reply := llm.Reply{Usage: answer.Usage.counted()}
	if err != nil {
		return reply, err
	}
	if len(answer.Choices) == 0 {
		return reply, p.unusable(message.New("provider.noChoices", "provider", p.Name))
	}
	choice := answer.Choices[0]
	if said := readError(choice.Error); said != (complaint{}) {
		return reply, p.refused(http.StatusOK, nil, said)
	}
	contextFull := false
	switch reason := strings.ToLower(choice.FinishReason); {
	case reason == "length":
		reply.CutOff = true
	case reason == "model_length", reason == "model_context_window_exceeded":
		reply.CutOff = true
		contextFull = true
	case strings.HasPrefix(reason, filtered), reason == "sensitive", reason == "refusal":
		reply.Refusal = filtered
	case strings.Contains(reason, "malformed_function_call"):
		return reply, p.refused(http.StatusOK, nil, complaint{words: choice.FinishReason, code: "tool_use_failed"})
	case strings.HasSuffix(reason, "error"), reason == "insufficient_system_resource", reason == "abort":
		return reply, p.brokeOff(choice.FinishReason)
	}
	var said chatMessage
	if json.Unmarshal(choice.Message, &said) != nil && reply.Refusal == "" {
		return reply, p.unusable(message.New("provider.malformedMessage", "provider", p.Name))
	}
	if contextFull && said.Content == "" && len(said.ToolCalls) == 0 {
		return reply, p.refused(http.StatusOK, nil, complaint{words: choice.FinishReason, code: "context_length_exceeded"})
	}
	reply.Message = llm.Message{Text: string(said.Content), Raw: []json.RawMessage{choice.Message}}
	reply.Refusal = cmp.Or(said.Refusal, reply.Refusal)
	for _, call := range said.ToolCalls {
		reply.Message.Calls = append(reply.Message.Calls, llm.Call{ID: call.ID, Name: call.Function.Name, Arguments: json.RawMessage(call.Function.Arguments)})
	}
	return reply, nil
}

func chatParams(p Provider, r llm.Request, cache bool) openai.ChatCompletionNewParams {
	vendor := p.vendor(r.Model)
	params := openai.ChatCompletionNewParams{Model: r.Model}
	more := fields{}
	if r.Thinking == "off" && (vendor == deepSeek || vendor == moonshot || vendor == glm) {
		more["thinking"] = fields{"type": "disabled"}
	} else {
		params.ReasoningEffort = openai.ReasoningEffort(effort(r))
	}
	if r.MaxOutputTokens > 0 {
		more[cmp.Or(p.TokenCap, "max_tokens")] = r.MaxOutputTokens
	}
	params.SetExtraFields(withExtra(more, r))

	var mark fields
	switch {
	case cache && vendor == openAI && gptSince(r.Model, 5, 6):
		mark = fields{"prompt_cache_breakpoint": fields{"mode": "explicit"}}
	case cache && vendor == openRouter && strings.HasPrefix(r.Model, "anthropic/"):
		mark = fields{"cache_control": fields{"type": "ephemeral"}}
	}
	marked := breakpoints(r.Messages)
	for i, m := range r.Messages {
		if vendor == mistral && m.Role == llm.User && i > 0 && r.Messages[i-1].Role == llm.ToolResult {
			params.Messages = append(params.Messages, openai.AssistantMessage("…")) // Mistral refuses the one straight after the other.
		}
		switch {
		case m.Role == llm.Assistant:
			params.Messages = append(params.Messages, chatAssistant(m, vendor))
		case m.Role == llm.ToolResult:
			params.Messages = append(params.Messages, openai.ToolMessage(m.Text, m.CallID))
		case slices.Contains(marked, i):
			params.Messages = append(params.Messages, chatInput(m, vendor, mark))
		default:
			params.Messages = append(params.Messages, chatInput(m, vendor, nil))
		}
	}
	for _, tool := range r.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(schema(tool))
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	if r.NoCalls && len(r.Tools) > 0 {
		params.ToolChoice.OfAuto = openai.String("none")
	}
	return params
}

// chatInput returns a message of the system or the person. mark, if not nil, makes its text a cache breakpoint.
func chatInput(m llm.Message, vendor vendor, mark fields) openai.ChatCompletionMessageParamUnion {
	text := openai.ChatCompletionContentPartTextParam{Text: m.Text}
	if mark != nil {
		text.SetExtraFields(mark)
	}
	plain := mark == nil && len(m.Files) == 0 // Not every server takes a list of parts.
	switch {
	case m.Role == llm.System && plain:
		return openai.SystemMessage(m.Text)
	case m.Role == llm.System:
		return openai.SystemMessage([]openai.ChatCompletionContentPartTextParam{text})
	case plain:
		return openai.UserMessage(m.Text)
	}
	parts := []openai.ChatCompletionContentPartUnionParam{{OfText: &text}}
	for _, f := range m.Files {
		parts = append(parts, filePart(f, vendor))
	}
	return openai.UserMessage(parts)
}

// filePart returns a file in the part that the vendor takes it in. Gemini and Mistral refuse OpenAI's part for a PDF.
func filePart(f llm.File, vendor vendor) openai.ChatCompletionContentPartUnionParam {
	switch {
	case !f.IsPDF(), vendor == gemini:
		return openai.ImageContentPart(openai.ChatCompletionContentPartImageImageURLParam{URL: f.DataURL()})
	case vendor == mistral:
		return param.Override[openai.ChatCompletionContentPartUnionParam](fields{"type": "document_url", "document_url": f.DataURL()})
	}
	return openai.FileContentPart(openai.ChatCompletionContentPartFileFileParam{Filename: openai.String(f.Name), FileData: openai.String(f.DataURL())})
}

// chatAssistant returns the model's own message as it came. Another's gets
// a stand-in for the reasoning that some vendors demand to have back.
func chatAssistant(m llm.Message, vendor vendor) openai.ChatCompletionMessageParamUnion {
	if len(m.Raw) > 0 {
		var own chatMessage
		_ = json.Unmarshal(m.Raw[0], &own) // It was read when it came.
		lacksReasoning := vendor == deepSeek && own.Reasoning == nil ||
			vendor == moonshot && (own.Reasoning == nil || string(*own.Reasoning) == `""`)
		if !lacksReasoning {
			return param.Override[openai.ChatCompletionMessageParamUnion](m.Raw[0])
		}
	}
	var said openai.ChatCompletionAssistantMessageParam
	if m.Text != "" || len(m.Calls) == 0 {
		said.Content.OfString = openai.String(m.Text)
	}
	switch vendor {
	case deepSeek:
		said.SetExtraFields(fields{"reasoning_content": ""})
	case moonshot: // It takes an empty one for none.
		said.SetExtraFields(fields{"reasoning_content": " "})
	}
	for _, call := range m.Calls {
		function := openai.ChatCompletionMessageFunctionToolCallParam{
			ID:       call.ID,
			Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Arguments)},
		}
		if vendor == gemini {
			function.SetExtraFields(fields{"extra_content": fields{"google": fields{"thought_signature": "skip_thought_signature_validator"}}})
		}
		said.ToolCalls = append(said.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{OfFunction: &function})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &said}
}

type chatMessage struct {
	Content   chatContent
	Reasoning *json.RawMessage `json:"reasoning_content"`
	Refusal   string
	ToolCalls []struct {
		ID       string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

// chatContent is a message's text. Some servers send a list of parts, with reasoning among them.
type chatContent string

func (c *chatContent) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var parts []part
	err := json.Unmarshal(data, &parts)
	*c = chatContent(textOf(parts, "text"))
	return err
}
