package proc

import (
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// termGrace is how long a program has between TERM and KILL.
	termGrace = time.Second
	// pipeGrace is how long output is awaited after a program's exit, in case a child holds the pipe.
	pipeGrace = 500 * time.Millisecond
	tailSize  = 2 << 10
)

// Process is a started program.
type Process struct {
	cmd    *exec.Cmd
	stderr tail
	done   chan struct{}
	err    error
	stop   sync.Once
}

// Start starts a command that may run for long. A nil stdin is empty.
func Start(c Command, stdin io.Reader, stdout io.Writer) (*Process, error) {
	path, err := c.program()
	if err != nil {
		return nil, err
	}
	p := &Process{done: make(chan struct{})}
	p.cmd = &exec.Cmd{
		Path: path, Args: c.Argv, Dir: c.Dir,
		Env:   append([]string{}, c.Env...), // Never nil, which would pass on our secrets.
		Stdin: stdin, Stdout: stdout, Stderr: &p.stderr,
		// A new session is a new group with no terminal, so a password prompt fails instead of waiting.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   pipeGrace,
	}
	if err := p.cmd.Start(); err != nil {
		return nil, c.cannotStart(err)
	}
	go func() {
		defer close(p.done)
		p.err = p.cmd.Wait()
	}()
	return p, nil
}

// Done is closed once the program has exited and its output is read.
func (p *Process) Done() <-chan struct{} { return p.done }

// Err waits for Done and says how the program failed, if it did.
func (p *Process) Err() error {
	<-p.done
	return exitError(p.err, p.Stderr())
}

// Stderr returns the last 2 KiB of standard error so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// Stop ends the whole group, with TERM and then KILL, and waits for Done.
func (p *Process) Stop() {
	p.stop.Do(func() {
		group := -p.cmd.Process.Pid
		_ = syscall.Kill(group, syscall.SIGTERM) // The group may be gone already.
		select {
		case <-p.done:
		case <-time.After(termGrace):
		}
		_ = syscall.Kill(group, syscall.SIGKILL)
		<-p.done
	})
}

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	kept []byte
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data[max(0, len(data)-tailSize):]...)
	t.kept = t.kept[max(0, len(t.kept)-tailSize):]
	return len(data), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.ToValidUTF8(string(t.kept), "")
	if len(t.kept) == tailSize { // The first word may be the end of a secret, which could no longer be recognised and hidden.
		text = strings.TrimLeftFunc(text, func(r rune) bool { return r > ' ' && r <= '~' })
	}
	return strings.TrimSpace(text)
}
