package console

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

const maxLine = 1 << 20

// input reads one line at a time, and only when asked, so that a secret's line can be hidden.
type input struct {
	scanner *bufio.Scanner
	// terminal is nil unless a person is typing.
	terminal *os.File
	// scripted marks a pipe or a file, whose next line may count on the last one's effect.
	scripted bool
}

func newInput(r io.Reader) input {
	in := input{scanner: bufio.NewScanner(r)}
	in.scanner.Buffer(nil, maxLine)
	file, isFile := r.(*os.File)
	if isFile && term.IsTerminal(int(file.Fd())) {
		in.terminal = file
	} else {
		in.scripted = isFile
	}
	return in
}

// line returns the next line, io.EOF at the end of input, or ctx's error.
func (in input) line(ctx context.Context) (string, error) {
	return readUntilDone(ctx, func() (string, error) {
		if in.scanner.Scan() {
			return in.scanner.Text(), nil
		}
		err := in.scanner.Err()
		switch {
		case err == nil:
			return "", io.EOF
		case errors.Is(err, bufio.ErrTooLong):
			return "", errors.New("a line of input is longer than 1 MiB: put the text in a file under notes/ and name the file")
		}
		return "", fmt.Errorf("reading the terminal: %w", err)
	})
}

// hiddenLine is line, but a terminal does not show what is typed.
func (in input) hiddenLine(ctx context.Context) (string, error) {
	if in.terminal == nil {
		return in.line(ctx)
	}
	descriptor := int(in.terminal.Fd())
	before, err := term.GetState(descriptor)
	if err != nil {
		return "", fmt.Errorf("reading the terminal: %w", err)
	}
	defer func() { _ = term.Restore(descriptor, before) }() // A read that is abandoned would leave the echo off.
	return readUntilDone(ctx, func() (string, error) {
		typed, err := term.ReadPassword(descriptor)
		return string(typed), err
	})
}

// readUntilDone abandons a read when ctx ends, since it cannot be interrupted.
func readUntilDone(ctx context.Context, read func() (string, error)) (string, error) {
	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() {
		line, err := read()
		done <- result{strings.TrimSpace(line), err}
	}()
	select {
	case r := <-done:
		return r.line, r.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
