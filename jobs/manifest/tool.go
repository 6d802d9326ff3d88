package manifest

import (
	"slices"
	"strings"
	"sync"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// Tool describes something that a model may call. Checks, privacy, a proposal's warnings and the model's reference follow from it.
type Tool struct {
	Name string
	// Use completes "lets the model …", for a proposal.
	Use message.Message
	// InJobs says that payload.tools may list it. InChat says that an owner's DM always has it,
	// and Optional that chat.tools may add it.
	InJobs, InChat, Optional bool
	// Reads says that it shows the model something from outside the turn.
	Reads bool
	// Harmful says that it can change things outside Vigil.
	Harmful bool
	// Files says that it works in the folder of the file tools.
	Files bool
	// Private names what it reads that only the job's owner may see, or is empty.
	Private string
	// Server is the MCP server that has it, or empty for a built-in tool.
	Server string
}

// The names of the built-in tools.
const (
	Remember  = "remember"
	Resolve   = "resolve"
	Recall    = "recall"
	Remind    = "remind"
	Fetch     = "fetch"
	SearchWeb = "search"
	ReadFile  = "readFile"
	WriteFile = "writeFile"
	EditFile  = "editFile"
	State     = "state"
	Shell     = "shell"
)

// Tools returns the built-in tools.
var Tools = sync.OnceValue(func() []Tool {
	return []Tool{
		{Name: Remember, InChat: true},
		{Name: Resolve, InChat: true},
		{Name: Recall, Use: message.New("power.tool.recall"), InJobs: true, InChat: true, Reads: true, Private: "memory"},
		{Name: Remind, InChat: true},
		{Name: Fetch, Use: message.New("power.tool.fetch"), InJobs: true, InChat: true, Reads: true},
		{Name: SearchWeb, Use: message.New("power.tool.search"), InJobs: true, InChat: true, Reads: true},
		{Name: ReadFile, Use: message.New("power.tool.readFile"), InJobs: true, InChat: true, Reads: true, Files: true, Private: "notes"},
		{Name: WriteFile, Use: message.New("power.tool.writeFile"), InJobs: true, InChat: true, Harmful: true, Files: true},
		{Name: EditFile, Use: message.New("power.tool.editFile"), InJobs: true, Harmful: true, Files: true},
		{Name: State, Use: message.New("power.tool.state"), InJobs: true},
		{Name: Shell, Use: message.New("power.tool.shell"), InJobs: true, Optional: true, Reads: true, Harmful: true},
	}
})

// ToolNames returns the names of the built-in tools that match.
func ToolNames(match func(Tool) bool) (names []string) {
	for _, tool := range Tools() {
		if match(tool) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// ToolList is the tools that a manifest or the settings list: built-in ones, "mcp:<server>" and "mcp:<server>/<tool>".
type ToolList []string

// Describe returns the descriptor of each.
func (l ToolList) Describe() []Tool {
	tools := make([]Tool, len(l))
	for i, name := range l {
		if at := slices.IndexFunc(Tools(), func(t Tool) bool { return t.Name == name }); at >= 0 {
			tools[i] = Tools()[at]
			continue
		}
		server, _, _ := strings.Cut(strings.TrimPrefix(name, "mcp:"), "/")
		use := message.New("power.tool.named", "tool", post.Inline(name))
		tools[i] = Tool{Name: name, Use: use, InJobs: true, Optional: true, Reads: true, Harmful: true, Server: server}
	}
	return tools
}

// Has reports whether the list names this tool.
func (l ToolList) Has(name string) bool { return slices.Contains(l, name) }

// Any reports whether any of the tools matches.
func (l ToolList) Any(match func(Tool) bool) bool { return slices.ContainsFunc(l.Describe(), match) }
