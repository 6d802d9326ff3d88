package tool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// entry is a file or folder that a tool may reach. It need not exist. The caller closes it.
type entry struct {
	// root is the folder that was granted. It holds even if a link is changed after the checks.
	root *os.Root
	// name is the path within root, with no link left in it. given is the path as the model wrote it.
	name, given string
}

func (e entry) close() { _ = e.root.Close() }

// absolute resolves a path as a manifest writes it.
func (ts *Toolset) absolute(path string) string {
	path = source.Path(ts.Snapshot.Dir, path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// locate returns the folder of the file tools, which is the job's cwd or the owner's
// notes, and the absolute path that the model means.
func (ts *Toolset) locate(given string) (dir, path string) {
	if ts.cwd != "" {
		return ts.cwd, source.Path(ts.cwd, given)
	}
	dir = ts.ownNotes()
	return dir, source.Path(dir, strings.TrimPrefix(filepath.Clean(given)+"/", workspace.NotesDir+"/"))
}

// open finds a path in the folder of the file tools.
func (ts *Toolset) open(given string) (entry, error) {
	dir, path := ts.locate(given)
	if _, isNote := within(ts.ownNotes(), path); isNote {
		if err := os.MkdirAll(ts.ownNotes(), 0o700); err != nil {
			return entry{}, err
		}
	}
	name, inside := within(dir, path)
	if !inside {
		return entry{}, fmt.Errorf("%q is outside %s: give a path like todo.md", given, ts.folderName())
	}
	return ts.confine(dir, name, given, false)
}

// openToRead finds a path in a skill's folder, or else as open does. A job that has
// readFile only because it has skills reads nothing else.
func (ts *Toolset) openToRead(given string) (entry, error) {
	_, path := ts.locate(given)
	for _, skill := range ts.skills {
		if name, inside := within(skill, path); inside {
			return ts.confine(skill, name, given, true)
		}
	}
	if ts.readsOnlySkills() {
		return entry{}, fmt.Errorf("%q is outside the skills' folders: give a whole path in %s", given, strings.Join(ts.skills, " or "))
	}
	return ts.open(given)
}

func (ts *Toolset) readsOnlySkills() bool {
	return len(ts.skills) > 0 && !ts.job.Spec.Payload.Tools.Has(manifest.ReadFile)
}

// folderName is what the model is told of the folder of the file tools.
func (ts *Toolset) folderName() string {
	if ts.cwd == "" {
		return workspace.NotesDir + "/"
	}
	return ts.cwd
}

// within returns path relative to dir, and whether it lies there. It may spell dir with its links or without.
func within(dir, path string) (string, bool) {
	name, err := filepath.Rel(dir, path)
	if err == nil && filepath.IsLocal(name) {
		return name, true
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return "", false
	}
	name, err = filepath.Rel(resolved, path)
	return name, err == nil && filepath.IsLocal(name)
}

// confine opens dir for the entry of this name, unless that is hidden, lies behind a link
// that leaves dir, or is Vigil's own. A skill's folder may itself lie in Vigil's workspace.
func (ts *Toolset) confine(dir, name, given string, skill bool) (entry, error) {
	if isHidden(name) {
		return entry{}, fmt.Errorf("%q is hidden, and no file tool reaches it", given)
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return entry{}, err
	}
	path, err := followLinks(filepath.Join(dir, name))
	if err != nil {
		return entry{}, fmt.Errorf("%q cannot be reached: %w", given, err)
	}
	name, inside := within(dir, path)
	if !inside || isHidden(name) {
		return entry{}, fmt.Errorf("%q goes through a link to what is hidden or outside the folder", given)
	}
	top := string(filepath.Separator)
	if skill {
		top = dir
	}
	if ts.isVigils(path, top) {
		return entry{}, fmt.Errorf("%q is among Vigil's own files, of which the file tools reach only the owner's notes", given)
	}
	root, err := os.OpenRoot(dir)
	return entry{root: root, name: name, given: given}, err
}

func isHidden(name string) bool { return name != "." && strings.Contains("/"+name, "/.") }

// followLinks resolves the links in a path whose end may not exist yet. It refuses a link
// to nothing, since writing to one would create a file at a place that was not checked.
func followLinks(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return resolved, err
	}
	if _, err := os.Lstat(path); err == nil {
		return "", errors.New("a link on the way leads nowhere")
	}
	parent, err := followLinks(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// isVigils reports whether path, or a folder above it up to top, is Vigil's workspace or
// state, other than the owner's notes. It compares files and not names, so that another
// case on a disk that ignores case, or a part of the workspace that is a link, changes nothing.
func (ts *Toolset) isVigils(path, top string) bool {
	var own []fs.FileInfo
	for _, name := range []string{".", workspace.ManifestsDir, workspace.PromptsDir, workspace.NotesDir, workspace.EnvFile, store.Folder, ts.Snapshot.Env.Get(workspace.StateDirVar)} {
		if info, err := os.Stat(ts.absolute(name)); err == nil {
			own = append(own, info)
		}
	}
	notes := ts.ownNotes()
	notesInfo, _ := os.Stat(notes) // Without the folder this is nil, which is the same as no file.
	for at := path; ; at = filepath.Dir(at) {
		info, _ := os.Stat(at)
		switch {
		case os.SameFile(info, notesInfo):
			return isHidden(strings.TrimPrefix(path, at)) // Other owners' notes are hidden in the first owner's.
		case slices.ContainsFunc(own, func(o fs.FileInfo) bool { return os.SameFile(info, o) }):
			return true
		case at == top:
			return false
		}
	}
}
