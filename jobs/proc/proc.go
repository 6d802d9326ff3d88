// Package proc runs programs, each in a process group of its own, so that
// stopping one stops whatever it started.
package proc

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/limit"
	"github.com/vigil/vigil/jobs/message"
)

const (
	maxOutput = 10 << 20
	// maxRunning keeps jobs that are due together from using up the processes and open files.
	maxRunning = 512
)

// running is the whole program's, as are the resources that it guards.
var running limit.Group

// Command is a program to run. No shell reads its arguments.
type Command struct {
	// Argv[0] is a path, relative to Dir, or a name to find on the PATH: Env's, if it has one.
	Argv []string
	Dir  string
	// Env is the program's whole environment. Nothing is inherited, even if it is nil.
	Env []string
}

// Output is what a program left.
type Output struct {
	Stdout string
	// Stderr is the last 2 KiB of standard error.
	Stderr string
	// ExitCode is -1 if the program did not start, or a signal ended it.
	ExitCode int
}

// Run runs a command, with no input, until it exits, ctx ends, or its output
// passes 10 MiB. The Output holds what was seen even when there is an error,
// which is a *fault.Error. What a program leaves running in the background after
// its own exit is neither awaited nor stopped. While 512 commands run, another waits
// for its turn, or until ctx ends.
func Run(ctx context.Context, c Command) (Output, error) { return runAmong(ctx, c, maxRunning) }

func runAmong(ctx context.Context, c Command, most int) (Output, error) {
	if ctx.Err() != nil {
		return Output{ExitCode: -1}, interrupted(ctx, false)
	}
	leave, err := running.Enter(ctx, "", most)
	if errors.Is(err, context.DeadlineExceeded) {
		crowded := fault.Error{Retryable: true, Err: err}
		return Output{ExitCode: -1}, crowded.Saying(message.New("program.crowded", "limit", most), message.New("program.crowdedCure"))
	}
	if err != nil {
		return Output{ExitCode: -1}, interrupted(ctx, false)
	}
	defer leave()
	stdout := &boundedBuffer{full: make(chan struct{})}
	p, err := Start(c, nil, stdout)
	if err != nil {
		return Output{ExitCode: -1}, err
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
		err = fault.New(message.New("program.printedTooMuch"), message.New("program.printedTooMuchCure"))
	}
	return Output{Stdout: stdout.kept.String(), Stderr: p.Stderr(), ExitCode: p.cmd.ProcessState.ExitCode()}, err
}

func interrupted(ctx context.Context, started bool) error {
	e := fault.Error{Ambiguous: started, Err: ctx.Err()}
	if errors.Is(e.Err, context.DeadlineExceeded) {
		return e.Saying(message.New("program.timedOut"), message.New("program.timedOutCure"))
	}
	return e.Saying(message.New("program.stopped"))
}

// exitError adds a program's last words to how it ended.
func exitError(err error, stderr string) error {
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // The latter is a success whose pipe a child still holds.
		return nil
	}
	cause := message.New("program.ended", "how", err)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		cause = message.New("program.exited", "status", exit.ExitCode())
	}
	if stderr != "" {
		cause = message.New("program.lastWords", "ending", cause, "words", stderr)
	}
	return fault.Error{Err: err}.Saying(cause)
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
