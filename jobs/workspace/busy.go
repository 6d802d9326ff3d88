package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/message"
)

// staleLock is the age past which git's lock is taken for one that a crash left behind.
const staleLock = time.Minute

// Busy names the operation that is rewriting the workspace's files. It is zero when they can be trusted.
func (f Folders) Busy() message.Message {
	if _, err := os.Stat(f.Journal()); err == nil {
		return message.New("workspaceBusy.applying")
	}
	dir, _ := filepath.Abs(f.Dir) // Only an absolute path has parents to search.
	gitDir := findGitDir(dir)
	if gitDir == "" {
		return message.Message{}
	}
	if lock, err := os.Stat(filepath.Join(gitDir, "index.lock")); err == nil && time.Since(lock.ModTime()) < staleLock {
		return message.New("workspaceBusy.gitLocked")
	}
	for _, sign := range []struct{ path, operation string }{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if _, err := os.Stat(filepath.Join(gitDir, sign.path)); err == nil {
			return message.New("workspaceBusy.gitUnfinished", "operation", sign.operation)
		}
	}
	return message.Message{}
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
