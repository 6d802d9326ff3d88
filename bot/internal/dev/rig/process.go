package rig

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
)

// Build compiles the program into a folder, and returns its path. The working folder must be in the module.
// The program is stripped, as a release is, which also makes it quicker to link.
func Build(ctx context.Context, folder string) (string, error) {
	binary := filepath.Join(folder, "vigil")
	build := exec.CommandContext(ctx, "go", "build", "-ldflags=-s -w", "-o", binary, "github.com/vigil/vigil/bot/cmd/vigil")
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
