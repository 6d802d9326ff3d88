package llmtest_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/llmtest"
)

func TestRequestsAreChecked(t *testing.T) {
	const hello = `{"role":"user","content":"123456789"}`
	tests := []struct {
		path, fields string
		status       int
		want         string
	}{
		{"/chat/completions", `"messages":[` + hello + `]`, 200, `"prompt_tokens":6`},
		{"/responses", `"input":[` + hello + `]`, 200, `"text":"NO_REPLY"`},
		{"/chat/completions", `"messages":[]`, 400, "no messages"},
		{"/chat/completions", `"messages":[{"role":"tool","tool_call_id":"c"}]`, 400, "answers no call"},
		{"/chat/completions", `"messages":[{"role":"assistant","tool_calls":[{"id":"c"}]},` + hello + `]`, 400, "have no result"},
		{"/chat/completions", `"tools":[{"function":{"name":"mcp:a/b"}}]`, 400, "does not match"},
		{"/responses", `"tools":[{"name":"a"},{"name":"a"}]`, 400, "declared twice"},
		{"/responses", `"tools":[{"name":"a","parameters":{}}]`, 400, "of type object"},
		{"/responses", `"input":[{"type":"function_call_output","call_id":"c"}]`, 400, "answers no call"},
		{"/responses", `"input":[{"type":"reasoning"}]`, 400, "encrypted_content"},
		{"/responses", `"max_output_tokens":15`, 400, "at least 16"},
		{"/embeddings", `"input":[""]`, 400, "none of them empty"},
	}
	server := llmtest.New()
	defer server.Close()
	for _, test := range tests {
		response, err := http.Post(server.URL+test.path, "application/json", strings.NewReader(`{"model":"m",`+test.fields+`}`))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if response.StatusCode != test.status || !strings.Contains(string(body), test.want) {
			t.Errorf("%s: got %d %s, want %d with %s", test.fields, response.StatusCode, body, test.status, test.want)
		}
	}
	if got := len(server.Calls()); got != 2 {
		t.Errorf("recorded %d calls, want the 2 well-formed ones", got)
	}
}
