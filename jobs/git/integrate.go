package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// Integrate brings in what Fetch downloaded: by fast-forward, or by rebasing
// the local commits if that goes cleanly. Uncommitted work, staged or not, stays.
// When it refuses, the files, index and commits are as they were.
func (r *Repo) Integrate(ctx context.Context) error {
	b, err := r.branch(ctx)
	if err != nil {
		return err
	}
	p, err := r.position(ctx, b)
	if err != nil || p.behind == 0 {
		return err
	}
	target := p.upstream
	if p.ahead > 0 {
		if target, err = r.rebaseAside(ctx, p); err != nil {
			return err
		}
	}
	return r.move(ctx, b, p.head, target)
}

// rebaseAside rebases in a scratch working tree, so that the running bot never
// sees a conflict, and returns the resulting commit.
func (r *Repo) rebaseAside(ctx context.Context, p position) (string, error) {
	merges, err := r.git(ctx, "rev-list", "--merges", "--max-count=1", p.upstream+".."+p.head, "--")
	if err != nil {
		return "", r.unreadable(err)
	}
	if merges != "" { // A rebase would drop any edit that was made in the merge itself.
		return "", r.refusal(message.New("git.diverged"), message.New("git.run", "command", "git pull --no-rebase && git push"))
	}

	scratch := filepath.Join(r.gitDir, "vigil-rebase")
	r.removeWorktree(ctx, scratch) // A crash may have left it.
	defer r.removeWorktree(context.WithoutCancel(ctx), scratch)

	pullByHand := message.New("git.pullByHand")
	config := append(r.identity(ctx), noHooks, "rerere.enabled=false", "rebase.updateRefs=false")
	add := command{dir: r.dir, config: config, args: []string{"worktree", "add", "--quiet", "--force", "--detach", scratch, p.head}}
	if _, err := add.run(ctx); err != nil {
		return "", r.failure(err, message.New("git.noRebase"), pullByHand)
	}
	aside := &Repo{dir: scratch}
	rebase := command{dir: scratch, config: config, args: []string{"rebase", "--quiet", "--merge", p.upstream}}
	if _, err := rebase.run(ctx); err != nil {
		if out, _ := aside.git(ctx, "diff", "--name-only", "-z", "--diff-filter=U"); out != "" {
			return "", r.refusal(message.New("git.conflict"), message.New("git.expect", "cure", pullByHand, "files", strings.Join(records(out), ", ")))
		}
		return "", r.failure(err, message.New("git.noRebase"), pullByHand)
	}
	rebased, err := aside.git(ctx, "rev-parse", "HEAD")
	if err != nil {
		return "", r.unreadable(err)
	}
	return rebased, nil
}

// removeWorktree does what it can: anything left makes the next use fail and say why.
func (r *Repo) removeWorktree(ctx context.Context, dir string) {
	_ = os.RemoveAll(dir)
	_, _ = r.git(ctx, "worktree", "remove", "--force", "--force", dir)
}

// move takes the branch, index and files from one commit to another.
func (r *Repo) move(ctx context.Context, b branch, from, to string) error {
	now, err := r.git(ctx, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
	if err != nil {
		return r.unreadable(err)
	}
	if now != from+"\nrefs/heads/"+b.name {
		f := r.refusal(message.New("git.moved"), message.New("git.movedCure"))
		f.Retryable = true
		return f
	}
	// checkout looks at every file before it writes one, and unlike reset --keep
	// it leaves staged changes staged and ignored files, such as .env, alone.
	checkout := command{
		dir:    r.dir,
		config: []string{noHooks},
		args:   []string{"checkout", "--quiet", "--no-overwrite-ignore", "--no-recurse-submodules", "--no-track", "-B", b.name, to, "--"},
	}
	// A shutdown must not stop it with half of the files written.
	if _, err := checkout.run(context.WithoutCancel(ctx)); err != nil {
		return r.indexFailure(err, message.New("git.dirty"),
			message.New("git.dirtyCure"))
	}
	return nil
}
