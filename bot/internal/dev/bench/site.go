package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/vigil/vigil/bot/internal/dev/rig"
	"github.com/vigil/vigil/bot/internal/dev/slacktest"
	"github.com/vigil/vigil/jobs/llmtest"
	"github.com/vigil/vigil/jobs/workspace"
)

// site is a workspace with its fakes, served by the real binary.
type site struct {
	*rig.World
	binary  string
	process *exec.Cmd
	log     *journal
	// ended is closed when the process has exited.
	ended chan struct{}
}

// newSite makes a workspace with these files, by path, for a build of the program to serve.
func (b *bench) newSite(binary string, files map[string]string) (*site, error) {
	world, err := newWorld(b.scratch, nil, files)
	return &site{World: world, binary: binary}, err
}

// start runs `vigil serve`, and returns how long it took to connect to Slack.
func (s *site) start(ctx context.Context) (time.Duration, error) {
	if err := s.Slack.WaitDisconnected(ctx); err != nil {
		return 0, err
	}
	s.log = &journal{}
	process := s.Command(ctx, s.binary, s.log, "serve")
	ended := make(chan struct{})
	began := time.Now()
	if err := process.Start(); err != nil {
		return 0, err
	}
	s.process, s.ended = process, ended
	alive, died := context.WithCancel(ctx)
	go func() {
		defer close(ended)
		defer died()
		_ = process.Wait() // The method stop reads the status.
	}()
	if err := s.Slack.WaitConnected(alive); err != nil {
		return 0, fmt.Errorf("%s did not connect: %w\n%s", filepath.Base(s.binary), err, s.log)
	}
	return time.Since(began), nil
}

// stop ends the process, if there is one, as a service manager would.
func (s *site) stop() error {
	process := s.process
	if process == nil {
		return nil
	}
	s.process = nil
	_ = process.Process.Signal(syscall.SIGTERM) // This fails if the process has exited, which its status then shows.
	<-s.ended
	if !process.ProcessState.Success() {
		return fmt.Errorf("the program ended with %s\n%s", process.ProcessState, s.log)
	}
	return nil
}

func (s *site) restart(ctx context.Context) (time.Duration, error) {
	if err := s.stop(); err != nil {
		return 0, err
	}
	return s.start(ctx)
}

// close stops everything, and adds to *err what went wrong with that.
func (s *site) close(err *error) {
	*err = errors.Join(*err, s.stop())
	s.Close()
}

// calls has the model stay silent, and hands over the first so many calls to it.
func (s *site) calls(most int) <-chan llmtest.Call {
	calls := make(chan llmtest.Call, most)
	s.Model.Script(func(c llmtest.Call) llmtest.Reply {
		select {
		case calls <- c:
		default:
		}
		return llmtest.Say("NO_REPLY")
	})
	return calls
}

// chat has the owner ask a question, waits for the answer, and returns how long it took the question to reach the model.
func (s *site) chat(ctx context.Context) (time.Duration, error) {
	s.Model.Script(converse)
	s.Model.Forget()
	posts := len(s.Slack.Posts())
	began := time.Now()
	if _, err := s.Slack.Say(ctx, slacktest.Message{Text: question(posts)}); err != nil {
		return 0, err
	}
	if _, err := s.Slack.WaitPosts(ctx, posts+1); err != nil {
		return 0, err
	}
	for _, call := range s.Model.Calls() {
		if isChat(call) {
			return call.At.Sub(began), nil
		}
	}
	return 0, fmt.Errorf("a question reached no model\n%s", s.log)
}

func receive[T any](ctx context.Context, from <-chan T) (value T, err error) {
	select {
	case value = <-from:
		return value, nil
	case <-ctx.Done():
		return value, ctx.Err()
	}
}

func sleepUntil(ctx context.Context, t time.Time) error {
	_, err := receive(ctx, time.After(time.Until(t)))
	return err
}

// journal keeps a process's output. It is safe for concurrent use.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
	// loaded, unless nil, gets the time at which the next snapshot is taken up.
	loaded chan time.Time
}

func (j *journal) Write(lines []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.loaded != nil && strings.Contains(string(lines), "msg=loaded") {
		j.loaded <- time.Now()
		j.loaded = nil
	}
	return j.text.Write(lines)
}

func (j *journal) nextLoad() <-chan time.Time {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.loaded = make(chan time.Time, 1)
	return j.loaded
}

func (j *journal) String() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.String()
}

// newWorld starts the fakes, and makes a workspace within scratch that has these files, by path.
// Any text given for the settings is added to those that name the fakes. now may be nil.
func newWorld(scratch string, now func() time.Time, files map[string]string) (*rig.World, error) {
	dir, err := os.MkdirTemp(scratch, "workspace")
	if err != nil {
		return nil, err
	}
	world, err := rig.NewWorld(dir, now)
	if err != nil {
		return nil, err
	}
	for path, text := range files {
		if path == workspace.SettingsPath {
			text = world.Settings() + text
		}
		if err := world.Write(path, text); err != nil {
			world.Close()
			return nil, err
		}
	}
	return world, nil
}
