package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/vigil/vigil/bot/internal/front"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/post"
)

const maxLine = 1 << 20

// Listen hands each typed line to h as coming from user. At a terminal it reads on
// while h works. It returns nil at the end of input, once every command has been
// answered; or on /quit or the end of ctx, which cancel the commands. A read
// cannot be interrupted, so one may still be waiting on the input afterwards.
func (c *Console) Listen(ctx context.Context, user string, h front.Handler) error {
	s := &session{Console: c, user: user, handler: h}
	defer s.work.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	lines, ended := make(chan string), make(chan error, 1)
	go func() { ended <- c.read(ctx, lines) }()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-ended:
			s.work.Wait()
			return err
		case line := <-lines:
			if line == "/quit" {
				return nil
			}
			if s.take(ctx, line); c.scripted() {
				s.work.Wait()
			}
		}
	}
}

// scripted reports whether the input is a pipe or a file, whose next line may count on the last one's effect.
func (c *Console) scripted() bool {
	file, ok := c.in.(*os.File)
	return ok && !term.IsTerminal(int(file.Fd()))
}

func (c *Console) read(ctx context.Context, lines chan<- string) error {
	scanner := bufio.NewScanner(c.in)
	scanner.Buffer(nil, maxLine)
	for scanner.Scan() {
		select {
		case lines <- strings.TrimSpace(scanner.Text()):
		case <-ctx.Done():
			return nil
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errors.New("a line of input is longer than 1 MiB: put the text in a file under notes/ and name the file")
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("reading the terminal: %w", err)
	}
	return nil
}

// session is one call of Listen.
type session struct {
	*Console
	user    string
	handler front.Handler
	work    sync.WaitGroup
}

func (s *session) take(ctx context.Context, line string) {
	if command, ok := strings.CutPrefix(line, "/"); ok {
		s.command(ctx, command)
	} else if button, ok := s.latest(post.Action(strings.ToLower(line))); ok {
		s.click(ctx, button)
	} else if line != "" {
		s.say(ctx, line)
	}
}

func (s *session) say(ctx context.Context, text string) {
	m := front.Message{User: s.user, Channel: direct(s.user), TS: s.timestamp(), Text: text, Direct: true}
	if err := s.handler.Hear(ctx, m); err != nil {
		s.show(view.View{view.Entry{Tone: view.Bad, Title: "That message was not stored: send it again", Lines: []string{err.Error()}}})
	}
}

func (s *session) command(ctx context.Context, line string) {
	name, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	switch action := post.Action(name); {
	case name == "vigil":
		s.command(ctx, rest)
	case decides(action):
		s.decide(ctx, action, rest)
	default:
		s.work.Go(func() { s.show(s.handler.Command(ctx, s.user, line)) })
	}
}

// decide takes any request that is named, since requests outlive the process.
func (s *session) decide(ctx context.Context, action post.Action, request string) {
	if request != "" {
		s.click(ctx, post.Button{Action: action, Value: request})
	} else if button, ok := s.latest(action); ok {
		s.click(ctx, button)
	} else {
		s.show(view.View{view.Note(fmt.Sprintf("No request is open. To answer an earlier one, name it as it was shown: /%s edit-…", action))})
	}
}

func (s *session) click(ctx context.Context, button post.Button) {
	s.work.Go(func() {
		clicked := s.handler.Click(ctx, s.user, button)
		if clicked.Settled != "" {
			s.settle(button.Value)
		}
		s.show(append(view.View{view.Text(clicked.Settled)}, clicked.Answer...))
	})
}
