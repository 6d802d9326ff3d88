package source

import (
	"context"
	"encoding/json"
)

func mcpKind() kind {
	return kind{
		required: []string{"server", "tool"},
		optional: []string{"arguments"},
		fields:   []field{textField, jsonField},
		read:     readMCP,
	}
}

func readMCP(ctx context.Context, r request) (Look, error) {
	server, err := r.Server(r.spec.Server)
	if err != nil {
		return Look{}, err
	}
	arguments := json.RawMessage("{}")
	if r.spec.Arguments != nil {
		if arguments, err = encode(r.spec.Arguments); err != nil {
			return Look{}, err
		}
	}
	result, err := r.MCP.Call(ctx, server, r.spec.Tool, arguments)
	return Look{Text: result.Text, JSON: result.Structured}, err
}
