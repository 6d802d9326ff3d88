package console

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
)

// Listen hands each typed line to h as coming from user. At a terminal it reads on
// while h works. It returns nil at the end of input, once every command has been
// answered; or on /quit or the end of ctx, which cancel the commands. A read
// cannot be interrupted, so one may still be waiting on the input afterwards.
func (c *Console) Listen(ctx context.Context, user string, h view.Handler) error {
	s := &session{Console: c, user: user, handler: h, input: newInput(c.in)}
	defer s.work.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	for {
		line, err := s.input.line(ctx)
		if ctx.Err() != nil || line == "/quit" {
			return nil
		}
		if err != nil {
			s.work.Wait()
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		s.take(ctx, line)
		if s.input.scripted {
			s.work.Wait()
		}
	}
}

// session is one call of Listen.
type session struct {
	*Console
	user    string
	handler view.Handler
	input   input
	work    sync.WaitGroup
}

func (s *session) take(ctx context.Context, line string) {
	command, isCommand := strings.CutPrefix(line, "/")
	button, offered := s.latest(post.Action(strings.ToLower(line)), "")
	switch {
	case isCommand:
		s.command(ctx, command)
	case offered && view.Decides(button.Action):
		s.click(ctx, button)
	case line != "":
		s.say(ctx, line)
	}
}

func (s *session) say(ctx context.Context, text string) {
	m := view.Incoming{User: s.user, Channel: direct(s.user), TS: s.timestamp(), Text: text, Direct: true}
	if err := s.handler.Hear(ctx, m); err != nil {
		s.show(view.View{view.Entry{Tone: view.Bad, Title: s.words(message.New("console.notStored")), Lines: []string{s.words(message.Of(err))}}})
	}
}

// command takes a button's action alone for the latest such button.
func (s *session) command(ctx context.Context, line string) {
	name, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimSpace(rest)
	action := post.Action(name)
	button, offered := s.latest(action, rest)
	switch {
	case name == "vigil":
		s.command(ctx, rest)
	case offered:
		s.click(ctx, button)
	case !onlyButton(action):
		s.work.Go(func() { s.show(s.handler.Command(ctx, s.user, line)) })
	case rest != "": // Posts and requests outlive the process.
		s.click(ctx, post.Button{Action: action, Value: rest})
	case view.Decides(action):
		s.show(view.View{view.Note(s.words(message.New("console.noRequest", "action", action)))})
	default:
		s.show(view.View{view.Note(s.words(message.New("console.noChoice", "action", action)))})
	}
}

func (s *session) click(ctx context.Context, button post.Button) {
	answer := func() {
		clicked := s.handler.Click(ctx, s.user, button)
		if button.Action == post.Secret && len(clicked.Secrets) > 0 {
			s.askSecrets(ctx, button, clicked.Secrets)
			return
		}
		if clicked.Settled != "" {
			s.withdraw(button)
		}
		s.show(append(view.View{view.Text(clicked.Settled)}, clicked.Answer...))
	}
	if button.Action == post.Secret {
		answer() // The next lines may be secrets, so nothing else reads meanwhile.
	} else {
		s.work.Go(answer)
	}
}

// askSecrets reads a line for each name. If the input ends first, nothing is kept.
func (s *session) askSecrets(ctx context.Context, opener post.Button, names []string) {
	keeper, ok := s.handler.(view.SecretKeeper)
	if !ok {
		return
	}
	secrets := view.Secrets{}
	for _, name := range names {
		s.show(view.View{view.Text(s.words(message.New("console.askSecret", "name", name)))})
		value, err := s.input.hiddenLine(ctx)
		if err != nil {
			return
		}
		if value != "" {
			secrets[name] = value
		}
	}
	s.show(keeper.KeepSecrets(ctx, s.user, opener, secrets))
}
