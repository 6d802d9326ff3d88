package proc_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/proc"
)

func shell(script string) proc.Command { return proc.Command{Argv: []string{"sh", "-c", script}} }

func TestRun(t *testing.T) {
	t.Setenv("SECRET", "leaked")
	dir := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(dir, "greet"), []byte("#!/bin/sh\necho \"$1\"\n"), 0o700))
	assert.NoError(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o600))
	unstarted := proc.Output{ExitCode: -1}
	tests := []struct {
		name    string
		command proc.Command
		want    proc.Output
		err     string
	}{
		{"relative path", proc.Command{Argv: []string{"./greet", "$(id); *"}, Dir: dir}, proc.Output{Stdout: "$(id); *\n"}, "<nil>"},
		{"its own PATH", proc.Command{Argv: []string{"greet", "hi"}, Env: []string{"PATH=" + dir}}, proc.Output{Stdout: "hi\n"}, "<nil>"},
		{"no input or environment", shell(`cat; echo "[$SECRET]"`), proc.Output{Stdout: "[]\n"}, "<nil>"},
		{"failure", shell("echo out; echo oops >&2; exit 3"), proc.Output{Stdout: "out\n", Stderr: "oops", ExitCode: 3}, "exit status 3: oops"},
		{"long stderr, cut between words", shell("printf '%099999d %02000d' 1 7 >&2"), proc.Output{Stderr: strings.Repeat("0", 1999) + "7"}, "<nil>"},
		{"empty", proc.Command{}, unstarted, "name a program"},
		{"not installed", proc.Command{Argv: []string{"greet"}, Dir: dir}, unstarted, `"greet" is not on the PATH: install it`},
		{"wrong path", proc.Command{Argv: []string{"./gone"}, Dir: dir}, unstarted, "check its path"},
		{"not executable", proc.Command{Argv: []string{"./plain"}, Dir: dir}, unstarted, "chmod +x"},
		{"wrong folder", proc.Command{Argv: []string{"sh"}, Dir: filepath.Join(dir, "gone")}, unstarted, "correct cwd"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := proc.Run(t.Context(), test.command)
			if got != test.want || !strings.Contains(fmt.Sprint(err), test.err) {
				t.Errorf("got %+v, %v; want %+v, %s", got, err, test.want, test.err)
			}
		})
	}
}

func TestOutputLimit(t *testing.T) {
	got, err := proc.Run(t.Context(), shell("head -c 10485760 /dev/zero"))
	if err != nil || len(got.Stdout) != 10<<20 {
		t.Errorf("at the limit: got %d bytes, %v", len(got.Stdout), err)
	}
	_, err = proc.Run(t.Context(), shell("yes; sleep 1000"))
	if !strings.Contains(fmt.Sprint(err), "more than 10 MiB") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestBackgroundChildIsNotAwaited(t *testing.T) {
	t.Parallel()
	got, err := proc.Run(t.Context(), shell("sleep 1000 & echo $!"))
	assert.NoError(t, err)
	child, err := strconv.Atoi(strings.TrimSpace(got.Stdout))
	assert.NoError(t, err)
	assert.NoError(t, syscall.Kill(child, syscall.SIGKILL))
}

func TestCancelKillsChildrenThatIgnoreTERM(t *testing.T) {
	t.Parallel()
	command := shell("trap '' TERM; sleep 1000 >alive & wait")
	command.Dir = t.TempDir()
	path := filepath.Join(command.Dir, "alive")
	assert.NoError(t, syscall.Mkfifo(path, 0o600))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	outcome := make(chan error)
	go func() {
		_, err := proc.Run(ctx, command)
		outcome <- err
	}()

	// The pipe opens when the child starts, and ends when it dies.
	alive, err := os.Open(path)
	assert.NoError(t, err)
	cancel()
	_, err = io.ReadAll(alive)
	assert.NoError(t, errors.Join(err, alive.Close()))
	if err := <-outcome; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
}
