package manifest

// Payload is what a run does once `when` holds.
type Payload struct {
	Kind    PayloadKind       `toml:"kind" rule:"required" doc:"What sort of work this is."`
	Message string            `toml:"message" doc:"agentTurn: the instructions, a template."`
	File    string            `toml:"file" doc:"agentTurn, heartbeat: a .md file under prompts/. Default HEARTBEAT.md for a heartbeat."`
	Text    string            `toml:"text" doc:"systemEvent, message: the text, a template."`
	Tools   []string          `toml:"tools" doc:"What the model may call: fetch, readFile, writeFile, recall, state, shell, mcp:<server>, mcp:<server>/<tool>."`
	Run     Argv              `toml:"run" doc:"command: an argv list, or a string for sh -c."`
	Cwd     string            `toml:"cwd" doc:"command: the folder to run in. Default: the workspace."`
	Env     map[string]string `toml:"env" doc:"command: more environment variables."`
}
