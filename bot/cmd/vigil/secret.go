package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/view"
)

const longestSecret = 64 << 10

type secrets struct {
	Set setSecret `cmd:"" help:"Store a secret, typed unseen or piped in. A running bot takes it up at once."`
}

type setSecret struct {
	Name string `arg:"" help:"The variable, such as OPENAI_API_KEY."`
}

func (s setSecret) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if err := sh.need(); err != nil {
		return command.Answer{}, err
	}
	value, err := readSecret(ctx, s.Name)
	if err != nil {
		return command.Answer{}, err
	} else if value == "" {
		return command.Answer{}, errors.New("nothing was given, so .env is as it was: type or pipe in the value")
	}
	answer := view.View{view.Text(s.Name + " is stored in .env.")}
	if inherited := os.Getenv(s.Name); inherited != "" && inherited != value {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: "This shell's environment has another value, which wins: unset it before you start the bot"})
	}
	return command.Answer{View: answer, JSON: map[string]string{"stored": s.Name}}, dotenv.Set(sh.dir, s.Name, value)
}

func interactive() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stdout.Fd()))
}

// readSecret reads a line unseen from a terminal, and else all of the input.
func readSecret(ctx context.Context, question string) (string, error) {
	type result struct {
		value []byte
		err   error
	}
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, longestSecret+1)) }
	fd := int(os.Stdin.Fd())
	if state, err := term.GetState(fd); err == nil {
		fmt.Fprint(os.Stderr, question+": ")
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(fd, state) }() // after Ctrl-C the read never returns to do so
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	done := make(chan result, 1)
	go func() {
		value, err := read()
		done <- result{value, err}
	}()
	select {
	case <-ctx.Done():
		return "", errors.New("interrupted")
	case r := <-done:
		if len(r.value) > longestSecret {
			return "", errors.New("the value is over 64 KiB: keep it in a file, and store that file's path")
		}
		return strings.TrimSpace(string(r.value)), r.err
	}
}
