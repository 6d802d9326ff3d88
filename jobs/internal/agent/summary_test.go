package agent

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

func TestASummaryIsGivenAllOfThePersonsWordsAndTheGistOfLongAnswers(t *testing.T) {
	middle := strings.Repeat("word ", 200)
	step := Step{tokens: 100, messages: []store.ChatMessage{
		{Role: store.User, Text: "Asked. " + middle + "Question?"},
		{Role: store.Assistant, Text: "Yes. " + middle + "I will tell you on Friday."},
	}}
	var shown string
	model := func(_ context.Context, request llm.Request) (llm.Reply, error) {
		shown = request.Messages[1].Text
		return llm.Reply{Message: llm.Message{Text: "notes"}}, nil
	}
	if _, err := step.Summarise(t.Context(), workspace.Compile(workspace.Origin{}, workspace.Past{}), model, time.UTC); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"Asked. " + middle + "Question?", "assistant: Yes. ", " […] ", "I will tell you on Friday."} {
		if !strings.Contains(shown, part) {
			t.Errorf("%q is missing from:\n%s", part, shown)
		}
	}
}
