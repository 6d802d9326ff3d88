package git

import (
	"context"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// Commit commits the paths as they are on disk, and leaves whatever else is
// staged as it is. Paths that git ignores are left out. Having nothing to commit
// is no error, so Commit can be repeated after a crash. The user's hooks run,
// and if one refuses, the paths stay staged. The commit is not signed.
func (r *Repo) Commit(ctx context.Context, text string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	if err := r.checkIdle(); err != nil {
		return err
	}
	staged, err := r.stage(ctx, paths)
	if err != nil || len(staged) == 0 {
		return err
	}
	commit := command{
		dir:    r.dir,
		config: r.identity(ctx),
		args:   withPaths(staged, "commit", "--quiet", "--only", "--cleanup=whitespace", "--file=-"),
		stdin:  text,
	}
	if _, err := commit.run(ctx); err != nil {
		return r.indexFailure(err, message.New("git.noCommit"), message.New("git.run", "command", "git commit -- "+quote(staged...)))
	}
	return nil
}

// stage stages the paths, and returns those that then differ from HEAD.
func (r *Repo) stage(ctx context.Context, paths []string) ([]string, error) {
	changed, err := r.Uncommitted(ctx, paths)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	// Unlike git add, this takes a path whose deletion is already staged.
	if _, err := r.git(ctx, append([]string{"update-index", "--add", "--remove", "--"}, changed...)...); err != nil {
		return nil, r.indexFailure(err, message.New("git.noStage"), message.New("git.noStageCure", "paths", quote(changed...)))
	}
	out, err := r.git(ctx, withPaths(changed, "diff", "--cached", "--name-only", "-z", "--no-renames", "--relative")...)
	if err != nil {
		return nil, r.unreadable(err)
	}
	return records(out), nil
}

// identity returns settings for the parts of an identity that the user has not set.
func (r *Repo) identity(ctx context.Context) []string {
	var config []string
	for _, fallback := range []string{"user.name=Vigil", "user.email=vigil@localhost"} {
		key, _, _ := strings.Cut(fallback, "=")
		if value, _ := r.git(ctx, "config", key); value == "" {
			config = append(config, fallback)
		}
	}
	return config
}
