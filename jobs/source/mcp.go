package source

import (
	"context"
	"encoding/json"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/text/plain"
)

type mcpConfig struct {
	Server    string         `toml:"server" rule:"required" doc:"A server from the settings."`
	Tool      string         `toml:"tool" rule:"required" doc:"The tool to call."`
	Arguments map[string]any `toml:"arguments" doc:"The tool's arguments."`
}

func mcpKind() kind {
	return kind{name: "mcp", config: mcpConfig{}, fields: []field{textField, jsonField}}
}

func (c mcpConfig) access() Access {
	call := post.InlineTable(c.Server+"/"+c.Tool, c.Arguments)
	return Access{Reads: message.New("power.mcpTool", "tool", call), Harmful: true, Server: c.Server, subject: []string{call}}
}

func (c mcpConfig) read(ctx context.Context, r request) (Look, error) {
	server, err := r.Server(c.Server)
	if err != nil {
		return Look{}, err
	}
	arguments := json.RawMessage("{}")
	if c.Arguments != nil {
		if arguments, err = plain.JSON(c.Arguments); err != nil {
			return Look{}, err
		}
	}
	result, err := r.MCP.Call(ctx, server, c.Tool, arguments)
	return Look{Text: result.Text, JSON: result.Structured}, err
}
