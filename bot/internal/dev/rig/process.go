package rig

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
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

// CommandOutput runs a command of the program to its end, and returns its standard output. An error includes all that it printed.
func (w *World) CommandOutput(ctx context.Context, binary string, args ...string) (string, error) {
	var out, complaint strings.Builder
	cmd := w.Command(ctx, binary, &out, args...)
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return out.String(), fmt.Errorf("%s: %w\n%s%s", cmd, err, &out, &complaint)
	}
	return out.String(), nil
}

// Record is what every release tells of a run in JSON.
type Record struct {
	ID                            int64
	Outcome, Reason, Detail, Text string
}

// Label is the outcome, with the reason if there is one, as in "silent/when".
func (r Record) Label() string { return strings.TrimSuffix(r.Outcome+"/"+r.Reason, "/") }

// History asks a build for a job's records, newest first. Unlike OpenStore, it leaves an older release's database as it is.
func (w *World) History(ctx context.Context, binary, job string) ([]Record, error) {
	out, err := w.CommandOutput(ctx, binary, "--json", "history", job)
	if err != nil {
		return nil, err
	}
	var records []Record
	err = json.Unmarshal([]byte(out), &records)
	return records, err
}
