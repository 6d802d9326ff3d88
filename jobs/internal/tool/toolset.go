// Package tool is what a model may do during a turn, a file for each sort of tool.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Toolset makes one turn's tools, and holds what they have done.
type Toolset struct {
	Snapshot *workspace.Snapshot
	MCP      *mcp.Pool
	// Search may be nil, and then the tool of that name fails.
	Search func(ctx context.Context, query string) ([]search.Hit, error)
	// Memory has no Owner in a turn that may reach nothing private.
	Memory memory.Memory
	// NotesOwner is that fact's value.
	NotesOwner string
	// Watches are those that the turn was shown.
	Watches []store.Note
	// BeforeEffect is called before anything that must not happen twice. An error forbids it.
	BeforeEffect func(context.Context) error
	// Ask, unless nil, gets a person's consent to a call that may change something. An error forbids it.
	Ask   func(ctx context.Context, tool, arguments string) error
	Trail Trail

	// Staged is stored with the turn's result, or not at all.
	Staged

	// job is nil in chat. ForJob sets it, with cwd, which is "" for a job that has none, and the skills' folders.
	job    *workspace.Job
	cwd    string
	skills []string
}

// Staged is what a turn's tools want stored.
type Staged struct {
	Notes    []store.Note
	Resolved []int64
	// State is the job's saved values, as the turn has left them.
	State map[string]any
}

// Tools returns the named tools, and readFile if the job has skills. Only an MCP server
// that cannot be reached is an error, and the other tools are returned with it.
func (k *Toolset) Tools(ctx context.Context, names []string) (tools []agent.Tool, err error) {
	if len(k.skills) > 0 {
		names = append(slices.Clip(names), "readFile")
	}
	offered := map[string]bool{}
	for _, name := range names {
		named, failure := k.named(ctx, name)
		if failure != nil {
			err = failure
		}
		for _, tool := range named {
			if !offered[tool.Name] {
				offered[tool.Name] = true
				tools = append(tools, tool)
			}
		}
	}
	return tools, err
}

// named returns the built-in tool of this name, or those that an MCP server has under it.
func (k *Toolset) named(ctx context.Context, name string) ([]agent.Tool, error) {
	builtIn := map[string]func() agent.Tool{
		"fetch": k.fetch, "search": k.search, "readFile": k.readFile, "writeFile": k.writeFile, "editFile": k.editFile, "shell": k.shell,
		"remember": k.remember, "resolve": k.resolve, "recall": k.recall, "remind": k.remind, "state": k.state,
	}
	if build, ok := builtIn[name]; ok {
		tool := build()
		tool.Reads = func(arguments json.RawMessage) bool { return onlyReads(name, arguments) }
		return []agent.Tool{tool}, nil
	}
	return k.served(ctx, strings.TrimPrefix(name, "mcp:"))
}

// onlyReads reports whether a call of a built-in tool changes nothing, so that it may be made again with no model.
func onlyReads(name string, arguments json.RawMessage) bool {
	switch name {
	case "fetch", "search", "readFile", "recall":
		return true
	case "shell":
		var a ShellArguments
		return json.Unmarshal(arguments, &a) == nil && a.ReadOnly
	case "state":
		var a stateArguments
		return json.Unmarshal(arguments, &a) == nil && a.Value == nil
	}
	return false
}

// Outside marks a tool whose results others may have written.
func (k *Toolset) Outside(tool agent.Tool) agent.Tool {
	call := tool.Call
	tool.Call = func(ctx context.Context, arguments json.RawMessage) (string, error) {
		var decoded any
		_ = json.Unmarshal(arguments, &decoded) // the tool refuses what does not parse
		k.Trail.wrote(fmt.Sprint(decoded))
		result, err := call(ctx, arguments)
		k.Trail.Tainted = true
		if err == nil {
			k.Trail.Show(result)
		}
		return result, err
	}
	return tool
}

// Quote is Outside and Data for a tool that only sometimes shows outside text. written is what the model gave it.
func (k *Toolset) Quote(text, written string) string {
	k.Trail.wrote(written)
	k.Trail.Tainted = true
	quoted := k.Data("source", text)
	k.Trail.Show(quoted)
	return quoted
}

// change clears the way for a call that may change something outside.
func (k *Toolset) change(ctx context.Context, tool, arguments string) error {
	if k.Ask != nil {
		if err := k.Ask(ctx, tool, arguments); err != nil {
			return err
		}
	}
	return k.BeforeEffect(ctx)
}

func (k *Toolset) now() time.Time { return k.Memory.Now }
