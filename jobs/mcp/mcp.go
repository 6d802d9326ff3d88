// Package mcp lists and calls the tools of MCP servers, over stdio or
// streamable HTTP. Its errors are *fault.Error, and hold neither a server's URL
// nor the values of its headers.
package mcp

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

const maxTools = 1000

// Server says how to reach a server: at URL if that is set, else by running Argv.
type Server struct {
	Name string
	// Argv, Env and Dir are as in proc.Command. Env's order does not matter.
	Argv, Env []string
	Dir       string

	URL     string
	Headers map[string]string
}

func (s Server) equal(other Server) bool {
	sorted := func(env []string) []string { return slices.Sorted(slices.Values(env)) }
	return s.URL == other.URL && maps.Equal(s.Headers, other.Headers) &&
		s.Dir == other.Dir && slices.Equal(s.Argv, other.Argv) && slices.Equal(sorted(s.Env), sorted(other.Env))
}

// Tool is a tool that a server offers.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
	// ReadOnly is the server's own claim that the tool changes nothing.
	ReadOnly bool
}

// Output is a tool's answer.
type Output struct {
	// Text joins the answer's parts, and names those that are not text. With no parts it is Structured.
	Text string
	// Structured is nil if the tool gave no structured content.
	Structured json.RawMessage
}

// Tools lists a server's tools, sorted by name.
func (p *Pool) Tools(ctx context.Context, s Server) ([]Tool, error) {
	tools, failure := ask(ctx, p, s, listTools)
	if failure != nil {
		failure.Ambiguous = false
		return nil, failure
	}
	if len(tools) > maxTools {
		return nil, fault.New(message.New("mcpServer.tooManyTools", "server", s.Name, "limit", maxTools), message.New("mcpServer.tooManyToolsCure"))
	}
	slices.SortFunc(tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return tools, nil
}

func listTools(ctx context.Context, session *sdk.ClientSession) ([]Tool, error) {
	var tools []Tool
	for tool, err := range session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		readOnly := tool.Annotations != nil && tool.Annotations.ReadOnlyHint
		tools = append(tools, Tool{tool.Name, tool.Description, encodeAgain(tool.InputSchema), readOnly})
		if len(tools) > maxTools {
			break
		}
	}
	return tools, nil
}

// Call calls a tool, never twice: where it may have run, the error is Ambiguous.
// Empty arguments stand for none. An answer that the tool marks as an error is an error.
func (p *Pool) Call(ctx context.Context, s Server, tool string, arguments json.RawMessage) (Output, error) {
	params := &sdk.CallToolParams{Name: tool}
	if len(arguments) > 0 {
		var fields map[string]json.RawMessage
		if json.Unmarshal(arguments, &fields) != nil {
			return Output{}, fault.New(message.New("mcpServer.badArguments", "server", s.Name, "tool", tool), message.New("mcpServer.badArgumentsCure"))
		}
		if fields != nil {
			params.Arguments = arguments
		}
	}
	answer, failure := ask(ctx, p, s, func(ctx context.Context, session *sdk.ClientSession) (*sdk.CallToolResult, error) {
		return session.CallTool(ctx, params)
	})
	if failure != nil {
		return Output{}, failure
	}
	result := resultOf(answer)
	if answer.IsError {
		return Output{}, fault.New(message.New("mcpServer.toolFailed", "server", s.Name, "tool", tool, "words", s.quote(result.Text)))
	}
	return result, nil
}

func resultOf(answer *sdk.CallToolResult) Output {
	structured := encodeAgain(answer.StructuredContent)
	if len(answer.Content) == 0 {
		return Output{string(structured), structured}
	}
	parts := make([]string, len(answer.Content))
	for i, content := range answer.Content {
		parts[i] = textOf(content)
	}
	return Output{strings.Join(parts, "\n"), structured}
}

func textOf(content sdk.Content) string {
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ResourceLink:
		return c.URI
	case *sdk.EmbeddedResource:
		if c.Resource != nil && c.Resource.Blob == nil {
			return c.Resource.Text
		}
	}
	return "[a part that is not text was left out]"
}

// encodeAgain returns the JSON that the library decoded value from, or nil if there was none.
func encodeAgain(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	data, _ := json.Marshal(value) // What came from JSON always encodes.
	return data
}
