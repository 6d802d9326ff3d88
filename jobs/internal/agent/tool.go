package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/prompts"
)

// The bounds on what tools add to a prompt.
const (
	// ResultTokens is where a tool's result is cut, unless the tool says otherwise.
	ResultTokens = 4000
	// StepTokens bounds the results of one step together. No call is started past it.
	StepTokens = 12_000
	// maxCalls is how many of one reply's calls are carried out.
	maxCalls = 16
	// maxFailures is how often one call may fail in a turn before it is no longer made.
	maxFailures = 3
)

// Tool is something that the model may call. An error goes back to the model as the result.
type Tool struct {
	llm.Tool
	Call func(ctx context.Context, arguments json.RawMessage) (Output, error)
	// MaxTokens, if set, replaces ResultTokens.
	MaxTokens int
	// Reads reports whether a call with these arguments changes nothing. If it is nil, any call may write.
	Reads func(arguments json.RawMessage) bool
}

// Output is what a call gave.
type Output struct {
	// Text is what the model is shown.
	Text string `json:"text"`
	// Digest stands for all that was read, less its noise, where that is not just Text.
	Digest string `json:"digest,omitempty"`
	// Partial says that Text leaves out a part that no earlier run has seen.
	Partial bool `json:"partial,omitempty"`
	// Overflow is news for which Text had no room. The model must be shown it before the run ends.
	Overflow string `json:"overflow,omitempty"`
	// Files are images and PDFs. They follow the step's results in a message of their own, since a result holds only text.
	Files []llm.File `json:"-"`
}

// NewTool returns the tool that prompts describes under this name. Its arguments are decoded into an A.
func NewTool[A any, R string | Output](name string, call func(context.Context, A) (R, error)) Tool {
	description, parameters := prompts.Tool(name)
	return Tool{
		Tool: llm.Tool{Name: name, Description: description, Parameters: parameters},
		Call: func(ctx context.Context, raw json.RawMessage) (Output, error) {
			var arguments A
			if err := json.Unmarshal(raw, &arguments); err != nil && strings.TrimSpace(string(raw)) != "" {
				return Output{}, fmt.Errorf("the arguments do not fit the schema: %w", err)
			}
			result, err := call(ctx, arguments)
			if text, isText := any(result).(string); isText {
				return Output{Text: text}, err
			}
			return any(result).(Output), err
		},
	}
}

// CallKey is equal for two calls of one tool whose arguments differ only in their layout.
func CallKey(tool string, arguments json.RawMessage) string {
	var decoded any
	if json.Unmarshal(arguments, &decoded) == nil {
		arguments, _ = json.Marshal(decoded) // It came from JSON.
	}
	return tool + " " + string(arguments)
}

// caller carries out the calls of one turn.
type caller struct {
	tools  []Tool
	redact func(string) string
	// failures counts, by CallKey, how often each call has failed.
	failures map[string]int
	// worked says that some call has not failed, and firstError is the error of the first that has.
	worked     bool
	firstError error
}

// results carries out a message's calls in order, and returns what the model is told next.
func (c *caller) results(ctx context.Context, said llm.Message, wrongReport message.Message) []llm.Message {
	if len(said.Calls) == 0 {
		return []llm.Message{{Role: llm.User, Text: prompts.Phrase("mustReport")}}
	}
	results := make([]llm.Message, len(said.Calls))
	room := StepTokens
	var files []llm.File
	for i, call := range said.Calls {
		at := slices.IndexFunc(c.tools, func(tool Tool) bool { return tool.Name == call.Name })
		var text string
		switch {
		case call.Name == reportName && !wrongReport.IsZero():
			text = prompts.Phrase("badReport", wrongReport)
		case at < 0:
			text = prompts.Phrase("noSuchTool", call.Name)
			if call.Name != reportName {
				c.firstError = cmp.Or(c.firstError, errors.New(text))
			}
		case i >= maxCalls || room <= 0 || ctx.Err() != nil:
			text = prompts.Phrase("tooMuch")
		default:
			output := c.call(ctx, c.tools[at], call.Arguments)
			text, files = output.Text, append(files, output.Files...)
			if len(output.Files) > 0 {
				room -= llm.Request{Messages: []llm.Message{{Files: output.Files}}}.Tokens()
			}
		}
		room -= llm.Estimate(text)
		results[i] = llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: text}
	}
	if len(files) > 0 {
		results = append(results, llm.Message{Role: llm.User, Text: prompts.Phrase("filesRead"), Files: files})
	}
	return results
}

func (c *caller) call(ctx context.Context, tool Tool, arguments json.RawMessage) Output {
	key := CallKey(tool.Name, arguments)
	if c.failures[key] >= maxFailures {
		return Output{Text: prompts.Phrase("failedOften", maxFailures)}
	}
	output, err := tool.Call(ctx, arguments)
	switch {
	case err != nil:
		c.failures[key]++
		c.firstError = cmp.Or(c.firstError, err)
		output.Text = Join(prompts.Phrase("toolError", err), output.Text)
	case strings.TrimSpace(output.Text) == "":
		output.Text = prompts.Phrase("nothing")
	}
	c.worked = c.worked || err == nil
	output.Text = Clip(c.redact(output.Text), max(tool.MaxTokens, ResultTokens))
	return output
}

// blindness returns the first error if every call has failed, and otherwise nil.
func (c *caller) blindness() error {
	if c.worked {
		return nil
	}
	return c.firstError
}
