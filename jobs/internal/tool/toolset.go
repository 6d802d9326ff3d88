// Package tool is what a model may do during a turn, a file for each sort of tool.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/browser"
	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/memory"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/search"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Toolset makes one turn's tools, and holds what they have done.
type Toolset struct {
	Snapshot *workspace.Snapshot
	MCP      *mcp.Pool
	// Browser may be nil, and then fetch fails on a page that needs one.
	Browser *browser.Pool
	// Search may be nil, and then the tool of that name fails.
	Search func(ctx context.Context, query string) ([]search.Hit, error)
	// Memory has no Owner in a turn that may reach nothing private.
	Memory memory.Memory
	// Sightings, unless nil, adds to recall what jobs have read of some words.
	Sightings func(ctx context.Context, words string) (string, error)
	// NotesOwner is the owner whose folder is notes/ itself.
	NotesOwner string
	// Watches are those that the turn was shown.
	Watches []store.Note
	// QuietUntil is when the quiet that the owner has asked for ends.
	QuietUntil time.Time
	// BeforeEffect is called before anything that must not happen twice. An error forbids it.
	BeforeEffect func(context.Context) error
	// Ask, unless nil, gets a person's consent to a call that may change something. An error forbids it.
	Ask   func(ctx context.Context, tool, arguments string) error
	Trail Trail
	// Reads is what the turn has read. The toolsets of one run share it. If it is nil, the toolset makes its own.
	Reads *Reads
	// PageState, unless nil, gives what a job remembers of a page that it fetches.
	PageState func(ctx context.Context, address string, s *source.Source) (source.State, error)

	// Staged is stored with the turn's result, or not at all.
	Staged

	// job is nil in chat. ForJob sets it, with cwd, which is "" for a job that has none, and the skills' folders.
	job    *workspace.Job
	cwd    string
	skills []string
	// sent are the files that readFile reads by name in chat.
	sent []store.SentFile
}

// Staged is what a turn's tools want stored.
type Staged struct {
	Notes    []store.Note `json:"-"`
	Resolved []int64      `json:"resolved,omitempty"`
	// State is the job's saved values, as the turn has left them.
	State map[string]any `json:"state,omitempty"`
}

// Tools returns the named tools, and readFile if the job has skills. Only an MCP server
// that cannot be reached is an error, and the other tools are returned with it.
func (ts *Toolset) Tools(ctx context.Context, names []string) (tools []agent.Tool, err error) {
	if len(ts.skills) > 0 {
		names = append(slices.Clip(names), manifest.ReadFile)
	}
	ts.Reads = cmp.Or(ts.Reads, &Reads{})
	offered := map[string]bool{}
	for _, name := range names {
		named, failure := ts.named(ctx, name)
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

// named returns the built-in tool of this name, or those that an MCP server has under it. Package manifest describes each.
func (ts *Toolset) named(ctx context.Context, name string) (tools []agent.Tool, err error) {
	builtIn := map[string]func() agent.Tool{
		manifest.Fetch: ts.fetch, manifest.SearchWeb: ts.search, manifest.Shell: ts.shell,
		manifest.ReadFile: ts.readFile, manifest.WriteFile: ts.writeFile, manifest.EditFile: ts.editFile,
		manifest.Remember: ts.remember, manifest.Resolve: ts.resolve, manifest.Recall: ts.recall, manifest.Remind: ts.remind, manifest.State: ts.state,
	}
	about := manifest.ToolList{name}.Describe()[0]
	if about.Server == "" {
		tools = []agent.Tool{builtIn[name]()}
	} else {
		tools, err = ts.served(ctx, strings.TrimPrefix(name, "mcp:"))
	}
	for i := range tools {
		if tools[i].Reads == nil {
			tools[i].Reads = func(json.RawMessage) bool { return about.Reads && !about.Harmful }
		}
		tools[i].MaxTokens = max(tools[i].MaxTokens, ts.resultTokens())
		tools[i] = ts.Reads.through(tools[i], about.Reads)
		if about.Reads {
			tools[i] = ts.Outside(tools[i])
		}
	}
	return tools, err
}

// Outside marks a tool whose results others may have written.
func (ts *Toolset) Outside(tool agent.Tool) agent.Tool {
	call := tool.Call
	tool.Call = func(ctx context.Context, arguments json.RawMessage) (agent.Output, error) {
		var decoded any
		_ = json.Unmarshal(arguments, &decoded) // the tool refuses what does not parse
		ts.Trail.wrote(fmt.Sprint(decoded))
		result, err := call(ctx, arguments)
		ts.Trail.Tainted = true
		if err == nil {
			ts.Trail.Show(result.Text)
		}
		return result, err
	}
	return tool
}

// Quote is Outside and Data for a tool that only sometimes shows outside text. written is what the model gave it.
func (ts *Toolset) Quote(text, written string) string {
	ts.Trail.wrote(written)
	ts.Trail.Tainted = true
	quoted := ts.Data("source", text).Text
	ts.Trail.Show(quoted)
	return quoted
}

// change clears the way for a call that may change something outside.
func (ts *Toolset) change(ctx context.Context, tool, arguments string) error {
	if ts.Ask != nil {
		if err := ts.Ask(ctx, tool, arguments); err != nil {
			return err
		}
	}
	return ts.BeforeEffect(ctx)
}

func (ts *Toolset) now() time.Time { return ts.Memory.Now }

// Data marks a result as untrusted, and cuts it so that the closing tag stays.
func (ts *Toolset) Data(name, text string) agent.Output {
	const tagTokens = 50
	text = ts.Snapshot.Env.Redact(text)
	shown := agent.Clip(text, ts.resultTokens()-tagTokens)
	return agent.Output{Text: agent.Data(name, shown), Digest: reuse.Fingerprint(text), Partial: shown != text}
}

// resultTokens is the room for a result that cannot be read on. A job has more, since nobody is there to ask for the rest.
func (ts *Toolset) resultTokens() int {
	if ts.job != nil {
		return agent.StepTokens
	}
	return agent.ResultTokens
}

// ErrDryRun is the error of what a dry run does not do.
var ErrDryRun = errors.New("not run: this is a dry run")
