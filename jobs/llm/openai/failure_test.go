package openai

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/llm"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/llmtest"
)

func failure(ctx context.Context, t *testing.T, p Provider) *fault.Error {
	t.Helper()
	_, err := newClient(t).Complete(ctx, p, question())
	e, ok := errors.AsType[*fault.Error](err)
	if !ok {
		t.Fatalf("got %v, want a fault", err)
	}
	return e
}

func TestAnswersThatAreFailures(t *testing.T) {
	tests := []struct {
		name                 string
		status               int
		body                 string
		cause, hint          string
		retryable, ambiguous bool
	}{
		{"wrong key", 401, `{"error":{"message":"Bad key ` + key + ` or sk-ve****cret"}}`, "acme answered 401 (Bad key … or …)", "`vigil secret set ACME_KEY`", false, false},
		{"unknown model", 404, `{"error":{"message":"No m.","code":"model_not_found"}}`, "404 (No m.)", "correct the model's id", false, false},
		{"error as a string", 404, `{"error":"pull it first"}`, "404 (pull it first)", "[providers.acme]", false, false},
		{"error in a list", 400, `[{"error":{"code":400,"message":"Bad turn."}}]`, "400 (Bad turn.)", "thinking", false, false},
		{"long prompt", 400, `{"error":{"code":400,"message":"Too long.","type":"exceed_context_size_error"}}`, "(Too long.)", "shorten", false, false},
		{"no credit", 429, `{"error":{"message":"Pay.","code":"insufficient_quota"}}`, "429 (Pay.)", "add credit", false, false},
		{"no credit in words", 400, `{"error":{"message":"Your credit balance is too low."}}`, "400", "add credit", false, false},
		{"no credit at MiniMax", 200, `{"base_resp":{"status_code":1008,"status_msg":"insufficient balance"}}`, "balance", "add credit", false, false},
		{"wrong key as 400", 400, `[{"error":{"code":400,"message":"Please pass a valid API key"}}]`, "400", "secret set", false, false},
		{"upstream's reason", 400, `{"error":{"message":"Failed","metadata":{"raw":"{\"error\":{\"message\":\"bad schema\"}}"}}}`, "(Failed: bad schema)", "tools", false, false},
		{"half an answer", 200, `{"status":"cancelled","output":[],"choices":[{"message":{"content":"At"},"finish_reason":"error"}]}`, "broke off", "fallbacks", true, true},
		{"rate limit", 429, `{"error":{"message":"Limit 9, Used 8, Requested 2. Try in 1.25s."}}`, "(Limit 9, …. Try in ….)", "fallbacks", true, false},
		{"request id", 500, `{"error":{"message":"Quote\nreq_0a1b to us."}}`, "(Quote … to us.)", "fallbacks", true, false},
		{"proxy's page", 502, `<html>Ray 81f</html>`, "502 (Bad Gateway)", "fallbacks", true, false},
		{"error under 200", 200, `{"error":{"code":503,"message":"Busy."}}`, "200 (Busy.)", "fallbacks", true, false},
		{"nothing", 200, `{}`, "answered with no ", "baseURL", false, false},
		{"web page", 200, `<html>`, "other than the API's JSON", "baseURL", false, false},
		{"too large", 200, strings.Repeat(" ", 10<<20+1), "more than 10 MiB", "baseURL", false, true},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			onBothAPIs(t, func(t *testing.T, responses bool) {
				url, requests := canned(t, test.status, test.body)
				e := failure(t.Context(), t, acme(url, responses))
				assert.Contains(t, e.Cause.String(), test.cause)
				assert.Contains(t, e.Hint.String(), test.hint)
				equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{test.retryable, test.ambiguous})
				equal(t, len(requests), 1)
			})
		})
	}
}

func TestOnlyTheProvidersOwnCodeBlamesTheContent(t *testing.T) {
	tests := []struct {
		status   int
		body     string
		rejected bool
	}{
		{400, `{"error":{"code":"context_length_exceeded"}}`, true},
		{400, `{"error":{"code":"content_filter"}}`, true},
		{403, `{"error":{"code":403,"metadata":{"flagged_input":"…"}}}`, true},
		{400, `{"error":{"message":"Flagged."}}`, false},
		{413, `<html>`, false},
		{422, `{"detail":"Bad turn."}`, false},
		{200, `{"error":{"code":400,"message":"Flagged."}}`, false},
		{400, `{"error":{"code":"model_not_found"}}`, false},
		{400, `{"error":{"code":"insufficient_quota"}}`, false},
		{400, `{"error":{"code":"unsupported_value","param":"reasoning_effort"}}`, false},
		{400, `{"error":{"type":"server_error"}}`, false},
		{401, `{}`, false},
		{404, `{}`, false},
		{429, `{}`, false},
		{500, `{}`, false},
	}
	onBothAPIs(t, func(t *testing.T, responses bool) {
		for _, test := range tests {
			url, _ := canned(t, test.status, test.body)
			if got := failure(t.Context(), t, acme(url, responses)).Rejected; got != test.rejected {
				t.Errorf("%d %s: Rejected is %v", test.status, test.body, got)
			}
		}
	})
}

func TestRetryAfter(t *testing.T) {
	server, p := fake(t, false)
	server.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{Status: 429, RetryAfter: time.Minute} })
	equal(t, failure(t.Context(), t, p).RetryAfter, time.Minute)
}

func TestMissingKeySendsNothing(t *testing.T) {
	server, p := fake(t, false)
	p.Key = ""
	equal(t, failure(t.Context(), t, p).Error(), "provider acme has no key, as ACME_KEY is not set: run `vigil secret set ACME_KEY`")
	equal(t, len(server.Calls()), 0)
}

func TestOnlyACallThatAModelLikelyBeganIsUnclear(t *testing.T) {
	server, p := fake(t, true)
	server.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{Drop: true} })
	e := failure(t.Context(), t, p)
	equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{true, false})

	ctx, cancel := context.WithCancel(t.Context())
	server.Script(func(call llmtest.Call) llmtest.Reply {
		cancel()
		<-call.Gone
		return llmtest.Say("late")
	})
	e = failure(ctx, t, p)
	equal(t, []bool{errors.Is(e, context.Canceled), e.Ambiguous}, []bool{true, true})

	expired, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	e = failure(expired, t, p)
	equal(t, []bool{errors.Is(e, context.DeadlineExceeded), e.Ambiguous}, []bool{true, false})

	server.Close()
	e = failure(t.Context(), t, p)
	equal(t, e.Cause.String(), "provider acme cannot be reached (connection refused)")
	equal(t, []bool{e.Retryable, e.Ambiguous}, []bool{true, false})
}

func TestTooLongIsToldFromOtherRefusals(t *testing.T) {
	says := func(words string) string { return `{"error":{"message":"` + words + `"}}` }
	for name, c := range map[string]struct {
		status  int
		body    string
		tooLong bool
	}{
		"OpenAI":                {400, `{"error":{"code":"context_length_exceeded"}}`, true},
		"OpenAI's minute":       {429, `{"error":{"code":"rate_limit_exceeded","message":"Request too large for m on tokens per min"}}`, true},
		"Anthropic":             {400, says("prompt is too long: 210000 tokens > 200000 maximum"), true},
		"Anthropic with output": {400, says("input length and max_tokens exceed context limit"), true},
		"Gemini":                {400, "[" + says("The input token count (9) exceeds the maximum number of tokens allowed (8).") + "]", true},
		"DeepSeek":              {400, says("This model's maximum context length is 65536 tokens."), true},
		"Kimi":                  {400, says("Your request exceeded model token limit: 262144"), true},
		"Groq":                  {400, says("Please reduce the length of the messages or completion."), true},
		"Groq's minute":         {413, `{"error":{"code":"rate_limit_exceeded"}}`, true},
		"Mistral":               {400, `{"message":"Prompt contains 9 tokens, too large for model with 8 maximum context length"}`, true},
		"MiniMax":               {200, `{"base_resp":{"status_code":2013,"status_msg":"context window exceeds limit"}}`, true},
		"Qwen":                  {400, says("Range of input length should be [1, 30720]"), true},
		"GLM":                   {400, says("Prompt exceeds max length"), true},
		"llama.cpp":             {500, says("the request exceeds the available context size"), true},
		"a gateway":             {200, `{"error":{"code":400,"message":"Failed","metadata":{"raw":"Input is too long for requested model."}}}`, true},
		"a proxy":               {413, `<html>`, true},
		"a rate limit":          {429, says("Token limit exceeded: reduce the length of the messages, or wait."), false},
		"a cap on output":       {400, says("max_tokens is too large: this model supports at most 16384 completion tokens"), false},
		"a timeout":             {500, says("context deadline exceeded"), false},
		"a long name":           {400, says("tools[0].name is too long"), false},
		"no credit":             {402, says("Prompt tokens limit exceeded"), false},
	} {
		t.Run(name, func(t *testing.T) {
			url, _ := canned(t, c.status, c.body)
			e := failure(t.Context(), t, acme(url, false))
			equal(t, errors.Is(e, llm.ErrTooLong), c.tooLong)
			equal(t, c.tooLong && e.Retryable, false)
		})
	}
}

func TestAFullContextIsTooLongThoughTheProviderAnswers(t *testing.T) {
	url, _ := canned(t, 200, `{"choices":[{"message":{"content":""},"finish_reason":"model_context_window_exceeded"}]}`)
	equal(t, errors.Is(failure(t.Context(), t, acme(url, false)), llm.ErrTooLong), true)

	server, p := fake(t, false)
	server.Script(func(llmtest.Call) llmtest.Reply { return llmtest.Reply{Text: "Fine.", Input: 4096} })
	r := question()
	r.Messages[1].Text = strings.Repeat("A line about the figures and who owes what.\n", 700)
	_, err := newClient(t).Complete(t.Context(), p, r)
	equal(t, errors.Is(err, llm.ErrTooLong), true)
}
