package source

import (
	"context"
	"strings"

	"github.com/vigil/vigil/jobs/proc"
)

func commandKind() kind {
	return kind{
		required: []string{"run"},
		optional: []string{"cwd", "env"},
		fields:   []field{textField, jsonField, exitCodeField},
		portable: true,
		read:     readCommand,
	}
}

func readCommand(ctx context.Context, r request) (Look, error) {
	result, err := proc.Run(ctx, proc.Command{Argv: r.spec.Run, Dir: Path(r.Dir, r.spec.Cwd), Env: r.Env.ForCommand(r.spec.Env)})
	return Look{Text: strings.TrimRight(result.Stdout, "\r\n"), ExitCode: result.ExitCode}, err
}
