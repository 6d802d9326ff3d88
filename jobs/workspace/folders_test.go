package workspace

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"
)

// sh runs a script with none of the machine's git settings. In it, `save` commits everything.
func sh(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", `
		git() { command git -c user.name=Person -c user.email=p@example.com "$@"; }
		save() { git add -A && git commit -qm change; }
		`+script)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TEST_FSYNC=0"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// diverged returns a repository whose branches main and other conflict.
func diverged(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, `git init -qb main; mkdir sub; touch sub/keep; echo 1 >f; save
		git checkout -qb other; echo 2 >f; save; git checkout -q main; echo 3 >f; save`)
	return dir
}

func unfinished(operation string) string {
	return "a git " + operation + " is unfinished: run `git " + operation + " --continue` or `git " + operation + " --abort`"
}

func TestBusyUntilGitFinishes(t *testing.T) {
	dir := diverged(t)
	for script, operation := range map[string]string{
		"git merge other": "merge", "git rebase other": "rebase", "git rebase --apply other": "rebase",
		"git cherry-pick other": "cherry-pick", "git revert other": "revert", "git format-patch -1 --stdout other | git am": "am",
	} {
		sh(t, dir, "! "+script)
		equal(t, "after "+script, foldersOf(dir).Busy().String(), unfinished(operation))
		sh(t, dir, "git "+operation+" --abort")
		equal(t, "after the abort", foldersOf(dir).Busy().String(), "")
	}
}

func TestBusyFindsTheRepository(t *testing.T) {
	dir, linked := diverged(t), filepath.Join(t.TempDir(), "linked")
	sh(t, dir, "git worktree add -q '"+linked+"' other; ! git -C '"+linked+"' merge main")
	equal(t, "the linked worktree", foldersOf(linked).Busy().String(), unfinished("merge"))
	equal(t, "the main worktree", foldersOf(dir).Busy().String(), "")

	sh(t, dir, "mv .git moved; echo 'gitdir: moved' >.git; ! git cherry-pick other")
	t.Chdir(filepath.Join(dir, "sub"))
	equal(t, "a folder below a .git that is a relative link", foldersOf(".").Busy().String(), unfinished("cherry-pick"))
}

func TestBusyWhileFilesAreWritten(t *testing.T) {
	dir := diverged(t)
	texts{".git/index.lock": ""}.write(t, dir)
	equal(t, "with git's lock", foldersOf(dir).Busy().String(), "git is at work, and holds its index.lock: try again in a moment")
	assert.NoError(t, os.Chtimes(filepath.Join(dir, ".git/index.lock"), time.Time{}, time.Now().Add(-2*time.Minute)))
	equal(t, "with a lock that a crash left", foldersOf(dir).Busy().String(), "")
	equal(t, "with a journal", foldersOf(texts{".vigil/applying.json": "[]"}.write(t, t.TempDir())).Busy().String(), "an approved change is being written")
}

// A hook that deploys the bot has GIT_DIR set to its own repository.
func TestProtectIgnoresTheRepositoryThatGitDirNames(t *testing.T) {
	dir, other := t.TempDir(), t.TempDir()
	for _, folder := range []string{dir, other} {
		assert.NoError(t, exec.CommandContext(t.Context(), "git", "init", "-q", "--template=", folder).Run())
	}
	t.Setenv("GIT_DIR", filepath.Join(other, ".git"))

	_, err := Folders{Dir: dir, State: filepath.Join(dir, ".vigil")}.Protect(t.Context())
	assert.NoError(t, err)

	own, _ := os.ReadFile(filepath.Join(dir, ".git/info/exclude"))
	assert.Equal(t, "the workspace's exclusions", string(own), "\n/.vigil/\n\n/notes/\n")
	others, _ := os.ReadFile(filepath.Join(other, ".git/info/exclude"))
	assert.Equal(t, "the other repository's exclusions", string(others), "")
}
