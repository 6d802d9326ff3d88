package git

import (
	"context"
	"fmt"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// branch is the current branch and its upstream.
type branch struct {
	name      string // main
	remote    string // origin
	remoteRef string // refs/heads/main, on the remote
	tracking  string // refs/remotes/origin/main
}

func (r *Repo) branch(ctx context.Context) (branch, error) {
	if err := r.checkIdle(); err != nil {
		return branch{}, err
	}
	ref, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exited(err, 1) {
		return branch{}, r.refusal(message.New("git.detached"), message.New("git.detachedCure"))
	}
	if err != nil {
		return branch{}, r.unreadable(err)
	}
	out, err := r.git(ctx, "for-each-ref", "--format=%(upstream:remotename)%00%(upstream:remoteref)%00%(upstream)", ref)
	if err != nil {
		return branch{}, r.unreadable(err)
	}
	name, upstream := strings.TrimPrefix(ref, "refs/heads/"), records(out)
	if len(upstream) != 3 {
		return branch{}, r.refusal(message.New("git.noUpstream"),
			message.New("git.noUpstreamCure", "branch", quote(name)))
	}
	return branch{name: name, remote: upstream[0], remoteRef: upstream[1], tracking: upstream[2]}, nil
}

// position is where a branch stands against its upstream as last fetched.
type position struct {
	head, upstream string // commit ids; upstream is empty if it was never fetched
	ahead, behind  int
}

func (r *Repo) position(ctx context.Context, b branch) (position, error) {
	var p position
	out, err := r.git(ctx, "rev-parse", "--revs-only", "HEAD", b.tracking)
	if err != nil {
		return p, r.unreadable(err)
	}
	p.head, p.upstream, _ = strings.Cut(out, "\n")
	if p.upstream == "" || p.upstream == p.head {
		return p, nil
	}
	out, err = r.git(ctx, "rev-list", "--left-right", "--count", p.head+"..."+p.upstream, "--")
	if err == nil {
		_, err = fmt.Sscan(out, &p.ahead, &p.behind)
	}
	if err != nil {
		return p, r.unreadable(err)
	}
	if p.ahead > 0 {
		return p, r.checkNotRewritten(ctx, b, p.head)
	}
	return p, nil
}

// checkNotRewritten refuses when a forced push took commits that are still here
// off the upstream. Only a person knows whether to drop them or bring them back.
func (r *Repo) checkNotRewritten(ctx context.Context, b branch, head string) error {
	fork, err := r.git(ctx, "merge-base", "--fork-point", b.tracking, head)
	if err == nil {
		if _, err = r.git(ctx, "merge-base", "--is-ancestor", fork, b.tracking); exited(err, 1) {
			return r.refusal(message.New("git.rewritten"),
				message.New("git.rewrittenCure"))
		}
	}
	if err != nil && !exited(err, 1) { // With 1, the reflog knows no fork point.
		return r.unreadable(err)
	}
	return nil
}

// Fetch downloads the upstream branch, and changes no file, index or local
// branch. Every failure to talk to the remote is Retryable.
func (r *Repo) Fetch(ctx context.Context) error {
	b, err := r.branch(ctx)
	if err != nil {
		return err
	}
	_, err = r.git(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
		"--", b.remote, "+"+b.remoteRef+":"+b.tracking)
	if err == nil {
		return nil
	}
	if !stopped(err) {
		const noSuchRef = 2
		if _, err := r.git(ctx, "ls-remote", "--exit-code", "--", b.remote, b.remoteRef); exited(err, noSuchRef) {
			return r.refusal(message.New("git.upstreamGone"),
				message.New("git.upstreamGoneCure"))
		}
	}
	return r.unreachable(err, "fetch")
}

// Unpushed reports whether the upstream, as last fetched, lacks a commit whose message has these words.
func (r *Repo) Unpushed(ctx context.Context, words string) (bool, error) {
	b, err := r.branch(ctx)
	if err != nil {
		return false, err
	}
	found, err := r.git(ctx, "rev-list", "--max-count=1", "--ignore-missing", "--fixed-strings", "--grep="+words, "HEAD", "^"+b.tracking, "--")
	if err != nil {
		return false, r.unreadable(err)
	}
	return found != "", nil
}

// Push sends the branch's commits to its upstream, never by force. With none to
// send, it does not use the network.
func (r *Repo) Push(ctx context.Context) error {
	b, err := r.branch(ctx)
	if err != nil {
		return err
	}
	p, err := r.position(ctx, b)
	if err != nil || p.upstream != "" && p.ahead == 0 {
		return err
	}
	out, err := r.git(ctx, "push", "--porcelain", "--no-follow-tags", "--", b.remote, p.head+":"+b.remoteRef)
	if err == nil {
		return nil
	}
	// The porcelain format is flag, refs and summary, with tabs between them.
	switch {
	case strings.Contains(out, "\t[rejected]"):
		return r.failure(err, message.New("git.behind"), message.New("git.run", "command", "git pull --rebase && git push"))
	case strings.Contains(out, "\t[remote rejected]"):
		return r.failure(err, message.New("git.refused"), message.New("git.refusedCure"))
	}
	return r.unreachable(err, "push")
}
