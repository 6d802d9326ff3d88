// Package git keeps a workspace's history by running the git program.
//
// No call waits for a person, each run of git has a time limit, and every error
// of a Repo is a *fault.Error. Paths are literal, relative to the workspace, and have
// forward slashes.
package git

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/message"
)

// Repo is the repository that holds a workspace. Calls to Commit and Integrate
// must not overlap; the other methods may be called at any time.
type Repo struct {
	dir    string // the workspace
	prefix string // the workspace within the working tree: empty, or ending in a slash
	gitDir string // this working tree's own .git folder
}

// Open returns the repository that dir is in. It reports false if there is
// none, if git is not installed, or if the repository ignores dir.
func Open(ctx context.Context, dir string) (*Repo, bool) {
	r, err := open(ctx, dir)
	return r, err == nil
}

func open(ctx context.Context, dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{dir: dir}
	out, err := r.git(ctx, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--show-prefix")
	if err != nil {
		return nil, err
	}
	top, rest, _ := strings.Cut(out, "\n")
	r.gitDir, r.prefix, _ = strings.Cut(rest, "\n")
	if r.prefix != "" {
		ignored := command{dir: top, args: []string{"check-ignore", "--quiet", "./" + strings.TrimSuffix(r.prefix, "/")}}
		if _, err := ignored.run(ctx); err == nil {
			return nil, errors.New("the enclosing repository ignores the workspace")
		}
	}
	return r, nil
}

// Init returns the repository that Open finds, or else makes one in dir, which
// must exist.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if r, ok := Open(ctx, dir); ok {
		return r, nil
	}
	r := &Repo{dir: dir}
	_, err := r.git(ctx, "init", "--quiet")
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fault.Error{Err: err}.Saying(message.New("git.missing"), message.New("git.missingCure", "folder", quote(dir)))
	}
	if err != nil {
		return nil, r.failure(err, message.New("git.noInit"), message.New("git.seeWhy", "verb", "init"))
	}
	made, err := open(ctx, dir)
	if err != nil {
		return nil, r.unreadable(err)
	}
	return made, nil
}

// git runs a command in the workspace, and returns its output less the last line break.
func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	out, err := command{dir: r.dir, args: args}.run(ctx)
	return strings.TrimSuffix(out, "\n"), err
}

func (r *Repo) has(gitFile string) bool {
	_, err := os.Lstat(filepath.Join(r.gitDir, gitFile))
	return err == nil
}

// checkIdle refuses while the user is in the middle of something.
func (r *Repo) checkIdle() error {
	if verb := Unfinished(r.gitDir); verb != "" {
		return r.refusal(message.New("git.unfinished", "verb", verb), message.New("git.unfinishedCure", "verb", verb))
	}
	return nil
}

// Head returns the commit that is checked out where dir is, or "" if there is none.
func Head(ctx context.Context, dir string) string {
	commit, err := (&Repo{dir: dir}).git(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if err != nil {
		return ""
	}
	return commit
}

// Uncommitted returns those of the paths that are new, changed or deleted,
// staged or not.
func (r *Repo) Uncommitted(ctx context.Context, paths []string) ([]string, error) {
	out, err := r.git(ctx, withPaths(paths, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")...)
	if err != nil {
		return nil, r.unreadable(err)
	}
	changed := records(out)
	for i, record := range changed {
		changed[i] = strings.TrimPrefix(record[len("XY "):], r.prefix)
	}
	return changed, nil
}
