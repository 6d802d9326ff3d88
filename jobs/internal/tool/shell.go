package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/prompts"
)

// callTimeout bounds a command or an MCP call, within the turn's own limit.
const callTimeout = 5 * time.Minute

// ShellArguments are those of a call of shell.
type ShellArguments struct {
	Command string
	// ReadOnly is the model's word that the command changes nothing, so that it may be
	// run again to see whether a silence still holds. It relaxes no guard.
	ReadOnly bool
}

func (ts *Toolset) shell() agent.Tool {
	tool := agent.NewTool("shell", func(ctx context.Context, a ShellArguments) (agent.Output, error) {
		if strings.TrimSpace(a.Command) == "" {
			return agent.Output{}, errors.New("command is empty")
		}
		if err := ts.change(ctx, "shell", a.Command); err != nil {
			return agent.Output{}, err
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		result, err := proc.Run(ctx, proc.Command{
			Argv: []string{"sh", "-c", a.Command},
			Dir:  cmp.Or(ts.cwd, ts.Snapshot.Dir),
			Env:  ts.Snapshot.Env.ForCommand(nil),
		})
		// These are the shell's own words for a command that it could not run. Any other status is an answer.
		const cannotExecute, notFound = 126, 127
		if err != nil && (result.ExitCode == cannotExecute || result.ExitCode == notFound || result.ExitCode < 0) {
			return ts.Data("output", result.Stdout), err
		}
		if err != nil {
			return ts.Data("output", agent.Join(prompts.Phrase("toolError", err), result.Stdout)), nil
		}
		return ts.Data("output", agent.Join(result.Stdout, result.Stderr)), nil
	})
	if ts.job != nil && ts.job.Spec.Reuse > 0 {
		tool.Description, tool.Parameters = prompts.Tool("shell with reuse")
	}
	if ts.cwd != "" {
		tool.Description = prompts.Phrase("shellIn", ts.cwd)
	}
	tool.Reads = func(arguments json.RawMessage) bool {
		var a ShellArguments
		return json.Unmarshal(arguments, &a) == nil && a.ReadOnly
	}
	return tool
}
