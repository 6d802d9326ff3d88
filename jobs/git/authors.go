package git

import (
	"context"
	"path"
	"slices"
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
	folders := foldersOf(paths)
	changed, err := r.Uncommitted(ctx, folders)
	if err != nil {
		return authors
	}
	last := r.lastAuthors(ctx, folders)
	for _, name := range changed {
		delete(last, name)
	}
	for _, name := range paths {
		if author, ok := last[name]; ok {
			authors[name] = author
		}
	}
	return authors
}

// foldersOf keeps the question short: git tries every path that it is given on
// every file of every commit.
func foldersOf(paths []string) []string {
	folders := make([]string, len(paths))
	for i, name := range paths {
		folders[i] = path.Dir(name)
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// lastAuthors returns who last committed each file in the folders, or nil.
func (r *Repo) lastAuthors(ctx context.Context, folders []string) map[string]string {
	// A slash marks an author, since no path starts with one. With -c, a merge
	// lists only the files that it took from neither side.
	out, err := command{
		dir:    r.dir,
		config: []string{"log.follow=false", "log.showRoot=true", "log.showSignature=false"},
		args: withPaths(folders, "log", "-z", "-c", "--date-order", "--format=/%aN", "--encoding=UTF-8",
			"--name-only", "--no-renames", "--no-relative"),
	}.run(ctx)
	if err != nil {
		return nil
	}
	authors, author := map[string]string{}, ""
	for _, record := range records(out) {
		if name, ok := strings.CutPrefix(record, "/"); ok {
			author = name
			continue
		}
		file := strings.TrimPrefix(strings.TrimPrefix(record, "\n"), r.prefix)
		if _, known := authors[file]; !known {
			authors[file] = author
		}
	}
	return authors
}
