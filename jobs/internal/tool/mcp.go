package tool

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/llm"
	"github.com/vigil/vigil/jobs/mcp"
)

const (
	listTimeout       = 30 * time.Second
	descriptionTokens = 250
	// longestName is the providers' limit on a tool's name.
	longestName = 64
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// served returns the tools that "server" or "server/tool" names.
func (ts *Toolset) served(ctx context.Context, name string) ([]agent.Tool, error) {
	serverName, only, _ := strings.Cut(name, "/")
	server, err := ts.Snapshot.Server(serverName)
	if err != nil || ts.MCP == nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	offered, err := ts.MCP.Tools(ctx, server)
	if err != nil {
		return nil, err
	}
	var tools []agent.Tool
	var names []string
	for _, each := range offered {
		names = append(names, each.Name)
		if only == "" || only == each.Name {
			tools = append(tools, ts.mcpTool(server, each))
		}
	}
	if only != "" && tools == nil {
		return nil, fmt.Errorf("MCP server %s has no tool %q: it has %s", serverName, only, strings.Join(names, ", "))
	}
	return tools, nil
}

func (ts *Toolset) mcpTool(server mcp.Server, spec mcp.Tool) agent.Tool {
	return agent.Tool{
		Tool: llm.Tool{
			Name:        wireName(server.Name + "__" + spec.Name),
			Description: agent.Clip(ts.Snapshot.Env.Redact(spec.Description), descriptionTokens),
			Parameters:  spec.Schema,
		},
		Reads: func(json.RawMessage) bool { return spec.ReadOnly },
		Call: func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
			if !spec.ReadOnly {
				if err := ts.change(ctx, "mcp:"+server.Name+"/"+spec.Name, string(arguments)); err != nil {
					return agent.Output{}, err
				}
			}
			ctx, cancel := context.WithTimeout(ctx, callTimeout)
			defer cancel()
			result, err := ts.MCP.Call(ctx, server, spec.Name, arguments)
			return ts.Data("result", result.Text), err
		},
	}
}

// wireName makes a name that providers accept, and keeps different names different.
func wireName(name string) string {
	safe := notInName.ReplaceAllString(name, "_")
	if safe == name && len(name) <= longestName {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s_%x", safe[:min(len(safe), longestName-7)], sum[:3])
}
