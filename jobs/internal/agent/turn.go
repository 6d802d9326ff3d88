// Package agent is one turn of a model: its prompt within a budget, the bounded
// tool loop, and the reading of its answer. Chat and every kind of job use the same turn.
package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/prompts"
)

// The bounds on what tools add to a prompt.
const (
	// ResultTokens is where a tool's result is cut, unless the tool says otherwise.
	ResultTokens = 4000
	// StepTokens bounds the results of one step together.
	StepTokens = 12_000
	// maxCalls is how many of one reply's calls are carried out.
	maxCalls = 16
)

// Model gives the next message.
type Model func(context.Context, llm.Request) (llm.Reply, error)

// Tool is something that the model may call. An error goes back to the model as the result.
type Tool struct {
	llm.Tool
	Call func(ctx context.Context, arguments json.RawMessage) (string, error)
	// MaxTokens, if set, replaces ResultTokens.
	MaxTokens int
	// Reads reports whether a call with these arguments changes nothing. If it is nil, any call may write.
	Reads func(arguments json.RawMessage) bool
}

// NewTool returns the tool that prompts describes under this name. Its arguments are decoded into an A.
func NewTool[A any](name string, call func(context.Context, A) (string, error)) Tool {
	description, parameters := prompts.Tool(name)
	return Tool{
		Tool: llm.Tool{Name: name, Description: description, Parameters: parameters},
		Call: func(ctx context.Context, raw json.RawMessage) (string, error) {
			var arguments A
			if err := json.Unmarshal(raw, &arguments); err != nil && strings.TrimSpace(string(raw)) != "" {
				return "", fmt.Errorf("the arguments do not fit the schema: %w", err)
			}
			return call(ctx, arguments)
		},
	}
}

// Turn is a prompt, and what the model may do with it.
type Turn struct {
	Messages []llm.Message
	Tools    []Tool
	// Output, if not empty, has the model answer through the report tool.
	Output          []Field
	Thinking        string
	MaxSteps        int
	MaxOutputTokens int
	// AskUntil has the model say when time alone would end its silence. It is read whether or not it was asked for.
	AskUntil bool
	// Redact removes secrets from a tool's result. It comes before the cut, which could leave half of one.
	Redact func(string) string
}

// Answer is the model's final word.
type Answer struct {
	Text string
	// Reported says that it came through the report tool, with Notify and a value for each of Output.
	Reported bool
	Notify   bool
	Values   []any
	// Until is how long a silent answer holds.
	Until Until
}

// Request returns the turn's first call.
func (t Turn) Request() llm.Request {
	request := llm.Request{Messages: slices.Clone(t.Messages), Thinking: t.Thinking, MaxOutputTokens: t.MaxOutputTokens}
	for _, tool := range t.Tools {
		request.Tools = append(request.Tools, tool.Tool)
	}
	if len(t.Output) > 0 {
		request.Tools = append(request.Tools, t.reportTool())
	} else if t.AskUntil && len(request.Messages) > 0 {
		request.Messages[0].Text = Join(request.Messages[0].Text, prompts.Phrase("askUntil"))
	}
	return request
}

// Run calls the model, and the tools that it asks for, until it answers.
func (t Turn) Run(ctx context.Context, model Model) (Answer, error) {
	request := t.Request()
	corrected := false
	for step := 1; step <= t.MaxSteps; step++ {
		reply, err := model(ctx, request)
		if err == nil {
			err = reply.Check()
		}
		if err != nil {
			return Answer{}, err
		}
		if answer, final := t.textAnswer(reply); final {
			return answer, nil
		}
		answer, wrong := t.report(reply.Message)
		if !wrong.IsZero() {
			if corrected {
				return Answer{}, fault.New(message.New("modelReply.invalidTwice", "wrong", wrong), message.New("modelReply.cure.fields"))
			}
			corrected = true
		}
		if step == t.MaxSteps && !answer.Reported {
			break // No step is left in which to read a tool's result.
		}
		request.Messages = append(request.Messages, reply.Message)
		request.Messages = append(request.Messages, t.results(ctx, reply.Message, wrong)...)
		if answer.Reported {
			return answer, nil
		}
	}
	return Answer{}, fault.New(message.New("modelReply.noAnswer", "steps", t.MaxSteps), message.New("modelReply.cure.steps"))
}

// textAnswer returns the answer of a reply that ends the turn with text. Where a report is due, only silence does.
func (t Turn) textAnswer(reply llm.Reply) (answer Answer, final bool) {
	text := strings.TrimSpace(reply.Message.Text)
	_, until, silent := readSilence(text)
	if len(reply.Message.Calls) > 0 || !silent && len(t.Output) > 0 {
		return Answer{}, false
	}
	if reply.CutOff && !silent {
		text += " …"
	}
	return Answer{Text: text, Until: until}, true
}

// results carries out a message's calls in order, and returns what the model is told next.
func (t Turn) results(ctx context.Context, said llm.Message, wrongReport message.Message) []llm.Message {
	if len(said.Calls) == 0 {
		return []llm.Message{{Role: llm.User, Text: prompts.Phrase("mustReport")}}
	}
	results := make([]llm.Message, len(said.Calls))
	room := StepTokens
	for i, call := range said.Calls {
		at := slices.IndexFunc(t.Tools, func(tool Tool) bool { return tool.Name == call.Name })
		var text string
		switch {
		case call.Name == reportName && !wrongReport.IsZero():
			text = prompts.Phrase("badReport", wrongReport)
		case at < 0:
			text = prompts.Phrase("noSuchTool", call.Name)
		case i >= maxCalls || room <= 0 || ctx.Err() != nil:
			text = prompts.Phrase("tooMuch")
		default:
			text = t.call(ctx, t.Tools[at], call.Arguments, room)
		}
		room -= llm.Estimate(text)
		results[i] = llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: text}
	}
	return results
}

func (t Turn) call(ctx context.Context, tool Tool, arguments json.RawMessage, room int) string {
	text, err := tool.Call(ctx, arguments)
	if err != nil {
		text = prompts.Phrase("toolError", err)
	} else if strings.TrimSpace(text) == "" {
		text = prompts.Phrase("nothing")
	}
	return Clip(t.Redact(text), min(room, max(tool.MaxTokens, ResultTokens)))
}
