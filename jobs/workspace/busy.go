package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/store"
)

// staleLock is the age past which git's lock is taken for one that a crash left behind.
const staleLock = time.Minute

// Busy names the operation that is rewriting the workspace's files, or returns "" when they can be trusted.
func Busy(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, store.Folder, "applying.json")); err == nil {
		return "an approved change is being written"
	}
	dir, _ = filepath.Abs(dir) // so that its parents can be searched
	gitDir := findGitDir(dir)
	if gitDir == "" {
		return ""
	}
	if lock, err := os.Stat(filepath.Join(gitDir, "index.lock")); err == nil && time.Since(lock.ModTime()) < staleLock {
		return "git is at work, and holds its index.lock: try again in a moment"
	}
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Stat(filepath.Join(gitDir, sign[0])); err == nil {
			return "a git " + sign[1] + " is unfinished: run `git " + sign[1] + " --continue` or `git " + sign[1] + " --abort`"
		}
	}
	return ""
}

// findGitDir follows a .git that is a file, as in a linked worktree or a submodule.
func findGitDir(dir string) string {
	dotGit := filepath.Join(dir, ".git")
	if _, err := os.Stat(dotGit); err != nil {
		if parent := filepath.Dir(dir); parent != dir {
			return findGitDir(parent)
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
