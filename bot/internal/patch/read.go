package patch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/vigil/vigil/jobs/workspace"
)

const maxFileBytes = 256 << 10

var errIrregular = errors.New("only plain files in plain folders can be read or changed, never through a symbolic link")

// Read returns a file's exact text. A missing file's error wraps fs.ErrNotExist.
func Read(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer func() { _ = root.Close() }()

	text, err := loadText(root, name)
	if err != nil {
		return "", err
	}
	if text == nil {
		return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return *text, nil
}

// List returns the plain files whose paths CheckPath accepts, in lexical order.
func List(dir string) ([]string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return list(root)
}

func list(root *os.Root) ([]string, error) {
	return find(root, func(name string) bool { return pathProblem(name) == "" })
}

// find returns the plain files that match in the folders that may be edited.
func find(root *os.Root, match func(name string) bool) ([]string, error) {
	var names []string
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !searched(name):
			return fs.SkipDir
		case entry.Type().IsRegular() && match(name):
			names = append(names, name)
		}
		return nil
	})
	return names, err
}

func searched(dir string) bool {
	switch dir {
	case ".", workspace.ManifestsDir, workspace.TestsDir, workspace.PromptsDir:
		return true
	}
	return strings.HasPrefix(dir, workspace.PromptsDir+"/") && !strings.HasPrefix(path.Base(dir), ".")
}

// loadText returns a file's checked text, or nil if there is no such file.
func loadText(root *os.Root, name string) (*string, error) {
	if err := CheckPath(name); err != nil {
		return nil, err
	}
	text, _, err := load(root, name)
	if err != nil {
		return nil, err
	}
	return text, checkText(name, text)
}

// checkText insists on UTF-8 because a Change must come back from JSON unaltered.
func checkText(name string, text *string) error {
	switch {
	case text == nil:
		return nil
	case len(*text) > maxFileBytes:
		return fmt.Errorf("%s: a file may hold at most %d KiB: shorten or split it", name, maxFileBytes>>10)
	case !utf8.ValidString(*text):
		return fmt.Errorf("%s: the text is not UTF-8: save it as UTF-8 in an editor", name)
	}
	return nil
}

// load returns a file's bytes, up to one past the limit, and its permissions.
// The bytes are nil if there is no such file.
func load(root *os.Root, name string) (*string, fs.FileMode, error) {
	info, err := lstatPlain(root, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, 0, err
	}
	defer func() { _ = file.Close() }()

	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	return new(string(data)), info.Mode().Perm(), err
}

// lstatPlain looks at each step of the path, since os.Root follows links that
// stay inside the workspace, where .env is.
func lstatPlain(root *os.Root, name string) (info fs.FileInfo, err error) {
	at := ""
	for part := range strings.SplitSeq(name, "/") {
		at = path.Join(at, part)
		if info, err = root.Lstat(at); err != nil {
			return nil, err
		}
		if at == name && !info.Mode().IsRegular() || at != name && !info.IsDir() {
			return nil, fmt.Errorf("%s: %w", at, errIrregular)
		}
	}
	return info, nil
}
