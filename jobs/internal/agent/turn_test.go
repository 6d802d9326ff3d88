package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
)

func tool(name, result string, err error) agent.Tool {
	return agent.Tool{Tool: llm.Tool{Name: name}, Call: func(context.Context, json.RawMessage) (agent.Output, error) { return agent.Output{Text: result}, err }}
}

// results runs a turn whose model first calls these tools together, and returns what it is told.
func results(t *testing.T, tools []agent.Tool, names ...string) (texts []string) {
	t.Helper()
	turn := agent.Turn{Tools: tools, MaxSteps: 2, Redact: strings.NewReplacer("s3cret", "***").Replace}
	answer, err := turn.Run(t.Context(), func(_ context.Context, request llm.Request) (reply llm.Reply, _ error) {
		if len(request.Messages) == 0 {
			for _, name := range names {
				reply.Message.Calls = append(reply.Message.Calls, llm.Call{ID: name, Name: name})
			}
			reply.Message.Text = "NO_REPLY"
			return reply, nil
		}
		for _, m := range request.Messages[1:] {
			texts = append(texts, m.Text)
		}
		reply.Message.Text = "the final word"
		return reply, nil
	})
	if err != nil || answer.Text != "the final word" || len(texts) != len(names) {
		t.Fatalf("the answer is %+v after %d results: %v", answer, len(texts), err)
	}
	return texts
}

func TestAToolsTroubleGoesBackToTheModel(t *testing.T) {
	tools := []agent.Tool{tool("broken", "", errors.New("s3cret is refused")), tool("mute", "", nil), tool("long", strings.Repeat("word ", 1e5), nil)}
	got := results(t, tools, "broken", "unknown", "mute", "long")
	if want := []string{"*** is refused", `no tool "unknown"`, "nothing", "[cut"}; !slices.EqualFunc(got, want, strings.Contains) {
		t.Errorf("the results are %.100q, want them to hold %q", got, want)
	}
}

func TestOneStepsResultsAreBoundedTogether(t *testing.T) {
	got := results(t, []agent.Tool{tool("long", strings.Repeat("word ", 1e5), nil)}, slices.Repeat([]string{"long"}, 30)...)
	if tokens := llm.Estimate(strings.Join(got, "")); tokens > agent.StepTokens+30*20 {
		t.Errorf("they take %d tokens", tokens)
	}
}

func TestNoToolRunsWhoseResultCouldNotBeRead(t *testing.T) {
	var calls, ran int
	count := agent.Tool{Tool: llm.Tool{Name: "count"}, Call: func(context.Context, json.RawMessage) (agent.Output, error) {
		ran++
		return agent.Output{}, nil
	}}
	turn := agent.Turn{Tools: []agent.Tool{count}, MaxSteps: 3, Redact: strings.Clone}
	_, err := turn.Run(t.Context(), func(context.Context, llm.Request) (llm.Reply, error) {
		calls++
		return llm.Reply{Message: llm.Message{Calls: []llm.Call{{Name: "count"}}}}, nil
	})
	if err == nil || calls != 3 || ran != 2 {
		t.Errorf("%d calls of the model and %d of the tool gave %v", calls, ran, err)
	}
}
