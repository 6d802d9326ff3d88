// Package proc runs programs, each in a process group of its own, so that
// stopping one stops whatever it started.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"

	"github.com/vigil/vigil/jobs/fault"
)

const maxOutput = 10 << 20

// Command is a program to run. No shell reads its arguments.
type Command struct {
	// Argv[0] is a path, relative to Dir, or a name to find on the PATH: Env's, if it has one.
	Argv []string
	Dir  string
	// Env is the program's whole environment. Nothing is inherited, even if it is nil.
	Env []string
}

// Result is what a program left.
type Result struct {
	Stdout string
	// Stderr is the last 2 KiB of standard error.
	Stderr string
	// ExitCode is -1 if the program did not start, or a signal ended it.
	ExitCode int
}

// Run runs a command, with no input, until it exits, ctx ends, or its output
// passes 10 MiB. The Result holds what was seen even when there is an error,
// which is a *fault.Error. What a program leaves running in the background after
// its own exit is neither awaited nor stopped.
func Run(ctx context.Context, c Command) (Result, error) {
	if ctx.Err() != nil {
		return Result{ExitCode: -1}, interrupted(ctx, false)
	}
	stdout := &boundedBuffer{full: make(chan struct{})}
	p, err := Start(c, nil, stdout)
	if err != nil {
		return Result{ExitCode: -1}, err
	}
	select {
	case <-p.Done():
		err = p.Err()
	case <-stdout.full:
		p.Stop()
	case <-ctx.Done():
		p.Stop()
		err = interrupted(ctx, true)
	}
	if stdout.overflowed {
		err = &fault.Error{Cause: "the command printed more than 10 MiB", Cure: "have it print less, with head or grep"}
	}
	return Result{Stdout: stdout.kept.String(), Stderr: p.Stderr(), ExitCode: p.cmd.ProcessState.ExitCode()}, err
}

func interrupted(ctx context.Context, started bool) error {
	e := &fault.Error{Cause: "the command was stopped", Unclear: started, Err: ctx.Err()}
	if errors.Is(e.Err, context.DeadlineExceeded) {
		e.Cause, e.Cure = "the command did not finish in time", "raise timeout"
	}
	return e
}

// exitError adds a program's last words to how it ended.
func exitError(err error, stderr string) error {
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // The latter is a success whose pipe a child still holds.
		return nil
	case stderr == "":
		return &fault.Error{Cause: err.Error(), Err: err}
	default:
		return &fault.Error{Cause: fmt.Sprintf("%v: %s", err, stderr), Err: err}
	}
}

// boundedBuffer closes full at the first write that would take it past maxOutput.
type boundedBuffer struct {
	kept       bytes.Buffer
	overflowed bool
	full       chan struct{}
}

func (b *boundedBuffer) Write(data []byte) (int, error) {
	if b.kept.Len()+len(data) > maxOutput {
		b.overflowed = true
		close(b.full) // The error ends the copying, so no write follows.
		return 0, io.ErrShortWrite
	}
	return b.kept.Write(data)
}
