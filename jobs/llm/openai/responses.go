package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
)

// leastCap is the smallest max_output_tokens that the API accepts.
const leastCap = 16

// outputItem is an entry of a response's output.
type outputItem struct {
	Type, Phase     string
	Content         []part
	CallID          string `json:"call_id"`
	Name, Arguments string
}

// respond makes a call over Responses, and returns the output's items beside the reply that they make.
func (c *Client) respond(ctx context.Context, p Provider, params responses.ResponseNewParams) (llm.Reply, []outputItem, error) {
	var answer struct {
		Status     string
		Output     []json.RawMessage
		Incomplete struct{ Reason string } `json:"incomplete_details"`
		Usage      usage
	}
	err := c.exchange(ctx, p, &answer, func(ctx context.Context, options []option.RequestOption) error {
		service := responses.NewResponseService()
		_, err := service.New(ctx, params, options...)
		return err
	})
	reply := llm.Reply{Message: llm.Message{Raw: answer.Output}, Usage: answer.Usage.counted()}
	switch {
	case err != nil:
		return reply, nil, err
	case answer.Incomplete.Reason == "max_output_tokens":
		reply.CutOff = true
	case answer.Incomplete.Reason == filtered:
		reply.Refusal = filtered
	case answer.Status != "" && answer.Status != "completed":
		return reply, nil, p.brokeOff(cmp.Or(answer.Incomplete.Reason, answer.Status))
	case answer.Output == nil:
		return reply, nil, p.unusable(message.New("provider.noOutput", "provider", p.Name))
	}
	items := make([]outputItem, len(answer.Output))
	for i, raw := range answer.Output {
		if json.Unmarshal(raw, &items[i]) != nil {
			return reply, nil, p.unusable(message.New("provider.malformedItem", "provider", p.Name))
		}
		items[i].addTo(&reply)
	}
	return reply, items, nil
}

// addTo adds the item to a reply. A later message replaces an earlier one.
func (item outputItem) addTo(r *llm.Reply) {
	switch {
	case item.Type == "function_call":
		r.Message.Calls = append(r.Message.Calls, llm.Call{ID: item.CallID, Name: item.Name, Arguments: json.RawMessage(item.Arguments)})
	case item.Type == "web_search_call":
		r.Usage.Searches++
	case item.Type == "message" && item.Phase != "commentary":
		r.Message.Text = cmp.Or(textOf(item.Content, "output_text"), r.Message.Text)
		r.Refusal = cmp.Or(textOf(item.Content, "refusal"), r.Refusal)
	}
}

func responseParams(r llm.Request, cache bool) responses.ResponseNewParams {
	params := responses.ResponseNewParams{
		Model:     r.Model,
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(effort(r))},
		Store:     param.NewOpt(false),
	}
	params.SetExtraFields(withExtra(fields{}, r))
	if r.MaxOutputTokens > 0 {
		params.MaxOutputTokens = param.NewOpt(int64(max(r.MaxOutputTokens, leastCap)))
	}
	if len(r.Tools) > 0 { // Only a turn with tools has a next step to give its reasoning to.
		params.Include = []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent}
	}
	var marked []int
	if cache && gptSince(r.Model, 5, 6) {
		marked = breakpoints(r.Messages)
		if len(r.Tools) == 0 { // No next step would read the whole prompt, and writing it costs extra.
			params.PromptCacheOptions.Mode = "explicit"
		}
	}
	for i, m := range r.Messages {
		items := inputItems(m, slices.Contains(marked, i), gptSince(r.Model, 5, 3))
		params.Input.OfInputItemList = append(params.Input.OfInputItemList, items...)
	}
	for _, tool := range r.Tools {
		function := responses.FunctionToolParam{Name: tool.Name, Description: param.NewOpt(tool.Description), Strict: param.NewOpt(false)}
		function.SetExtraFields(schema(tool))
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: &function})
	}
	if r.NoCalls && len(r.Tools) > 0 {
		params.ToolChoice.OfToolChoiceMode = param.NewOpt(responses.ToolChoiceOptionsNone)
	}
	return params
}

// inputItems returns a message as input. phases says that the model wants to know which of its messages were final.
func inputItems(m llm.Message, breakpoint, phases bool) (items []responses.ResponseInputItemUnionParam) {
	if m.Raw != nil {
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
		said := responses.EasyInputMessageParam{
			Role:    responses.EasyInputMessageRole(m.Role),
			Type:    responses.EasyInputMessageTypeMessage, // It is optional, but llama.cpp needs it.
			Content: inputContent(m, breakpoint),
		}
		switch {
		case !phases || m.Role != llm.Assistant:
		case len(m.Calls) > 0:
			said.Phase = "commentary"
		default:
			said.Phase = "final_answer"
		}
		items = append(items, responses.ResponseInputItemUnionParam{OfMessage: &said})
	}
	for _, call := range m.Calls {
		items = append(items, responses.ResponseInputItemParamOfFunctionCall(string(call.Arguments), call.ID, call.Name))
	}
	return items
}

func inputContent(m llm.Message, breakpoint bool) responses.EasyInputMessageContentUnionParam {
	if !breakpoint && len(m.Files) == 0 {
		return responses.EasyInputMessageContentUnionParam{OfString: param.NewOpt(m.Text)}
	}
	text := responses.ResponseInputTextParam{Text: m.Text}
	if breakpoint {
		text.PromptCacheBreakpoint = responses.NewResponseInputTextPromptCacheBreakpointParam()
	}
	parts := responses.ResponseInputMessageContentListParam{{OfInputText: &text}}
	for _, f := range m.Files {
		var part responses.ResponseInputContentUnionParam
		if f.IsPDF() {
			part.OfInputFile = &responses.ResponseInputFileParam{Filename: param.NewOpt(f.Name), FileData: param.NewOpt(f.DataURL())}
		} else {
			part.OfInputImage = &responses.ResponseInputImageParam{ImageURL: param.NewOpt(f.DataURL()), Detail: "auto"}
		}
		parts = append(parts, part)
	}
	return responses.EasyInputMessageContentUnionParam{OfInputItemContentList: parts}
}
