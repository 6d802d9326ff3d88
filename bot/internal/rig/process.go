package rig

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// Build compiles the program into a folder, and returns its path. The working folder must be in the module.
// Tests add nothing to env, since another setting would compile most dependencies a second time.
func Build(ctx context.Context, folder string, env ...string) (string, error) {
	binary := filepath.Join(folder, "vigil")
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "github.com/vigil/vigil/bot/cmd/vigil")
	build.Env = append(os.Environ(), env...)
	if said, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building vigil: %w\n%s", err, said)
	}
	return binary, nil
}

// Command returns a call of the program in the world's workspace, which prints to out.
func (w *World) Command(ctx context.Context, binary string, out io.Writer, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = w.Dir, w.Environ(), out, out
	return cmd
}
