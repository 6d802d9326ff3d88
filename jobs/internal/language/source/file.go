package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/vigil/vigil/jobs/internal/plumbing/web"
	"github.com/vigil/vigil/jobs/manifest"
)

const fileName manifest.SourceKind = "file"

var (
	checkbox     = regexp.MustCompile(`^[\s>]*(?:[-*+]|\d+[.)])\s+\[([ xX]?)\]\s+(\S.*)`)
	openingFence = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")
)

// task is a Markdown checkbox.
type task struct {
	Title string `expr:"title" json:"title"`
	Done  bool   `expr:"done" json:"done"`
}

func fileKind() kind {
	return kind{
		required: []string{"path"},
		fields:   []field{textField, jsonField},
		item:     reflect.TypeFor[task](),
		defaults: manifest.Source{Show: manifest.ShowAll},
		read:     readFile,
	}
}

func readFile(_ context.Context, r request) (Look, error) {
	data, err := r.load()
	if err != nil {
		return Look{}, err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data))
	if err != nil {
		return Look{}, err
	}
	return withCheckboxes(Look{Text: strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")})
}

// withCheckboxes gives a look the checkboxes of its text as items, less those in code blocks.
func withCheckboxes(look Look) (Look, error) {
	var tasks []task
	var fence string // what opened the code block, within one
	for line := range strings.Lines(look.Text) {
		line = strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence) == "" {
				fence = ""
			}
		} else if match := openingFence.FindStringSubmatch(line); match != nil {
			fence = match[1] + match[2]
		} else if match := checkbox.FindStringSubmatch(line); match != nil {
			tasks = append(tasks, task{Title: match[2], Done: strings.EqualFold(match[1], "x")})
		}
	}
	listed, err := itemsOf(tasks, func(t task) string { return t.Title })
	look.Items = listed.Items
	return look, err
}

// load reads the file at the source's path.
func (r request) load() ([]byte, error) {
	path := Path(r.Dir, r.spec.Path)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s does not exist: create it, or correct the path", r.spec.Path)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a plain file: name one, or use a command source", r.spec.Path)
	case info.Size() > web.MaxBytes:
		return nil, fmt.Errorf("%s is larger than 10 MiB: use a command source that picks out a part, such as tail", r.spec.Path)
	}
	return os.ReadFile(path)
}

// Path resolves a path from a manifest: from the home folder after "~/", else from the workspace.
func Path(dir, path string) string {
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok {
		home, _ := os.UserHomeDir()
		return filepath.Join(home, rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
