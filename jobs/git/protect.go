package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Protect puts a folder out of the reach of `git clean -fdx`, which leaves alone one that is a
// repository itself. The folder gets an empty one, and is excluded from the repository around it.
// A link, a submodule and a folder in which that repository tracks files are left as they are.
func Protect(ctx context.Context, folder string) error {
	parent, name, own := filepath.Dir(folder), filepath.Base(folder), filepath.Join(folder, ".git")
	info, err := os.Lstat(folder)
	isLink := err == nil && !info.IsDir()
	isSubmodule := Dir(folder) != own && Dir(folder) != Dir(parent)
	if isLink || isSubmodule || Dir(parent) == "" {
		return nil
	}
	if _, err := os.Stat(filepath.Join(own, "refs")); err == nil {
		return nil
	}
	around := &Repo{dir: parent}
	if tracked, err := around.git(ctx, withPaths([]string{name}, "ls-files")...); err != nil || tracked != "" {
		return err
	}
	places, err := around.git(ctx, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
	if err != nil {
		return err
	}
	exclude, prefix, _ := strings.Cut(places, "\n")
	if !filepath.IsAbs(exclude) {
		exclude = filepath.Join(parent, exclude)
	}
	if err := addExclusion(exclude, prefix+name); err != nil {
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
