package git

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

// This file reads a repository's state from its files, with no run of git.

// staleLock is the age past which git's lock is taken for one that a crash left behind.
const staleLock = time.Minute

// Dir returns the .git folder of the working tree that dir is in, or "". It follows a .git that is a file,
// as in a linked worktree or a submodule.
func Dir(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if _, err := os.Stat(dotGit); err != nil {
		if parent := filepath.Dir(dir); parent != dir {
			return Dir(parent)
		}
		return ""
	}
	text, _ := os.ReadFile(dotGit) // empty for a folder
	target, linked := strings.CutPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	switch {
	case !linked:
		return dotGit
	case filepath.IsAbs(target):
		return target
	}
	return filepath.Join(dir, target)
}

// Locked reports whether git is at work on the index of this .git folder.
func Locked(gitDir string) bool {
	lock, err := os.Stat(filepath.Join(gitDir, "index.lock"))
	return err == nil && time.Since(lock.ModTime()) < staleLock
}

// Unfinished names the command that has stopped midway in this .git folder, such as "rebase", or returns "".
func Unfinished(gitDir string) string {
	for _, sign := range []struct{ file, command string }{
		{"rebase-merge", "rebase"},
		{"rebase-apply/applying", "am"},
		{"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"},
		{"CHERRY_PICK_HEAD", "cherry-pick"},
		{"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Lstat(filepath.Join(gitDir, sign.file)); err == nil {
			return sign.command
		}
	}
	return ""
}
