package git

import (
	"context"
	"strings"
)

// Authors returns the name of the last commit's author for each path that has
// no uncommitted change. Paths with no answer are left out, as all are if git
// fails. It runs git twice, however many paths there are.
func (r *Repo) Authors(ctx context.Context, paths []string) map[string]string {
	authors := map[string]string{}
	if len(paths) == 0 {
		return authors
	}
	changed, err := r.uncommitted(ctx, paths)
	if err != nil {
		return authors
	}
	// A slash marks an author, since no path starts with one. With -c, a merge
	// lists only the files that it took from neither side.
	out, err := command{
		dir:    r.dir,
		config: []string{"log.follow=false", "log.showRoot=true", "log.showSignature=false"},
		args:   withPaths(paths, "log", "-z", "-c", "--format=/%aN", "--encoding=UTF-8", "--name-only", "--no-renames", "--no-relative"),
	}.run(ctx)
	if err != nil {
		return authors
	}
	author := ""
	for _, record := range records(out) {
		if name, ok := strings.CutPrefix(record, "/"); ok {
			author = name
			continue
		}
		path := strings.TrimPrefix(strings.TrimPrefix(record, "\n"), r.prefix)
		if _, known := authors[path]; !known {
			authors[path] = author
		}
	}
	for _, path := range changed {
		delete(authors, path)
	}
	return authors
}
