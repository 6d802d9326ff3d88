package workspace

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/jobs/source"
)

// NotesDir is the folder in which the bot keeps its owners' files.
const NotesDir = "notes"

// Protect puts the state folder and the notes out of the reach of `git clean -fdx`, which leaves
// alone a folder that is a repository itself. Each gets an empty one, and is excluded from the
// repository around it. A folder in which that repository tracks files is left as it is.
//
// It reports whether the workspace is in a repository at all. If not, it is worth calling again.
func (f Folders) Protect(ctx context.Context) (inGit bool, err error) {
	if findGitDir(f.Dir) == "" {
		return false, nil
	}
	return true, errors.Join(protect(ctx, f.State), protect(ctx, filepath.Join(f.Dir, NotesDir)))
}

func protect(ctx context.Context, folder string) error {
	parent, own := filepath.Dir(folder), filepath.Join(folder, ".git")
	if info, err := os.Lstat(folder); err == nil && !info.IsDir() || findGitDir(parent) == "" || findGitDir(folder) != own && findGitDir(folder) != findGitDir(parent) {
		return nil // It is a link, lies outside, or is a submodule.
	}
	if _, err := os.Stat(filepath.Join(own, "refs")); err == nil {
		return nil
	}
	git := func(args ...string) (string, error) {
		out, err := exec.CommandContext(ctx, "git", append([]string{"-C", parent, "--literal-pathspecs"}, args...)...).Output()
		return strings.TrimSuffix(string(out), "\n"), err
	}
	if tracked, err := git("ls-files", "--", filepath.Base(folder)); err != nil || tracked != "" {
		return err
	}
	places, err := git("rev-parse", "--git-path", "info/exclude", "--show-prefix")
	if err != nil {
		return err
	}
	exclude, prefix, _ := strings.Cut(places, "\n")
	if err := addExclusion(source.Path(parent, exclude), prefix+filepath.Base(folder)); err != nil {
		return err
	}
	// The folder refs comes last, so that a start that is cut off here is made up for by the next.
	if err := os.MkdirAll(filepath.Join(own, "objects"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(own, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(own, "refs"), 0o700)
}

// addExclusion adds a folder, by its path from the repository's top, to git's own list of what it ignores.
func addExclusion(file, folder string) error {
	line := "\n/" + strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace(folder) + "/\n"
	text, _ := os.ReadFile(file) // There may be none yet.
	if strings.Contains(string(text), line) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, append(text, line...), 0o644)
}
