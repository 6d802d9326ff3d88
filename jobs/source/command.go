package source

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/secret"
)

type commandConfig struct {
	Run manifest.Argv     `toml:"run" rule:"required" doc:"An argv list, or a string for sh -c."`
	Cwd string            `toml:"cwd" rule:"path" doc:"The folder to run in. Default: the workspace."`
	Env map[string]string `toml:"env" doc:"More environment variables. ${NAME} comes from the environment."`
}

var exitCodeField = newField("exitCode", func(l Look) int { return l.ExitCode })

func commandKind() kind {
	return kind{name: "command", config: commandConfig{}, fields: []field{textField, jsonField, exitCodeField}, portable: true}
}

func (c commandConfig) access() Access {
	command := Command(c)
	return Access{Command: &command, Secrets: command.Variables(), subject: []string{c.Run.String(), c.Cwd}}
}

func (c commandConfig) read(ctx context.Context, r request) (Look, error) {
	command, err := Command(c).Resolve(r.Dir, r.Env)
	if err != nil {
		return Look{}, err
	}
	output, err := proc.Run(ctx, command)
	return Look{Text: strings.TrimRight(output.Stdout, "\r\n"), ExitCode: output.ExitCode}, err
}

// Variables returns the names that the command's env uses as ${NAME}.
func (c Command) Variables() []string { return secret.References(slices.Sorted(maps.Values(c.Env))...) }

// Resolve returns the command as it is run in the workspace at dir.
func (c Command) Resolve(dir string, env *secret.Env) (proc.Command, error) {
	more, err := env.ExpandAll(c.Env)
	return proc.Command{Argv: c.Run, Dir: Path(dir, c.Cwd), Env: env.ForCommand(more)}, err
}
