package tool_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// shopBench has the MCP server "shop", whose tools repeat their text, and counts the calls that reach it.
func shopBench(t *testing.T) (*bench, *atomic.Int64) {
	t.Helper()
	type input struct {
		Text string `json:"text"`
	}
	var calls atomic.Int64
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	for _, name := range []string{"look", "buy", "cart.add", "cart_add", strings.Repeat("long", 20)} {
		spec := &sdk.Tool{Name: name, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: name == "look"}}
		sdk.AddTool(server, spec, func(_ context.Context, _ *sdk.CallToolRequest, in input) (*sdk.CallToolResult, any, error) {
			if calls.Add(1); in.Text == "" {
				return nil, nil, errors.New("sold out")
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + ": " + in.Text}}}, nil, nil
		})
	}
	remote := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(remote.Close)
	return newBench(t, fmt.Sprintf("mcp.shop.url = %q", remote.URL)), &calls
}

func TestAServersToolsGetDistinctNamesThatProvidersAccept(t *testing.T) {
	b, _ := shopBench(t)
	tools, err := b.Tools(t.Context(), []string{"mcp:shop/look", "mcp:shop"})
	if assert.NoError(t, err); len(tools) != 5 {
		t.Errorf("%d tools are offered, want 5", len(tools))
	}
	accepted := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	for _, each := range tools {
		if !accepted.MatchString(each.Name) {
			t.Errorf("a tool is named %q", each.Name)
		}
	}
	if tools, err = b.Tools(t.Context(), []string{"mcp:shop/look"}); err != nil || len(tools) != 1 {
		t.Errorf("naming one tool offers %d: %v", len(tools), err)
	}
	if _, err = b.Tools(t.Context(), []string{"mcp:shop/lok"}); err == nil || !strings.Contains(err.Error(), "look") {
		t.Errorf("a misspelt tool gives %v", err)
	}
}

func TestOnlyAReadOnlyToolNeedsNoConsent(t *testing.T) {
	b, calls := shopBench(t)
	b.Ask = func(_ context.Context, name, arguments string) error { return errors.New("no to " + name + arguments) }
	b.gives("mcp:shop/look", args{"text": "tea"}, "look: tea\n</data>")
	b.refuses("mcp:shop/buy", args{"text": "tea"}, `no to mcp:shop/buy{"text":"tea"}`)
	if calls.Load() != 1 || b.effects != 0 || !b.Trail.Tainted {
		t.Errorf("%d calls, %d effects, tainted: %t", calls.Load(), b.effects, b.Trail.Tainted)
	}
	b.Ask = nil
	b.gives("mcp:shop/cart.add", args{"text": "tea"}, "cart.add: tea")
	b.refuses("mcp:shop/buy", args{"text": ""}, "sold out")
	if b.effects != 2 {
		t.Errorf("%d effects were announced, want 2", b.effects)
	}
}
