package manifest

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// Payload is what a run does once `when` holds.
type Payload struct {
	Kind    PayloadKind       `toml:"kind" rule:"required" doc:"What sort of work this is."`
	Message string            `toml:"message" doc:"agentTurn: the instructions, a template."`
	File    string            `toml:"file" doc:"agentTurn, heartbeat: a .md file under prompts/. Default HEARTBEAT.md for a heartbeat."`
	Text    string            `toml:"text" doc:"systemEvent, message: the text, a template."`
	Tools   ToolList          `toml:"tools" doc:"What the model may call: fetch, search, readFile, writeFile, editFile, recall, state, shell, mcp:<server>, mcp:<server>/<tool>."`
	Skills  []string          `toml:"skills" doc:"Folders with a SKILL.md, whose instructions the model is given."`
	Run     Argv              `toml:"run" doc:"command: an argv list, or a string for sh -c."`
	Cwd     string            `toml:"cwd" doc:"The folder of a command, or of a model's file tools and shell. Default: the workspace, and notes/ for the file tools."`
	Env     map[string]string `toml:"env" doc:"command: more environment variables."`
}

// keys returns the payload keys that only some kinds take, the main one first.
func (k PayloadKind) keys() []string {
	switch k {
	case AgentTurn:
		return []string{"message", "file"}
	case Heartbeat:
		return []string{"file"}
	case Command:
		return []string{"run", "cwd", "env"}
	default:
		return []string{"text"}
	}
}

// takes reports whether a payload of this kind may have the key. The job's own check
// refuses tools and skills where there is no model, and says so.
func (k PayloadKind) takes(key string) bool {
	switch key {
	case "kind", "tools", "skills":
		return true
	case "cwd":
		return k != Message
	default:
		return slices.Contains(k.keys(), key)
	}
}

func (r *report) payload(p Payload) {
	r.payloadKeys(p)
	r.path("payload.cwd", p.Cwd)
	r.tools("payload.tools", p.Tools, ToolNames(func(t Tool) bool { return t.InJobs }))
	for i, skill := range p.Skills {
		r.path(entry("payload.skills", i), skill)
		if strings.TrimSpace(skill) == "" {
			r.addf(entry("payload.skills", i), "payload.skills has an empty entry: name a folder that holds a SKILL.md")
		}
	}
}

// payloadKeys checks that the keys go with the kind, and give it something to do.
func (r *report) payloadKeys(p Payload) {
	own := p.Kind.keys()
	foreign := slices.DeleteFunc(r.Keys("payload"), p.Kind.takes)
	for _, name := range foreign {
		r.addf("payload."+name, "payload.%s does not go with kind %q, which takes %s", name, p.Kind, either(own))
	}
	empty := strings.TrimSpace(p.Message+p.File+p.Text) == "" && p.Run == nil
	switch {
	case len(foreign) > 0:
	case empty && p.Kind != Heartbeat:
		r.addf("payload."+own[0], "a payload of kind %q has nothing to do: give it %s = \"…\"", p.Kind, own[0])
	case r.Has("payload.message") && r.Has("payload.file"):
		r.addf("payload.file", "payload has both message and file: keep one")
	case r.Has("payload.file") && !isPromptFile(promptPath(p.File)):
		r.addf("payload.file", `payload.file: %q is not a .md file under prompts/: write it like "news.md" or "team/news.md"`, p.File)
	}
}

func promptPath(file string) string { return strings.TrimPrefix(path.Clean(file), "prompts/") }

// isPromptFile also refuses hidden files and folders, which are never loaded.
func isPromptFile(file string) bool {
	return filepath.IsLocal(file) && path.Ext(file) == ".md" && !strings.Contains("/"+file, "/.") &&
		!strings.ContainsFunc(file, func(r rune) bool { return r == '\\' || unicode.IsControl(r) })
}
