package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const (
	program     = "vigil"
	mainPackage = "./bot/cmd/" + program
)

type platform struct{ os, arch string }

// env returns the variables for a build. They override the builder's own settings, which would change the program.
func (p platform) env() []string {
	return []string{"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly -buildvcs=false", "GOWORK=off"}
}

func (r release) build(ctx context.Context, p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "vigil-release")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary := filepath.Join(dir, program)
	if _, err := r.run(ctx, p.env(), "go", "build", "-trimpath", "-ldflags=-s -w -X main.version="+r.version, "-o", binary, mainPackage); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// run returns the trimmed output of a command that it runs in the root.
func (r release) run(ctx context.Context, env []string, name string, args ...string) (string, error) {
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stderr = r.root, &complaint
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w\n%s", name, args[0], err, strings.TrimSpace(complaint.String()))
	}
	return strings.TrimSpace(string(out)), nil
}
