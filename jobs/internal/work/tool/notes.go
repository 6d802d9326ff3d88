package tool

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/internal/work/agent"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/prompts"
)

const notesDir = "notes"

// NotesOwner is whose folder notes/ itself is. Each other owner's is a hidden one in it, which no tool can name.
const NotesOwner = store.Fact[string]("notesOwner")

// ClaimNotes gives notes/ to the first owner, for as long as they are an owner at all.
func ClaimNotes(w *store.Tx, settings *workspace.Settings) {
	if !settings.IsOwner(NotesOwner.Get(&w.Reader)) {
		NotesOwner.Set(w, settings.FirstOwner())
	}
}

// openNotes opens the owner's folder, out of which no path or link leads.
func (k *Kit) openNotes(given string) (root *os.Root, name string, err error) {
	name = path.Clean(strings.TrimPrefix(path.Clean(given)+"/", notesDir+"/"))
	if !filepath.IsLocal(name) || name != "." && strings.Contains("/"+name, "/.") {
		return nil, "", fmt.Errorf("%q is hidden or outside notes/: give a path like todo.md", given)
	}
	dir := filepath.Join(k.Snapshot.Dir, notesDir)
	if k.Memory.Owner != cmp.Or(k.NotesOwner, k.Snapshot.Settings.FirstOwner()) {
		dir = filepath.Join(dir, "."+k.Memory.Owner)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, "", err
	}
	root, err = os.OpenRoot(dir)
	return root, name, err
}

func (k *Kit) readFile() agent.Tool {
	return k.Outside(agent.NewTool("readFile", func(_ context.Context, a struct{ Path string }) (string, error) {
		root, name, err := k.openNotes(a.Path)
		if err != nil {
			return "", err
		}
		defer func() { _ = root.Close() }()
		switch info, err := root.Stat(name); {
		case errors.Is(err, fs.ErrNotExist):
			return "", fmt.Errorf(`notes/%s does not exist: "." lists the folder`, name)
		case err != nil:
			return "", err
		case info.IsDir():
			return listFolder(root, name)
		case !info.Mode().IsRegular() || info.Size() > web.MaxBytes:
			return "", fmt.Errorf("notes/%s is not a plain file of at most 10 MiB", name)
		}
		data, err := root.ReadFile(name)
		return k.data("file", string(data)), err
	}))
}

func listFolder(root *os.Root, name string) (string, error) {
	entries, err := fs.ReadDir(root.FS(), name)
	var names []string
	for _, entry := range entries {
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			names = append(names, entry.Name()+"/")
		default:
			names = append(names, entry.Name())
		}
	}
	return strings.Join(names, "\n"), err
}

func (k *Kit) writeFile() agent.Tool {
	return agent.NewTool("writeFile", func(ctx context.Context, a struct {
		Path    string
		Content *string
	},
	) (string, error) {
		if a.Content == nil {
			return "", errors.New("content is missing")
		}
		root, name, err := k.openNotes(a.Path)
		if err != nil {
			return "", err
		}
		defer func() { _ = root.Close() }()
		if err := k.BeforeEffect(ctx); err != nil {
			return "", err
		}
		k.Trail.wrote(a.Path + " " + *a.Content)
		if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
			return "", err
		}
		draft := path.Join(path.Dir(name), "."+rand.Text())
		defer func() { _ = root.Remove(draft) }()
		if err := root.WriteFile(draft, []byte(*a.Content), 0o600); err != nil {
			return "", err
		}
		return prompts.Phrase("done"), root.Rename(draft, name)
	})
}
