package tool

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/prompts"
)

// callTimeout bounds a command or an MCP call, within the turn's own limit.
const callTimeout = 5 * time.Minute

func (k *Kit) shell() agent.Tool {
	return k.Outside(agent.NewTool("shell", func(ctx context.Context, a struct{ Command string }) (string, error) {
		if strings.TrimSpace(a.Command) == "" {
			return "", errors.New("command is empty")
		}
		if err := k.change(ctx, "shell", a.Command); err != nil {
			return "", err
		}
		ctx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		result, err := proc.Run(ctx, proc.Command{Argv: []string{"sh", "-c", a.Command}, Dir: k.Snapshot.Dir, Env: k.Snapshot.Env.ForCommand(nil)})
		if err != nil {
			return k.data("output", agent.Join(prompts.Phrase("toolError", err), result.Stdout)), nil
		}
		return k.data("output", agent.Join(result.Stdout, result.Stderr)), nil
	}))
}
