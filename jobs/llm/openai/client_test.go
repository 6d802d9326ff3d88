package openai

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/llmtest"
)

const (
	key        = "sk-very-secret"
	parameters = `{"type":"object","properties":{"text":{"type":"string"},"notify":{"type":"boolean"}}}`
)

func newClient(tb testing.TB) *Client {
	client := NewClient()
	tb.Cleanup(client.Close)
	return client
}

func acme(url string, responses bool) Provider {
	return Provider{Name: "acme", BaseURL: url, Key: key, KeyEnv: "ACME_KEY", Responses: responses}
}

func fake(tb testing.TB, responses bool) (*llmtest.Server, Provider) {
	server := llmtest.New()
	tb.Cleanup(server.Close)
	return server, acme(server.URL, responses)
}

type seen struct {
	header http.Header
	body   string
}

// canned serves one fixed answer, and passes on the requests.
func canned(t *testing.T, status int, answer string) (string, <-chan seen) {
	requests := make(chan seen, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- seen{r.Header, string(body)}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func question() llm.Request {
	return llm.Request{
		Model: "m", Thinking: "off", MaxOutputTokens: 100,
		Messages: []llm.Message{{Role: llm.System, Text: "Be brief."}, {Role: llm.User, Text: "天氣?"}},
		Tools:    []llm.Tool{{Name: "report", Description: "Answers.", Parameters: json.RawMessage(parameters)}},
	}
}

func complete(t *testing.T, p Provider, r llm.Request) llm.Reply {
	t.Helper()
	reply, err := newClient(t).Complete(t.Context(), p, r)
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func onBothAPIs(t *testing.T, test func(t *testing.T, responses bool)) {
	t.Run("chat", func(t *testing.T) { test(t, false) })
	t.Run("responses", func(t *testing.T) { test(t, true) })
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestToolLoop(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, responses bool) {
		server, p := fake(t, responses)
		server.Script(func(call llmtest.Call) llmtest.Reply {
			if call.AfterTool() {
				return llmtest.Reply{Text: "It is " + call.Last(), Cached: 7}
			}
			return llmtest.Use("report", `{"text":`)
		})
		r := question()
		first := complete(t, p, r)
		equal(t, first.Message.Calls, []llm.Call{{ID: "call_1", Name: "report", Arguments: json.RawMessage(`{"text":`)}})

		r.Messages = append(r.Messages, first.Message, llm.Message{Role: llm.ToolResult, CallID: "call_1", Text: "sunny"})
		for _, r.Model = range []string{"m", "fallback"} {
			server.Forget()
			second := complete(t, p, r)
			call := server.Calls()[0]
			equal(t, second.Message.Text, "It is sunny")
			equal(t, second.Usage, llm.Usage{Input: call.Tokens, Cached: 7, Output: 3})
			arguments := map[string]string{"m": `{"text":`, "fallback": "{}"}[r.Model]
			equal(t, call.Prompt(), "Be brief.\n天氣?\nreport("+arguments+")\nsunny")
			equal(t, fmt.Sprintln(call.Model, call.Thinking, call.MaxOutputTokens, call.Tools, call.Authorization), r.Model+" none 100 [report] Bearer "+key+"\n")
		}
	})
}

func TestEstimateOfARequestIsALittleHigh(t *testing.T) {
	_, p := fake(t, false)
	r := question()
	r.Messages[0].Text = strings.Repeat("Some words. ", 100)
	reported := complete(t, p, r).Usage.Input
	if got := r.Tokens(); got < reported || got > reported*5/4 {
		t.Errorf("estimated %d tokens where %d were reported", got, reported)
	}
}

func TestUnusualEndings(t *testing.T) {
	onBothAPIs(t, func(t *testing.T, responses bool) {
		server, p := fake(t, responses)
		answer := func(reply llmtest.Reply) llm.Reply {
			server.Script(func(llmtest.Call) llmtest.Reply { return reply })
			return complete(t, p, question())
		}
		long := answer(llmtest.Say(strings.Repeat("a", 1000)))
		equal(t, []any{long.CutOff, len(long.Message.Text), long.Usage.Output}, []any{true, 450, 100})
		equal(t, answer(llmtest.Reply{Refusal: "No."}).Refusal, "No.")
		equal(t, answer(llmtest.Reply{Text: "Hi", NoUsage: true}).Usage, llm.Usage{})
		for said, final := range map[string]string{
			"\n<think>NO_REPLY?</think>\n\nFire!": "Fire!",
			"Let me see.\n</think>\n\nFire!":      "Fire!",
			"Let me see.</think>NO_REPLY":         "NO_REPLY",
			"<thought>Hm</thought>Fire!":          "Fire!",
			"The </think> tag ends it.":           "The </think> tag ends it.",
			"It printed:\n```\n</think>\n```":     "It printed:\n```\n</think>\n```",
			"<think>never finished":               "",
			"Use <think>this</think> tag":         "Use <think>this</think> tag",
		} {
			equal(t, answer(llmtest.Say(said)).Message.Text, final)
		}
	})
}

func TestReasoningIsHiddenAndReturnsOnlyToItsModel(t *testing.T) {
	answers := map[bool]string{
		false: `{"choices":[{"message":{"role":"assistant","reasoning_content":"SEALED",
			"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"Final."}]}}]}`,
		true: `{"output":[{"type":"reasoning","encrypted_content":"SEALED","content":[{"type":"reasoning_text","text":"Hmm."}]},
			{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"Final."}]},
			{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]}]}`,
	}
	onBothAPIs(t, func(t *testing.T, responses bool) {
		url, requests := canned(t, http.StatusOK, answers[responses])
		p, r := acme(url, responses), question()
		reply := complete(t, p, r)
		<-requests
		equal(t, reply.Message.Text, "Final.")
		r.Messages = append(r.Messages, reply.Message)
		replayed := func() bool {
			complete(t, p, r)
			return strings.Contains((<-requests).body, "SEALED")
		}
		equal(t, replayed(), true)
		r.Model = "other"
		equal(t, replayed(), false)
		r.Model, p.Name = "m", "other"
		equal(t, replayed(), false)
	})
}

func TestWire(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"} {
		t.Setenv(name, "from-the-environment")
	}
	fields := map[bool][]string{
		false: {`"max_completion_tokens":5`},
		true:  {`"max_output_tokens":16`, `"store":false`, `"strict":false`, `"reasoning.encrypted_content"`},
	}
	onBothAPIs(t, func(t *testing.T, responses bool) {
		url, requests := canned(t, http.StatusOK, `{"output":[],"choices":[{"message":{}}]}`)
		r := question()
		r.Thinking, r.MaxOutputTokens = "", 5
		complete(t, Provider{Name: "local", BaseURL: url, Responses: responses, TokenCap: "max_completion_tokens"}, r)
		request := <-requests
		assert.Contains(t, request.body, append(slices.Clone(fields[responses]), `"parameters":`+parameters)...)
		equal(t, strings.Contains(request.body, "effort"), false)
		equal(t, request.header.Values("Authorization"), nil)
		equal(t, strings.Contains(fmt.Sprint(request.header), "from-the-environment"), false)
	})
}

func TestEmbedKeepsTheOrderOfTexts(t *testing.T) {
	url, _ := canned(t, http.StatusOK, `{"data":[{"index":1,"embedding":[2]},{"index":0,"embedding":[0.5]}],"usage":{"prompt_tokens":9}}`)
	vectors, usage, err := newClient(t).Embed(t.Context(), acme(url, false), "e", []string{"a", "b"})
	equal(t, err, nil)
	equal(t, vectors, [][]float32{{0.5}, {2}})
	equal(t, usage, llm.Usage{Input: 9})

	_, _, err = newClient(t).Embed(t.Context(), acme(url, false), "e", []string{"a", "b", "c"})
	assert.Contains(t, fmt.Sprint(err), "fewer embeddings than texts")
}

func TestEmbedAndModels(t *testing.T) {
	server, p := fake(t, false)
	server.Embedding(func(text string) []float32 { return map[string][]float32{"known": {1, 2}}[text] })
	vectors, _, _ := newClient(t).Embed(t.Context(), p, "e", []string{"known"})
	equal(t, vectors, [][]float32{{1, 2}})
	_, _, err := newClient(t).Embed(t.Context(), p, "e", []string{"unknown"})
	assert.Contains(t, fmt.Sprint(err), "answered 503")

	models, err := newClient(t).Models(t.Context(), p)
	equal(t, err, nil)
	equal(t, models, []string{"cheap", "smart"})
}

// BenchmarkComplete includes loopback and the fake's own work.
func BenchmarkComplete(b *testing.B) {
	for _, api := range []string{"chat", "responses"} {
		b.Run(api, func(b *testing.B) {
			server, p := fake(b, api == "responses")
			client, r := newClient(b), question()
			r.Messages[0].Text = strings.Repeat("A line of the prompt.\n", 200)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := client.Complete(b.Context(), p, r); err != nil {
					b.Fatal(err)
				}
				server.Forget()
			}
		})
	}
}
