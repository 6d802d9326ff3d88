package provider

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
)

func (c *Client) chat(ctx context.Context, p Provider, r llm.Request) (llm.Reply, error) {
	var answer struct {
		Choices []struct {
			Message      json.RawMessage
			FinishReason string `json:"finish_reason"`
		}
		Usage chatUsage
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := openai.NewChatCompletionService()
		_, err := service.New(ctx, chatParams(p, r), options...)
		return err
	})
	if err != nil {
		return llm.Reply{}, err
	}
	if len(answer.Choices) == 0 {
		return llm.Reply{}, p.unusable("no choices")
	}
	choice := answer.Choices[0]
	var message chatMessage
	if json.Unmarshal(choice.Message, &message) != nil {
		return llm.Reply{}, p.unusable("a malformed message")
	}
	reply := llm.Reply{
		Message: llm.Message{Text: string(message.Content), Raw: []json.RawMessage{choice.Message}},
		Usage:   answer.Usage.usage(),
		Refusal: message.Refusal,
		CutOff:  choice.FinishReason == "length",
	}
	if choice.FinishReason == "content_filter" {
		reply.Refusal = cmp.Or(reply.Refusal, filtered)
	}
	for _, call := range message.ToolCalls {
		reply.Message.Calls = append(reply.Message.Calls, llm.Call{call.ID, call.Function.Name, json.RawMessage(call.Function.Arguments)})
	}
	return reply, nil
}

func chatParams(p Provider, r llm.Request) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: r.Model, ReasoningEffort: openai.ReasoningEffort(effort(r))}
	if r.MaxOutputTokens > 0 {
		params.SetExtraFields(map[string]any{cmp.Or(p.TokenCap, "max_tokens"): r.MaxOutputTokens})
	}
	for _, m := range r.Messages {
		params.Messages = append(params.Messages, chatParam(m, p.origin(r.Model)))
	}
	for _, tool := range r.Tools {
		function := openai.FunctionDefinitionParam{Name: tool.Name, Description: openai.String(tool.Description)}
		function.SetExtraFields(schema(tool))
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	return params
}

func chatParam(m llm.Message, to string) openai.ChatCompletionMessageParamUnion {
	switch {
	case m.Origin == to:
		return param.Override[openai.ChatCompletionMessageParamUnion](m.Raw[0])
	case m.Role == llm.System:
		return openai.SystemMessage(m.Text)
	case m.Role == llm.ToolResult:
		return openai.ToolMessage(m.Text, m.CallID)
	case m.Role != llm.Assistant:
		return openai.UserMessage(m.Text)
	}
	var message openai.ChatCompletionAssistantMessageParam
	if m.Text != "" || len(m.Calls) == 0 {
		message.Content.OfString = openai.String(m.Text)
	}
	for _, call := range m.Calls {
		message.ToolCalls = append(message.ToolCalls, openai.ChatCompletionMessageToolCallUnionParam{
			OfFunction: &openai.ChatCompletionMessageFunctionToolCallParam{
				ID:       call.ID,
				Function: openai.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Name, Arguments: string(call.Arguments)},
			},
		})
	}
	return openai.ChatCompletionMessageParamUnion{OfAssistant: &message}
}

type chatMessage struct {
	Content   chatContent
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

type chatUsage struct {
	Input   int `json:"prompt_tokens"`
	Output  int `json:"completion_tokens"`
	Details struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func (u chatUsage) usage() llm.Usage { return llm.Usage{u.Input, u.Details.Cached, u.Output} }
