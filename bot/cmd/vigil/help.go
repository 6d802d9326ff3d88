package main

import (
	"context"

	"github.com/vigil/vigil/bot/internal/command"
)

type help struct {
	Command []string `arg:"" optional:"" help:"The command to explain."`
}

func (h help) answer(_ context.Context, sh *shell) (command.Answer, error) {
	_, err := sh.parser.Parse(append(h.Command, "--help")) // prints the help, and exits
	return command.Answer{}, err
}
