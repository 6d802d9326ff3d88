package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/bot/internal/dev/bench/scenario"
)

const (
	// releaseCommit is the release that today's build is measured against. .ci/compatible names it too.
	releaseCommit = "dbc723e0471c1f00154b7c9bc60c3cacad75b2b6"
	releaseName   = "dbc723e"

	scenarioFolder = "bot/internal/dev/bench/scenario"
)

// release is the source of a past commit, taken from git. It stays in the user's
// cache, because Go reuses what it has compiled only at the same path.
type release struct {
	// repository is the root of today's source, and dir the root of the commit's.
	repository, dir string
}

// unpackRelease takes a commit from the working folder's repository, unless cache holds it already.
func unpackRelease(ctx context.Context, commit, cache string) (release, error) {
	root, err := output(exec.CommandContext(ctx, "git", "rev-parse", "--show-toplevel"))
	if err != nil {
		return release{}, fmt.Errorf("run the benchmark in a clone of the repository: %w", err)
	}
	r := release{repository: strings.TrimSpace(string(root)), dir: filepath.Join(cache, commit)}
	if _, err := os.Stat(r.dir); err == nil {
		return r, nil
	}
	archive, err := output(exec.CommandContext(ctx, "git", "-C", r.repository, "archive", commit))
	if err != nil {
		return release{}, fmt.Errorf("cannot read commit %s; if this clone is shallow, run git fetch --unshallow: %w", commit, err)
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return release{}, err
	}
	// The folder gets its name only when it is whole.
	draft, err := os.MkdirTemp(cache, "draft")
	if err != nil {
		return release{}, err
	}
	untar := exec.CommandContext(ctx, "tar", "-x", "-C", draft)
	untar.Stdin = bytes.NewReader(archive)
	if _, err := output(untar); err != nil {
		return release{}, errors.Join(err, os.RemoveAll(draft))
	}
	return r, os.Rename(draft, r.dir)
}

// build compiles a command of the release, and returns its path.
func (r release) build(ctx context.Context, folder string) (string, error) {
	binary := filepath.Join(r.dir, filepath.Base(folder))
	compile := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./"+folder)
	compile.Dir = r.dir
	_, err := output(compile)
	return binary, err
}

// live builds today's scenarios against the release's engine and shipped jobs, and runs one.
func (r release) live(ctx context.Context, plan scenario.Plan, scratch string) (result scenario.Result, err error) {
	folder := filepath.Join(r.dir, scenarioFolder)
	if err := os.RemoveAll(folder); err != nil {
		return result, err
	}
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(r.repository, scenarioFolder))); err != nil {
		return result, err
	}
	binary, err := r.build(ctx, scenarioFolder+"/live")
	if err != nil {
		return result, fmt.Errorf("%s may use only what the release has too: %w", scenarioFolder, err)
	}
	request, err := json.Marshal(plan)
	if err != nil {
		return result, err
	}
	live := exec.CommandContext(ctx, binary, scratch)
	live.Stdin = bytes.NewReader(request)
	answer, err := output(live)
	if err != nil {
		return result, fmt.Errorf("on the release: %w", err)
	}
	err = json.Unmarshal(answer, &result)
	return result, err
}

// output runs a command and returns what it printed. Its error includes the command's own complaint.
func output(cmd *exec.Cmd) ([]byte, error) {
	var complaint strings.Builder
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, strings.TrimSpace(complaint.String()))
	}
	return out, nil
}
