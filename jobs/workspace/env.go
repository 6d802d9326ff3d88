package workspace

import (
	"errors"

	"github.com/vigil/vigil/jobs/mcp"
	"github.com/vigil/vigil/jobs/message"
)

// The variables that Vigil itself reads.
const (
	BotTokenVar    = "SLACK_BOT_TOKEN"
	AppTokenVar    = "SLACK_APP_TOKEN"
	SlackURLVar    = "SLACK_API_URL"
	DatabaseURLVar = "VIGIL_DATABASE_URL"
	StateDirVar    = "VIGIL_STATE_DIR"
)

// Server says how to reach one of the settings' MCP servers.
func (s *Snapshot) Server(name string) (mcp.Server, error) {
	spec, ok := s.Settings.MCP[name]
	if !ok {
		return mcp.Server{}, message.Error("mcpServer.undefined", "server", name, "file", SettingsPath)
	}
	env, envErr := s.Env.ExpandAll(spec.Env)
	headers, headersErr := s.Env.ExpandAll(spec.Headers)
	url, urlErr := s.Env.Expand(spec.URL)
	server := mcp.Server{Name: name, Argv: spec.Command, Env: s.Env.ForServer(env), Dir: s.Dir, URL: url, Headers: headers}
	return server, errors.Join(envErr, headersErr, urlErr)
}

// OnSlack reports whether the workspace has Slack, and not only the console.
func (s *Snapshot) OnSlack() bool { return s.Env.Get(BotTokenVar) != "" }
