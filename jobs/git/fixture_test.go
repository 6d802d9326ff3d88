package git

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"

	"github.com/vigil/vigil/jobs/fault"
)

// TestMain hides the machine's git settings, identity and proxies.
func TestMain(m *testing.M) {
	path, tmp := os.Getenv("PATH"), os.TempDir()
	os.Clearenv()
	for name, value := range map[string]string{
		"PATH": path, "TMPDIR": tmp, "GIT_CEILING_DIRECTORIES": tmp,
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_TEST_FSYNC": "0",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// folder is a place where a person, whom git knows as "Person", types commands.
type folder struct {
	testing.TB
	dir string
}

// sh runs a script, in which `save` commits everything, and returns its output.
func (f folder) sh(script string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), "sh", "-ec", `
		git() { command git -c user.name=Person -c user.email=p@example.com -c core.quotePath=false "$@"; }
		save() { git add -A && git commit -qm "$1"; }
		`+script)
	cmd.Dir = f.dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

func (f folder) in(name string) folder { return folder{f.TB, filepath.Join(f.dir, name)} }

func (f folder) open() *Repo {
	f.Helper()
	r, ok := Open(f.Context(), f.dir)
	if !ok {
		f.Fatalf("no repository in %s", f.dir)
	}
	return r
}

func (f folder) hook(name, script string) {
	f.Helper()
	assert.NoError(f, os.MkdirAll(filepath.Join(f.dir, ".git/hooks"), 0o755))
	f.sh("cat > .git/hooks/" + name + " <<'END'\n#!/bin/sh\n" + script + "\nEND\nchmod +x .git/hooks/" + name)
}

// state is the files with their times of change, the index, commits and worktrees.
func (f folder) state() string {
	f.Helper()
	state := f.sh("git ls-files -s; git status -sb; git diff; git show-ref --head; git worktree list")
	assert.NoError(f, filepath.Walk(f.dir, func(name string, info fs.FileInfo, err error) error {
		if err == nil && info.Name() == ".git" {
			return filepath.SkipDir
		}
		if err == nil && !info.IsDir() {
			state += "\n" + name + " " + info.ModTime().String()
		}
		return err
	}))
	return state
}

// repository has the files a, b and c in one commit.
func repository(tb testing.TB) folder {
	tb.Helper()
	f := folder{tb, tb.TempDir()}
	f.sh(`git init -q --template= -b main "it's 我的"; cd it*; for f in a b c; do echo $f > $f; done; save first`)
	return f.in("it's 我的")
}

// clones returns two clones of one remote.
func clones(t *testing.T) (ours, theirs folder) {
	t.Helper()
	theirs = repository(t)
	theirs.sh(`git clone -q --template= --bare . ../remote; git clone -q --template= ../remote ../ours
		git remote add origin ../remote; git push -qu origin main`)
	return theirs.in("../ours"), theirs
}

func equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got):\n%s", diff)
	}
}

func wantFault(t *testing.T, err error, cause string, retryable bool) *fault.Error {
	t.Helper()
	f, ok := errors.AsType[*fault.Error](err)
	if !ok || f.Cause.String() != cause || f.Retryable != retryable || f.Hint.String() == "" {
		t.Fatalf("got %#v, want a fault %q with a hint and Retryable %v", err, cause, retryable)
	}
	return f
}

// firstCommand returns the first command that a hint gives.
func firstCommand(f *fault.Error) string {
	return strings.Split(f.Hint.String(), "`")[1]
}
