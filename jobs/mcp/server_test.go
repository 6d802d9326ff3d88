package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/mcp"
)

const token = "token-1234567"

// TestMain lets the test binary stand in for a server's program.
func TestMain(m *testing.M) {
	if os.Getenv("SERVE_MCP") == "" {
		os.Exit(m.Run())
	}
	if newServer(nil).Run(context.Background(), &sdk.StdioTransport{}) != nil {
		os.Exit(1)
	}
}

// newServer lists its tools two to a page. Its tool "gate" sends on gate when called, and again before it answers.
func newServer(gate chan<- struct{}) *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "fake"}, &sdk.ServerOptions{PageSize: 2})
	add := func(name string, text func(arguments json.RawMessage) string) {
		tool := &sdk.Tool{Name: name, Description: "Does " + name, InputSchema: json.RawMessage(`{"type":"object"}`)}
		if name == "echo" {
			tool.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true}
		}
		server.AddTool(tool, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			content := []sdk.Content{&sdk.TextContent{Text: text(r.Params.Arguments)}}
			return &sdk.CallToolResult{Content: content, StructuredContent: r.Params.Arguments, IsError: name == "fail"}, nil
		})
	}
	add("pid", func(json.RawMessage) string { return strconv.Itoa(os.Getpid()) })
	add("echo", func(arguments json.RawMessage) string { return string(arguments) })
	add("fail", func(json.RawMessage) string { return "no access for " + token })
	add("flood", func(json.RawMessage) string { return strings.Repeat("x", 10<<20) })
	add("gate", func(json.RawMessage) string {
		gate <- struct{}{}
		gate <- struct{}{}
		return "passed"
	})
	add("crash", func(json.RawMessage) string {
		_, _ = os.Stderr.WriteString("out of cheese\n")
		os.Exit(7)
		return ""
	})
	return server
}

func local(t *testing.T) mcp.Server {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return mcp.Server{Name: "fake", Argv: []string{self}, Env: []string{"SERVE_MCP=1", "GOCOVERDIR=" + t.TempDir()}}
}

type remote struct {
	mcp.Server
	http    *httptest.Server
	gate    chan struct{}
	handler atomic.Pointer[sdk.StreamableHTTPHandler]
	// status, if set, answers every request.
	status, requests atomic.Int32
}

func newRemote(t *testing.T) *remote {
	r := &remote{gate: make(chan struct{})}
	r.restart()
	r.http = httptest.NewServer(r)
	t.Cleanup(r.http.Close)
	r.Server = mcp.Server{Name: "fake", URL: r.http.URL + "/?key=" + token, Headers: map[string]string{"Authorization": "Bearer " + token}}
	return r
}

// restart forgets every session.
func (r *remote) restart() {
	server := newServer(r.gate)
	r.handler.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
}

func (r *remote) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodPost {
		r.requests.Add(1)
	}
	switch {
	case request.Header.Get("Authorization") != "Bearer "+token:
		w.WriteHeader(http.StatusUnauthorized)
	case r.status.Load() != 0:
		w.WriteHeader(int(r.status.Load()))
	default:
		r.handler.Load().ServeHTTP(w, request)
	}
}
