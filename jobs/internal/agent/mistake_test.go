package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

// scripted is a model that gives its replies in order, and the last one from then on.
type scripted struct {
	replies  []llm.Message
	requests []llm.Request
}

func saying(texts ...string) *scripted {
	s := &scripted{}
	for _, text := range texts {
		s.replies = append(s.replies, llm.Message{Role: llm.Assistant, Text: text})
	}
	return s
}

func (s *scripted) next(_ context.Context, request llm.Request) (llm.Reply, error) {
	s.requests = append(s.requests, request)
	return llm.Reply{Message: s.replies[min(len(s.requests), len(s.replies))-1]}, nil
}

func calling(name, arguments string) llm.Message {
	return llm.Message{Role: llm.Assistant, Calls: []llm.Call{{ID: "1", Name: name, Arguments: json.RawMessage(arguments)}}}
}

func turnWith(steps int, tools ...agent.Tool) agent.Turn {
	return agent.Turn{Messages: []llm.Message{{Role: llm.User, Text: "Look."}}, Tools: tools, MaxSteps: steps, MayBeSilent: true, Redact: strings.Clone}
}

func TestAMistakeIsPointedOutOnce(t *testing.T) {
	const both, silent, fails = "Fire!\nNO_REPLY", "(silent)", "(fails)"
	const shown = "Call it like this:\n```\n<tool_call>fetch</tool_call>\n```"
	for name, c := range map[string]struct {
		replies []string
		want    string
	}{
		"alarm and token, then the alarm": {[]string{both, "Fire!"}, "Fire!"},
		"alarm and token, then the token": {[]string{both, "NO_REPLY"}, silent},
		"alarm and token, twice":          {[]string{both, both}, "Fire!"},
		"a token within a line":           {[]string{"Fire! NO_REPLY"}, "Fire!"},
		"a call in markup":                {[]string{"Looking.\n<tool_call>{}</tool_call>", "Fire!"}, "Fire!"},
		"a call in JSON":                  {[]string{"```json\n{\"name\": \"fetch\"}\n```", "Fire!"}, "Fire!"},
		"a call in brackets, twice":       {[]string{`fetch(url="a")`, `fetch(url="a")`}, fails},
		"markup after words":              {[]string{"Looking. <tool_call>{}</tool_call>", "Fire!"}, "Fire!"},
		"JSON after words":                {[]string{`Looking: {"name": "fetch", "arguments": {"url": "a"}}`, "Fire!"}, "Fire!"},
		"fenced JSON after words":         {[]string{"Looking.\n```json\n{\"name\": \"fetch\", \"parameters\": {}}\n```", "Fire!"}, "Fire!"},
		"two calls in JSON":               {[]string{strings.Repeat(`{"name": "fetch", "arguments": {}}`+"\n", 2), "Fire!"}, "Fire!"},
		"a tool that is not offered":      {[]string{`{"name": "browse", "arguments": {}}`, "Fire!"}, "Fire!"},
		"a list of calls":                 {[]string{`[fetch(url="a")]`, "Fire!"}, "Fire!"},
		"a name and JSON":                 {[]string{`fetch {"url": "a"}`, "Fire!"}, "Fire!"},
		"a call as an element":            {[]string{`<fetch url="a"/>`, "Fire!"}, "Fire!"},
		"a call as a program":             {[]string{"Looking.\n```tool_code\nprint(api.fetch(url='a'))\n```", "Fire!"}, "Fire!"},
		"an action and its input":         {[]string{"Thought: look\nAction: fetch\nAction Input: a", "Fire!"}, "Fire!"},
		"news of markup":                  {[]string{"It now parses `<tool_call>`, and fetch(a) is faster."}, "It now parses `<tool_call>`, and fetch(a) is faster."},
		"news that ends in JSON":          {[]string{`It sent {"name": "fetch"}`}, `It sent {"name": "fetch"}`},
		"JSON that names no tool":         {[]string{`{"name": "Ada"}`}, `{"name": "Ada"}`},
		"a call that is shown as code":    {[]string{shown}, shown},
	} {
		model := saying(c.replies...)
		answer, err := turnWith(1, tool("fetch", "", nil)).Run(t.Context(), model.next)
		got, _ := agent.Silence(answer.Text)
		if err != nil {
			got = fails
		} else if answer.Silent() {
			got = silent
		}
		assert.Equal(t, name, got, c.want)
		assert.Equal(t, name+": calls", len(model.requests), len(c.replies))
	}
}

func TestAFailingCallIsNotMadeAFourthTime(t *testing.T) {
	var made string
	broken := agent.Tool{Tool: llm.Tool{Name: "fetch"}, Call: func(_ context.Context, arguments json.RawMessage) (agent.Output, error) {
		made += string(arguments)
		return agent.Output{}, errors.New("refused")
	}}
	a := calling("fetch", `{"a":1}`)
	model := &scripted{replies: []llm.Message{a, a, a, calling("fetch", `{ "a": 1 }`), calling("fetch", `{"b":2}`), {Text: "NO_REPLY"}}}
	answer, err := turnWith(8, broken).Run(t.Context(), model.next)
	assert.NoError(t, err)
	assert.Equal(t, "the calls made", made, `{"a":1}{"a":1}{"a":1}{"b":2}`)
	assert.Equal(t, "why the silence cannot be trusted", fmt.Sprint(answer.Blindness), "refused")
}

func TestTheLastStepCanCallNothingButReport(t *testing.T) {
	fetch, report := calling("fetch", "{}"), calling("report", `{"text": "Fire!", "n": 1, "notify": true}`)
	output := []agent.Field{{Name: "n", Field: manifest.Field{Type: manifest.NumberField}}}
	for name, c := range map[string]struct {
		replies  []llm.Message
		output   []agent.Field
		declared string
		noCalls  bool
	}{
		"after a call, whose tool stays declared": {[]llm.Message{fetch, {Text: "Fire!"}}, nil, "fetch", true},
		"with one step":     {[]llm.Message{{Text: "Fire!"}}, nil, "", false},
		"with a report due": {[]llm.Message{fetch, report}, output, "report", false},
	} {
		turn, model := turnWith(len(c.replies), tool("fetch", "a page", nil)), &scripted{replies: c.replies}
		turn.Output = c.output
		answer, err := turn.Run(t.Context(), model.next)
		assert.NoError(t, err)
		last, declared := model.requests[len(model.requests)-1], ""
		for _, each := range last.Tools {
			declared += each.Name
		}
		assert.Equal(t, name, fmt.Sprint(answer.Text, declared, last.NoCalls), fmt.Sprint("Fire!", c.declared, c.noCalls))
		assert.Contains(t, last.Messages[len(last.Messages)-1].Text, "No more tools")
	}
}

func TestASilenceTokenIsNoSummary(t *testing.T) {
	snapshot := workspace.Compile(workspace.Origin{Files: workspace.FilesOf(map[string]string{workspace.SettingsPath: ""})}, workspace.Past{})
	for second, want := range map[string]string{"They talked.": "They talked.", "HEARTBEAT_OK": ""} {
		got, err := agent.Condense(t.Context(), snapshot, saying("NO_REPLY", second).next, "A long talk.", 100)
		if got != want || (err != nil) != (want == "") {
			t.Errorf("a token and then %q give %q, %v, want %q", second, got, err, want)
		}
	}
}
