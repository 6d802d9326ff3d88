package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/vigil/vigil/jobs/internal/plumbing/llm"
)

// leastCap is the smallest max_output_tokens that the API accepts.
const leastCap = 16

func (c *Client) respond(ctx context.Context, p Provider, r llm.Request) (llm.Reply, error) {
	var answer struct {
		Output     []json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      struct {
			Input   int `json:"input_tokens"`
			Output  int `json:"output_tokens"`
			Details struct {
				Cached int `json:"cached_tokens"`
			} `json:"input_tokens_details"`
		}
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := responses.NewResponseService()
		_, err := service.New(ctx, responseParams(p, r), options...)
		return err
	})
	if err != nil {
		return llm.Reply{}, err
	}
	if answer.Output == nil {
		return llm.Reply{}, p.unusable("no output")
	}
	reply := llm.Reply{
		Message: llm.Message{Raw: answer.Output},
		Usage:   llm.Usage{answer.Usage.Input, answer.Usage.Details.Cached, answer.Usage.Output},
		CutOff:  answer.Incomplete.Reason == "max_output_tokens",
	}
	for _, item := range answer.Output {
		if take(&reply, item) != nil {
			return llm.Reply{}, p.unusable("a malformed output item")
		}
	}
	if answer.Incomplete.Reason == "content_filter" {
		reply.Refusal = cmp.Or(reply.Refusal, filtered)
	}
	return reply, nil
}

// take adds an output item to the reply. A later message replaces an earlier one.
func take(r *llm.Reply, raw json.RawMessage) error {
	var item struct {
		Type, Phase     string
		Content         []part
		CallID          string `json:"call_id"`
		Name, Arguments string
	}
	if err := json.Unmarshal(raw, &item); err != nil {
		return err
	}
	switch {
	case item.Type == "function_call":
		r.Message.Calls = append(r.Message.Calls, llm.Call{item.CallID, item.Name, json.RawMessage(item.Arguments)})
	case item.Type == "message" && item.Phase != "commentary":
		r.Message.Text = cmp.Or(textOf(item.Content, "output_text"), r.Message.Text)
		r.Refusal += textOf(item.Content, "refusal")
	}
	return nil
}

type part struct{ Type, Text, Refusal string }

func textOf(parts []part, kind string) string {
	var text strings.Builder
	for _, part := range parts {
		if part.Type == kind {
			text.WriteString(cmp.Or(part.Text, part.Refusal))
		}
	}
	return text.String()
}

func responseParams(p Provider, r llm.Request) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:     r.Model,
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(effort(r))},
		Store:     param.NewOpt(false),
	}
	if r.MaxOutputTokens > 0 {
		params.MaxOutputTokens = param.NewOpt(int64(max(r.MaxOutputTokens, leastCap)))
	}
	if len(r.Tools) > 0 { // Only a turn with tools has a next step to give its reasoning to.
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	for _, m := range r.Messages {
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, inputItems(m, p.origin(r.Model))...)
	}
	for _, tool := range r.Tools {
		function := responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
		function.SetExtraFields(schema(tool))
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	return params
}

func inputItems(m llm.Message, to string) (items []responses.ResponseInputItemUnionParam) {
	if m.Origin == to {
		for _, item := range m.Raw {
			items = append(items, param.Override[responses.ResponseInputItemUnionParam](item))
		}
		return items
	}
	if m.Role == llm.ToolResult {
		result := responses.ResponseInputItemFunctionCallOutputParam{CallID: param.NewOpt(m.CallID)}
		result.Output.OfString = param.NewOpt(m.Text)
		return append(items, responses.ResponseInputItemUnionParam{OfFunctionCallOutput: &result})
	}
	if m.Text != "" || len(m.Calls) == 0 {
		message := responses.ResponseInputItemParamOfMessage(m.Text, responses.EasyInputMessageRole(m.Role))
		message.OfMessage.Type = responses.EasyInputMessageTypeMessage // Optional, but llama.cpp needs it.
		items = append(items, message)
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(call.Arguments), call.ID, call.Name))
	}
	return items
}
