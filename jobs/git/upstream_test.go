package git

import (
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func pull(t *testing.T, f folder) {
	t.Helper()
	r := f.open()
	assert.NoError(t, r.Fetch(t.Context()))
	assert.NoError(t, r.Integrate(t.Context()))
}

func TestPullKeepsUncommittedWork(t *testing.T) {
	for name, tc := range map[string]struct{ ours, log string }{
		"fast-forward":     {"", "theirs\nfirst"},
		"rebase":           {"touch 我; save ours", "ours\ntheirs\nfirst"},
		"same change":      {"echo new > a; save ours", "theirs\nfirst"},
		"after a crash":    {"touch 我; save ours; git worktree add -q --lock --detach .git/vigil-rebase", "ours\ntheirs\nfirst"},
		"unusual settings": {"touch 我; save ours; git config rebase.autoStash true; git config commit.gpgSign true", "ours\ntheirs\nfirst"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours, theirs := clones(t)
			theirs.sh("echo new > a; save theirs; git push -q")
			ours.sh(tc.ours + "\necho 1 > b; git add b; echo 2 > c; touch d")
			pull(t, ours)
			pull(t, ours)
			equal(t, ours.sh("git log --format=%s"), tc.log)
			equal(t, ours.sh("cat a; git status -s; git rev-parse --abbrev-ref @{u}; git worktree list | grep -c ."), "new\nM  b\n M c\n?? d\norigin/main\n1")
		})
	}
}

func TestPullInASubfolderOfALinkedWorktree(t *testing.T) {
	ours, theirs := clones(t)
	theirs.sh("echo new > a; save theirs; git push -q")
	ours.sh("git worktree add -q --track -b bot ../linked origin/main; cd ../linked; mkdir ws; touch ws/job; save ours")
	ws := ours.in("../linked/ws")
	pull(t, ws)
	assert.NoError(t, ws.open().Push(t.Context()))
	equal(t, ws.sh("cat ../a ../../ours/a; git -C ../../remote log --format=%s main"), "new\na\nours\ntheirs\nfirst")
}

func TestIntegrateRefusesAndTouchesNothing(t *testing.T) {
	const inTheWay = "uncommitted changes are in the way of a pull"
	for name, tc := range map[string]struct{ ours, cause string }{
		"conflict":        {"touch x; save fine; echo mine > a; save ours", "local and upstream commits conflict"},
		"dirty":           {"echo mine > a", inTheWay},
		"staged":          {"echo mine > a; git add a", inTheWay},
		"dirty and ahead": {"touch x; save ours; echo mine > a", inTheWay},
		"untracked":       {"echo mine > .env", inTheWay},
		"ignored":         {"echo .env > .gitignore; echo mine > .env", inTheWay},
		"no upstream":     {"git branch --unset-upstream", "the git branch has no upstream"},
		"detached":        {"git switch -q --detach", "git is on no branch (detached HEAD)"},
		"merge": {
			"git switch -qc side; touch x; save side; git switch -q main; git merge -q --no-ff --no-edit side",
			"the git branch has diverged from its upstream, and holds a merge",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ours, theirs := clones(t)
			theirs.sh("echo new > a; echo new > b; touch .env; save theirs; git push -q")
			r := ours.open()
			assert.NoError(t, r.Fetch(t.Context()))
			ours.sh(tc.ours)
			before := ours.state()
			got := wantFault(t, r.Integrate(t.Context()), tc.cause, false)
			equal(t, ours.state(), before)
			equal(t, strings.HasPrefix(firstCommand(got), "git "), true)
		})
	}
}

func TestForcedPushUpstreamIsLeftToAPerson(t *testing.T) {
	ours, theirs := clones(t)
	r := ours.open()
	ours.sh("touch x; save ours")
	assert.NoError(t, r.Push(t.Context()))
	theirs.sh("git push -qf")
	assert.NoError(t, r.Fetch(t.Context()))

	const cause = "the upstream branch's history was rewritten"
	hint := firstCommand(wantFault(t, r.Integrate(t.Context()), cause, false))
	equal(t, firstCommand(wantFault(t, r.Push(t.Context()), cause, false)), hint)
	ours.sh(hint)
	pull(t, ours)
	equal(t, ours.sh("git log --format=%s"), "first")
}

func TestFetchOfADeletedBranch(t *testing.T) {
	ours, _ := clones(t)
	ours.sh("git -C ../remote branch -m main trunk")
	ours.sh(firstCommand(wantFault(t, ours.open().Fetch(t.Context()), "the upstream branch is not on the remote", false)))
	pull(t, ours)
}

func TestPushIsNeverForced(t *testing.T) {
	ours, theirs := clones(t)
	theirs.sh("touch y; save theirs; git push -q")
	ours.sh("touch x; save ours; git config remote.origin.push +refs/heads/main:refs/heads/main")
	r := ours.open()
	hint := firstCommand(wantFault(t, r.Push(t.Context()), "the upstream branch has commits that are not here", false))
	equal(t, ours.sh("git -C ../remote log --format=%s"), "theirs\nfirst")
	ours.sh(hint)
	equal(t, ours.sh("git -C ../remote log --format=%s"), "ours\ntheirs\nfirst")
}

func TestPushNeedsTheRemoteOnlyWhenAhead(t *testing.T) {
	ours, _ := clones(t)
	r := ours.open()
	ours.sh("touch x; save ours")
	assert.NoError(t, r.Push(t.Context()))
	ours.sh("mv ../remote ../away")
	assert.NoError(t, r.Push(t.Context()))

	ours.sh("touch y; save more")
	equal(t, firstCommand(wantFault(t, r.Push(t.Context()), "git cannot push", true)), "git push")
	ours.sh("mv ../away ../remote; git -C ../remote config receive.hideRefs refs/heads/main")
	equal(t, firstCommand(wantFault(t, r.Push(t.Context()), "the remote refuses the push", false)), "git push")
}

func TestUnpushedLooksOnlyAtWhatTheUpstreamLacks(t *testing.T) {
	ours, _ := clones(t)
	for _, step := range []struct {
		script string
		want   bool
	}{
		{"touch x; save draft", false},
		{"touch y; save 'asked for'", true},
		{"git push -q; touch z; save draft", false},
		{"git update-ref -d refs/remotes/origin/main", true},
	} {
		ours.sh(step.script)
		got, err := ours.open().Unpushed(t.Context(), "asked for")
		assert.NoError(t, err)
		equal(t, got, step.want)
	}
}
