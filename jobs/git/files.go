package git

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/message"
)

// FilesAt returns, by path, the texts of the workspace's files that are wanted, as the commit
// that ref names has them. It follows the symbolic links that stay inside the repository.
func (r *Repo) FilesAt(ctx context.Context, ref string, wanted func(path string) bool) (map[string]string, error) {
	commit, err := r.git(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if stopped(err) {
		return nil, r.unreadable(err)
	} else if err != nil {
		return nil, r.refusal(message.New("editing.unknownRef", "ref", quote(ref)), message.New("editing.unknownRefHint"))
	}
	listing, err := r.git(ctx, "ls-tree", "-r", "-z", "--name-only", commit)
	if err != nil {
		return nil, r.unreadable(err)
	}
	paths := slices.DeleteFunc(records(listing), func(path string) bool { return !wanted(path) || strings.Contains(path, "\n") })
	var names strings.Builder
	for _, path := range paths {
		fmt.Fprintf(&names, "%s:%s%s\n", commit, r.prefix, path)
	}
	out, err := command{dir: r.dir, args: []string{"cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks"}, stdin: names.String()}.run(ctx)
	if err != nil {
		return nil, r.unreadable(err)
	}
	files := map[string]string{}
	objects := bufio.NewReader(strings.NewReader(out))
	for _, path := range paths {
		kind, content, err := readObject(objects)
		if err != nil {
			return nil, r.unreadable(fmt.Errorf("%s: %w", path, err))
		}
		if kind == "blob" {
			files[path] = content
		}
	}
	return files, nil
}

// readObject reads one answer of cat-file: a kind and a size, the content, and a line break.
func readObject(answers *bufio.Reader) (kind, content string, err error) {
	var size int
	if _, err := fmt.Fscanf(answers, "%s %d\n", &kind, &size); err != nil {
		return "", "", err
	}
	data := make([]byte, size+1)
	_, err = io.ReadFull(answers, data)
	return kind, string(data[:size]), err
}
