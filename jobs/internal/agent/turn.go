// Package agent is one turn of a model: its prompt within a budget, the bounded
// tool loop, and the reading of its answer. Chat and every kind of job use the same turn.
package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/prompts"
)

// Model gives the next message.
type Model func(context.Context, llm.Request) (llm.Reply, error)

// Turn is a prompt, and what the model may do with it.
type Turn struct {
	Messages []llm.Message
	Tools    []Tool
	// Output, if not empty, has the model answer through the report tool.
	Output          []Field
	Thinking        string
	MaxSteps        int
	MaxOutputTokens int
	// MayBeSilent says that the model may answer with a silence token.
	MayBeSilent bool
	// AskUntil has the model say when time alone would end its silence. It is read whether or not it was asked for.
	AskUntil bool
	// Redact removes secrets from a tool's result. It comes before the cut, which could leave half of one.
	Redact func(string) string
}

// Answer is the model's final word.
type Answer struct {
	Text string `json:"text,omitempty"`
	// Reported says that it came through the report tool, with Notify and a value for each of Output.
	Reported bool  `json:"reported,omitempty"`
	Notify   bool  `json:"notify,omitempty"`
	Values   []any `json:"values,omitempty"`
	// Until is how long a silent answer holds.
	Until Until `json:"until,omitempty"`
	// Blindness is the first error of a turn in which every call of a tool has failed, or nil.
	Blindness error `json:"-"`
}

// Silent reports whether the model has chosen to post nothing.
func (a Answer) Silent() bool {
	_, silent := Silence(a.Text)
	return silent || a.Reported && !a.Notify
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

// Run calls the model, and the tools that it asks for, until it answers. Each mistake that
// the model can mend is pointed out to it once, and that takes none of its steps.
func (t Turn) Run(ctx context.Context, model Model) (Answer, error) {
	request := t.Request()
	calls := caller{tools: t.Tools, redact: t.Redact, failures: map[string]int{}}
	pointedOut := map[mistake]bool{}
	for step := 1; step <= t.MaxSteps; {
		reply, err := model(ctx, t.atStep(request, step))
		if err == nil {
			err = reply.Check()
		}
		if err != nil {
			return Answer{}, err
		}

		m := t.mistakeIn(reply.Message)
		if m != noMistake && !pointedOut[m] {
			pointedOut[m] = true
			request.Messages = append(request.Messages, reply.Message, llm.Message{Role: llm.User, Text: m.correction()})
			continue
		}
		if m == callAsText {
			return Answer{}, fault.New(message.New("modelReply.callAsText"), message.New("modelReply.cure.callAsText"))
		}
		if answer, final := t.textAnswer(reply); final {
			answer.Blindness = calls.blindness()
			return answer, nil
		}

		answer, wrong := t.report(reply.Message)
		if !wrong.IsZero() && pointedOut[wrongReport] {
			return Answer{}, fault.New(message.New("modelReply.invalidTwice", "wrong", wrong), message.New("modelReply.cure.fields"))
		}
		pointedOut[wrongReport] = pointedOut[wrongReport] || !wrong.IsZero()
		if step == t.MaxSteps && !answer.Reported {
			break // No step is left in which to read a tool's result.
		}
		request.Messages = append(request.Messages, reply.Message)
		request.Messages = append(request.Messages, calls.results(ctx, reply.Message, wrong)...)
		if answer.Reported {
			answer.Blindness = calls.blindness()
			return answer, nil
		}
		step++
	}
	return Answer{}, fault.New(message.New("modelReply.noAnswer", "steps", t.MaxSteps), message.New("modelReply.cure.steps"))
}

// atStep returns the request as it is sent at a step. The last is offered no tool but report, so that the model answers with what it has.
func (t Turn) atStep(request llm.Request, step int) llm.Request {
	if step < t.MaxSteps || len(t.Tools) == 0 {
		return request
	}
	// Some providers mishandle earlier calls in a request that declares no tool, so they stay declared and may not be called.
	if request.NoCalls = len(t.Output) == 0 && step > 1; !request.NoCalls {
		request.Tools = request.Tools[len(t.Tools):]
	}
	request.Messages = slices.Clone(request.Messages)
	last := &request.Messages[len(request.Messages)-1]
	last.Text = Join(last.Text, prompts.Phrase("lastStep"))
	return request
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
