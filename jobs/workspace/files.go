// Package workspace compiles a folder's manifests, prompts and secrets into
// one immutable snapshot, and watches them for changes.
package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
)

// The places in a workspace.
const (
	ManifestsDir = "manifests"
	SettingsPath = ManifestsDir + "/settings.toml"
	TestsDir     = ManifestsDir + "/tests"
	PromptsDir   = "prompts"
	UserPath     = PromptsDir + "/USER.md"
	StylePath    = PromptsDir + "/STYLE.md"
	BuiltinDir   = PromptsDir + "/builtin"
	NotesDir     = "notes"
	EnvFile      = ".env"
)

// litter matches the names of hidden files, and of the copies that editors, merge tools and sync services leave.
var litter = regexp.MustCompile(`^[.#~]|^flycheck_|_(BACKUP|BASE|LOCAL|REMOTE)_\d+\.|conflicted copy|\.sync-conflict-`)

// File is a manifest or prompt as it is on disk.
type File struct {
	Text string
	// Unreadable says why there is no Text, or is empty.
	Unreadable string
}

// Files are a workspace's manifests and prompts, by slash-separated path.
type Files map[string]File

// FilesOf returns readable files with these texts.
func FilesOf(texts map[string]string) Files {
	files := make(Files, len(texts))
	for name, text := range texts {
		files[name] = File{Text: text}
	}
	return files
}

// Read reads manifests/*.toml and the .md files under prompts/. A missing folder is an empty one.
func Read(dir string) (Files, error) {
	files := Files{}
	err := errors.Join(files.add(dir, ManifestsDir, ".toml", 0), files.add(dir, PromptsDir, ".md", promptDepth))
	return files, err
}

// promptDepth is how many folders deep a prompt may lie.
const promptDepth = 8

func (f Files) add(dir, folder, suffix string, depth int) error {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s/ cannot be read: %w", folder, err)
	}
	for _, entry := range entries {
		name := folder + "/" + entry.Name()
		switch {
		case litter.MatchString(entry.Name()):
		case entry.IsDir() && depth > 0:
			if err := f.add(dir, name, suffix, depth-1); err != nil {
				return err
			}
		case !entry.IsDir() && strings.EqualFold(path.Ext(name), suffix):
			f[name] = ReadFile(filepath.Join(dir, name))
		}
	}
	return nil
}

// prompts returns the paths under prompts/, sorted.
func (f Files) prompts() []string {
	var paths []string
	for name := range f {
		if strings.HasPrefix(name, PromptsDir+"/") {
			paths = append(paths, name)
		}
	}
	slices.Sort(paths)
	return paths
}

// ReadFile reads a manifest or prompt, and no more of one past the limit than shows that it is.
func ReadFile(name string) File {
	unreadable := func(err error) File {
		return File{Unreadable: fmt.Sprintf("the file cannot be read (%v): check that it exists, and its permissions", errors.Unwrap(err))}
	}
	// Opening a named pipe would wait for ever.
	if info, err := os.Stat(name); err != nil {
		return unreadable(err)
	} else if !info.Mode().IsRegular() {
		return File{Unreadable: "this is not a plain file: replace it with one"}
	}
	f, err := os.Open(name)
	if err != nil {
		return unreadable(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, manifest.MaxFileBytes+1))
	if err != nil {
		return unreadable(err)
	}
	return File{Text: string(data)}
}

// JobID returns the id of the job that a path holds, and whether it holds one.
func JobID(name string) (string, bool) {
	folder, base := path.Split(name)
	return strings.TrimSuffix(base, path.Ext(base)), folder == ManifestsDir+"/" && strings.EqualFold(path.Ext(base), ".toml") && name != SettingsPath
}

// Litter reports whether a file of this name is ignored.
func Litter(name string) bool { return litter.MatchString(name) }
