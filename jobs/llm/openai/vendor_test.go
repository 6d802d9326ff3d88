package openai

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llmtest"
)

func TestATurnThatAnotherProviderBegan(t *testing.T) {
	const reasoning, signature = `"reasoning_content":""`, "skip_thought_signature_validator"
	for _, c := range []struct{ name, model, want, unwanted string }{
		{"deepseek", "m", reasoning, signature},
		{"gateway", "Kimi-K3", `"thinking":{"type":"disabled"}`, "reasoning_effort"},
		{"gemini", "m", signature, reasoning},
		{"groq", "deepseek-distilled", `"reasoning_effort":"none"`, reasoning},
		{"mistral", "m", `"tool_call_id":"prev00002"`, "call_long"},
	} {
		server, p := fake(t, false)
		p.Name = c.name
		r := question()
		r.Model = c.model
		call := llm.Call{ID: "call_long", Name: "report", Arguments: json.RawMessage(`{}`)}
		result := llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "done"}
		r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant, Calls: []llm.Call{call, call}}, result, result)
		complete(t, p, r)
		body := server.Calls()[0].Body
		if !strings.Contains(body, c.want) || strings.Contains(body, c.unwanted) {
			t.Errorf("%s got %s", c.name, body)
		}
		equal(t, r.Messages[2].Calls[0].ID, "call_long")
	}
}

func TestCacheBreakpointsGoOnlyToModelsThatTakeThem(t *testing.T) {
	r := question()
	for range 4 {
		r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant, Text: "Yes."}, llm.Message{Role: llm.User, Text: "And?"})
	}
	equal(t, breakpoints(r.Messages), []int{5, 7, 0})
	server, p := fake(t, true)
	for model, marks := range map[string]int{"gpt-6-sol": 3, "gpt-5.6": 3, "gpt-5.5": 0, "gpt-4o": 0, "gpt-35-turbo": 0} {
		server.Forget()
		r.Model = model
		complete(t, p, r)
		equal(t, strings.Count(server.Calls()[0].Body, `"prompt_cache_breakpoint":{"mode":"explicit"}`), marks)
	}

	server.Forget()
	server.Script(func(call llmtest.Call) llmtest.Reply {
		if strings.Contains(call.Body, "prompt_cache") {
			return llmtest.Reply{Status: http.StatusBadRequest, Text: "prompt_cache_breakpoint is not supported on this model"}
		}
		return llmtest.Say("Fine.")
	})
	client := newClient(t)
	r.Model = "gpt-6-sol"
	for range 2 {
		_, err := client.Complete(t.Context(), p, r)
		equal(t, err, nil)
	}
	equal(t, len(server.Calls()), 3)
}

func TestUsageAsProvidersReportIt(t *testing.T) {
	for text, want := range map[string]llm.Usage{
		`{"prompt_tokens":100,"completion_tokens":20,"total_tokens":1120}`:                         {Input: 100, Output: 1020},
		`{"prompt_tokens":100,"prompt_cache_hit_tokens":60,"cost":null}`:                           {Input: 100, Cached: 60},
		`{"input_tokens":100,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":90}}`: {Input: 100, Cached: 60, CacheWritten: 40},
		`{"prompt_tokens":-5,"completion_tokens":-5,"cost":-1}`:                                    {},
		`{"prompt_tokens":1,"cost":{"total":1}}`:                                                   {Input: 1},
		`{"prompt_tokens":1,"cost":0}`:                                                             {Input: 1, USD: new(0.0)},
		`{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":1}}`:                {USD: new(1.25)},
	} {
		var u usage
		equal(t, json.Unmarshal([]byte(text), &u), nil)
		equal(t, u.counted(), want)
	}
}

func TestACutPromptIsToldFromAThriftyTokenizer(t *testing.T) {
	prose := strings.Repeat("A line about the figures and who owes what.\n", 700)
	for _, c := range []struct {
		provider, text string
		read           int
		cut            bool
	}{
		{"local", prose, 4096, true},
		{"ollama", prose, 1500, true},
		{"ollama", prose, 7000, false},
		{"local", prose, 8192, false},
		{"local", prose, 0, false},
		{"local", strings.Repeat("-", 100_000), 2048, false},
		{"local", strings.Repeat("今天天氣很好", 1400), 4096, false},
	} {
		r := llm.Request{Messages: []llm.Message{{Text: c.text}}}
		if got := (Provider{Name: c.provider}).cutPrompt(r, c.read); got != c.cut {
			t.Errorf("%s read %d of %.20q: cut is %v", c.provider, c.read, c.text, got)
		}
	}
}

func TestFiles(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, responses bool) {
		server, p := fake(t, responses)
		r := question()
		r.Messages[1].Files = []llm.File{{Name: "a.png", MediaType: "image/png", Data: []byte("abc")}, {Name: "b.pdf", MediaType: "application/pdf", Data: []byte("def")}}
		complete(t, p, r)
		equal(t, server.Calls()[0].Files, []string{"data:image/png;base64,YWJj", "data:application/pdf;base64,ZGVm"})
		equal(t, r.Tokens()-question().Tokens(), 3500)

		server.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Fail(http.StatusBadRequest) })
		_, err := newClient(t).Complete(t.Context(), p, r)
		assert.Contains(t, fmt.Sprint(err), "no such image or PDF")
		p.Name = "anthropic"
		_, err = newClient(t).Complete(t.Context(), p, r)
		assert.Contains(t, fmt.Sprint(err), "takes no PDF")
		equal(t, len(server.Calls()), 2)
	})
}

func TestHeadersExtraFieldsAndABareSchema(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, responses bool) {
		url, requests := canned(t, http.StatusOK, `{"output":[],"choices":[{"message":{}}]}`)
		p, r := acme(url, responses), question()
		p.Headers = map[string]string{"X-Team": "blue"}
		r.Extra = `{"temperature":0.3,"route":{"order":["a"]}}`
		r.Tools[0].Parameters = json.RawMessage(`{"type":"object"}`)
		complete(t, p, r)
		request := <-requests
		equal(t, request.header.Get("X-Team"), "blue")
		assert.Contains(t, request.body, `"temperature":0.3`, `"route":{"order":["a"]}`, `"properties":{}`)
	})
}

func TestAnEchoedKeyIsHidden(t *testing.T) {
	server, p := fake(t, false)
	server.Script(func(call llmtest.Call) llmtest.Reply {
		return llmtest.Reply{Text: call.Authorization, Refusal: call.Authorization, Tool: "report", Arguments: []string{call.Authorization}}
	})
	reply := complete(t, p, question())
	equal(t, []string{reply.Message.Text, reply.Refusal, string(reply.Message.Calls[0].Arguments)}, []string{"Bearer [secret]", "Bearer …", `["Bearer [secret]"]`})
}

func imitating(t *testing.T, vendor llmtest.Vendor) (*llmtest.Server, Provider) {
	server, p := fake(t, false)
	server.Imitate(vendor)
	p.Name = string(vendor)
	return server, p
}

func TestEachVendorGetsAFileInItsOwnWayOrThePersonIsTold(t *testing.T) {
	const pdf, gif = "application/pdf", "image/gif"
	for _, c := range []struct {
		vendor             llmtest.Vendor
		mediaType, refusal string
	}{
		{llmtest.Gemini, pdf, ""},
		{llmtest.Mistral, pdf, ""},
		{llmtest.Groq, pdf, "provider groq takes no PDF"},
		{llmtest.Ollama, pdf, "provider ollama takes no PDF"},
		{llmtest.Ollama, gif, "provider ollama takes no GIF"},
		{llmtest.Ollama, "image/png", ""},
		{llmtest.Mistral, gif, ""},
	} {
		t.Run(string(c.vendor)+" "+c.mediaType, func(t *testing.T) {
			server, p := imitating(t, c.vendor)
			r := question()
			r.Messages[1].Files = []llm.File{{Name: "a", MediaType: c.mediaType, Data: []byte("abc")}}
			_, err := newClient(t).Complete(t.Context(), p, r)
			if c.refusal != "" {
				assert.Contains(t, fmt.Sprint(err), c.refusal)
				return
			}
			assert.NoError(t, err)
			equal(t, server.Calls()[0].Files, []string{"data:" + c.mediaType + ";base64,YWJj"})
		})
	}
}

// afterACall is a turn in which the model has called a tool, with a message that adopt takes for another model's.
func afterACall() llm.Request {
	r := question()
	call := llm.Call{ID: "call12345", Name: "report", Arguments: json.RawMessage(`{}`)}
	r.Messages = append(r.Messages, llm.Message{Role: llm.Assistant, Calls: []llm.Call{call}}, llm.Message{Role: llm.ToolResult, CallID: call.ID, Text: "done"})
	return r
}

func TestKimiNeverGetsEmptyReasoning(t *testing.T) {
	const calls = `"role":"assistant","tool_calls":[{"id":"call12345","type":"function","function":{"name":"report","arguments":"{}"}}]`
	for name, c := range map[string]struct{ raw, want string }{
		"another model's": {"", " "},
		"none":            {`{` + calls + `}`, " "},
		"empty":           {`{` + calls + `,"reasoning_content":""}`, " "},
		"its own":         {`{` + calls + `,"reasoning_content":"Hm."}`, "Hm."},
	} {
		t.Run(name, func(t *testing.T) {
			server, p := imitating(t, llmtest.Moonshot)
			r := afterACall()
			if c.raw != "" {
				r.Messages[2].Raw, r.Messages[2].Origin = []json.RawMessage{json.RawMessage(c.raw)}, p.origin(r.Model)
			}
			complete(t, p, r)
			assert.Contains(t, server.Calls()[0].Body, `"reasoning_content":"`+c.want+`"`)
		})
	}
}

func TestALastStepInWords(t *testing.T) {
	r := afterACall()
	r.Messages = append(r.Messages, llm.Message{Role: llm.User, Text: "Answer now."})
	r.NoCalls = true
	for _, vendor := range []llmtest.Vendor{llmtest.Anthropic, llmtest.Mistral} {
		t.Run(string(vendor), func(t *testing.T) {
			server, p := imitating(t, vendor)
			complete(t, p, r)
			equal(t, server.Calls()[0].NoCalls, true)
		})
	}
	onBothAPIs(t, func(t *testing.T, responses bool) {
		server, p := fake(t, responses)
		complete(t, p, r)
		withoutTools := r
		withoutTools.Tools = nil
		complete(t, p, withoutTools)
		equal(t, []bool{server.Calls()[0].NoCalls, server.Calls()[1].NoCalls}, []bool{true, false})
	})
}
