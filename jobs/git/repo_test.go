package git

import (
	"fmt"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestOpen(t *testing.T) {
	f := repository(t)
	f.sh(`mkdir -p sub ignored/deep ../plain; echo ignored/ > .gitignore; echo '.*' > sub/.gitignore
		git worktree add -q ../linked; git init -q --bare ../bare`)
	for name, want := range map[string]bool{
		".": true, "sub": true, "../linked": true,
		"ignored": false, "ignored/deep": false, "../plain": false, "../bare": false, "missing": false,
	} {
		if _, ok := Open(t.Context(), f.in(name).dir); ok != want {
			t.Errorf("Open(%s) = %v, want %v", name, ok, want)
		}
	}
}

func TestWithoutGit(t *testing.T) {
	f := repository(t)
	t.Setenv("PATH", t.TempDir())
	_, ok := Open(t.Context(), f.dir)
	equal(t, ok, false)
	_, err := Init(t.Context(), f.dir)
	equal(t, firstCommand(wantFault(t, err, "git is not installed", false)), "git init "+quote(f.dir))
}

func TestADamagedIndexIsAFault(t *testing.T) {
	f := repository(t)
	r := f.open()
	f.sh("echo changed > a; echo junk > .git/index")
	err := r.Commit(t.Context(), "Change a", []string{"a"})
	equal(t, firstCommand(wantFault(t, err, "git cannot read the repository", false)), "git status")
	equal(t, len(r.Authors(t.Context(), []string{"b"})), 0)
}

func TestInitAndFirstCommitWithNoIdentity(t *testing.T) {
	f := folder{t, t.TempDir()}
	r, err := Init(t.Context(), f.dir)
	assert.NoError(t, err)
	f.sh("mkdir sub; echo a > sub/a; git config commit.gpgSign true")
	assert.NoError(t, r.Commit(t.Context(), "-Start\n\n#markets is the channel", []string{"sub", "absent"}))
	equal(t, f.sh("git log --format='%an|%s|%b' --name-only"), "Vigil|-Start|#markets is the channel\n\n\nsub/a")

	_, err = Init(t.Context(), f.in("sub").dir)
	assert.NoError(t, err)
	equal(t, f.sh("ls -A sub"), "a")
}

func TestCommitTakesOnlyItsPaths(t *testing.T) {
	for _, place := range []string{".", "sub 夾", "../linked"} {
		t.Run(place, func(t *testing.T) {
			top := repository(t)
			top.sh("mkdir 'sub 夾'; git worktree add -q ../linked; git config user.name Owner; git config user.email o@example.com")
			f := top.in(place)
			f.sh(`for f in edited deleted removed staged; do echo $f > $f; done; echo ignored > .gitignore; save base
				echo 1 >> edited; rm deleted; git rm -q removed; touch 新聞 '*' ./-x other ignored
				touch fleeting; git add fleeting; rm fleeting
				echo 1 >> staged; git add staged; echo 2 >> staged`)
			r := f.open()
			for range 2 {
				assert.NoError(t, r.Commit(t.Context(), "Change", []string{"edited", "deleted", "removed", "新聞", "*", "-x", "fleeting", "ignored", "absent"}))
			}
			assert.NoError(t, r.Commit(t.Context(), "Nothing", nil))
			equal(t, f.sh("git log -2 --format='%an %s'"), "Owner Change\nPerson base")
			equal(t, f.sh("git diff --relative --name-status HEAD~ HEAD"), "A\t*\nA\t-x\nD\tdeleted\nM\tedited\nD\tremoved\nA\t新聞")
			equal(t, f.sh("git status -s"), "MM staged\n?? other")
		})
	}
}

func TestCommitRefusesMidOperation(t *testing.T) {
	for _, verb := range []string{"merge", "rebase", "cherry-pick"} {
		top := repository(t)
		top.sh("git worktree add -q ../linked; echo 1 > a; save one")
		f := top.in("../linked")
		f.sh("echo 2 > a; save two; git " + verb + " main || echo new > b")
		head := f.sh("git rev-parse HEAD")
		got := wantFault(t, f.open().Commit(t.Context(), "Change", []string{"b"}), "a git "+verb+" is unfinished", false)
		equal(t, firstCommand(got), "git "+verb+" --continue")
		equal(t, f.sh("git rev-parse HEAD; git status -s b"), head+"\n M b")
	}
}

func TestCommitCures(t *testing.T) {
	f := repository(t)
	f.sh("touch 'a b' .git/index.lock")
	f.hook("pre-commit", "test -e ../allowed")
	commit := func() error { return f.open().Commit(t.Context(), "Change", []string{"a b"}) }

	f.sh(firstCommand(wantFault(t, commit(), "another git command is using the repository", true)))
	equal(t, firstCommand(wantFault(t, commit(), "git cannot commit", false)), "git commit -- 'a b'")
	f.sh("touch ../allowed")
	assert.NoError(t, commit())
	equal(t, f.sh("git status -s"), "")
}

func TestAuthors(t *testing.T) {
	top := repository(t)
	top.sh("mkdir ws")
	f := top.in("ws")
	f.sh(`for f in old 新聞 '*' dirty staged side both; do echo "$f" > "$f"; done; save base
		git switch -qc side; echo 1 > side; echo 1 > both; git commit -qam side --author='Side <s@example.com>'
		git switch -q main; echo 2 > 新聞; echo 2 > both; git commit -qam main --author='作者 <a@example.com>'
		git merge side || echo 3 > both; git commit -qam merge --author='Merger <m@example.com>'
		echo 1 > dirty; echo 1 > staged; git add staged; touch untracked`)
	r := f.open()
	equal(t, r.Authors(t.Context(), []string{"old", "新聞", "dirty", "staged", "side", "both", "untracked", "absent"}),
		map[string]string{"old": "Person", "新聞": "作者", "side": "Side", "both": "Merger"})
	equal(t, r.Authors(t.Context(), []string{"*"}), map[string]string{"*": "Person"})
	equal(t, r.Authors(t.Context(), nil), map[string]string{})
}

func BenchmarkAuthorsOf1000Paths(b *testing.B) {
	f := repository(b)
	f.sh(`mkdir manifests; for i in $(seq 1000); do echo $i > manifests/$i.toml; [ $((i % 10)) != 0 ] || save $i; done`)
	var paths []string
	for i := range 1000 {
		paths = append(paths, fmt.Sprintf("manifests/%d.toml", i+1))
	}
	r := f.open()
	for b.Loop() {
		equal(b, len(r.Authors(b.Context(), paths)), len(paths))
	}
}
