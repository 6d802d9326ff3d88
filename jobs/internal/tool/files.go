package tool

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/vigil/vigil/jobs/internal/agent"
	"github.com/vigil/vigil/jobs/internal/reuse"
	"github.com/vigil/vigil/jobs/web"
	"github.com/vigil/vigil/prompts"
)

type readArguments struct {
	Path string
	// Offset is the first line to show, counted from 1.
	Offset int
}

func (ts *Toolset) readFile() agent.Tool {
	if ts.job == nil {
		tool := agent.NewTool("readFile", ts.readInChat)
		if ts.Memory.Owner == "" {
			tool.Description = prompts.Phrase("onlySent")
		}
		return tool
	}
	tool := agent.NewTool("readFile", ts.readFromDisk)
	tool.Description, tool.Parameters = prompts.Tool("readFile in a job")
	if ts.readsOnlySkills() {
		tool.Description += " " + prompts.Phrase("onlySkills")
	} else {
		tool.Description += " " + prompts.Phrase("filesUnder", ts.folderName())
	}
	return tool
}

func (ts *Toolset) readFromDisk(_ context.Context, a readArguments) (agent.Output, error) {
	file, err := ts.openToRead(a.Path)
	if err != nil {
		return agent.Output{}, err
	}
	defer file.close()
	if info, err := file.root.Stat(file.name); err == nil && info.IsDir() {
		names, err := file.list()
		return ts.Data("folder", names), err
	}
	text, err := file.read()
	if err != nil {
		return agent.Output{}, err
	}
	text = ts.Snapshot.Env.Redact(text)
	output, err := linesFrom("file", text, a.Offset, pageTokens)
	output.Digest = reuse.Fingerprint(text)
	return output, err
}

type writeArguments struct {
	Path    string
	Content *string
	Append  bool
}

func (ts *Toolset) writeFile() agent.Tool {
	tool := agent.NewTool("writeFile", func(ctx context.Context, a writeArguments) (string, error) {
		if a.Content == nil {
			return "", errors.New("content is missing")
		}
		file, err := ts.open(a.Path)
		if err != nil {
			return "", err
		}
		defer file.close()
		if info, err := file.root.Stat(file.name); err == nil && !info.Mode().IsRegular() {
			return "", fmt.Errorf("%s is not a plain file", a.Path)
		}
		content := *a.Content
		if before, err := file.read(); err == nil && !a.Append { // The model was shown it without its secrets.
			if content, err = ts.Snapshot.Env.Restore(before, content); err != nil {
				return "", err
			}
		}
		if err := ts.BeforeEffect(ctx); err != nil {
			return "", err
		}
		ts.Trail.wrote(a.Path + " " + *a.Content)
		if err := file.root.MkdirAll(filepath.Dir(file.name), 0o700); err != nil {
			return "", err
		}
		if a.Append {
			return prompts.Phrase("done"), file.append(content)
		}
		return prompts.Phrase("done"), file.replace(content)
	})
	if ts.job != nil {
		tool.Description, tool.Parameters = prompts.Tool("writeFile in a job")
		tool.Description += " " + prompts.Phrase("filesUnder", ts.folderName())
	}
	return tool
}

type editArguments struct {
	Path, Old string
	New       *string
}

func (ts *Toolset) editFile() agent.Tool {
	return agent.NewTool("editFile", func(ctx context.Context, a editArguments) (string, error) {
		if a.Old == "" || a.New == nil {
			return "", errors.New("give both old, which cannot be empty, and new")
		}
		file, err := ts.open(a.Path)
		if err != nil {
			return "", err
		}
		defer file.close()
		original, err := file.read()
		if err != nil {
			return "", err
		}
		text := ts.Snapshot.Env.Redact(original) // The model edits what it was shown.
		at := strings.Index(text, a.Old)
		if at < 0 {
			return "", fmt.Errorf("old is not in %s: copy it exactly from the file", a.Path)
		}
		if at != strings.LastIndex(text, a.Old) {
			return "", fmt.Errorf("old is in %s more than once: give more of the text around it", a.Path)
		}
		edited, err := ts.Snapshot.Env.Restore(original, text[:at]+*a.New+text[at+len(a.Old):])
		if err != nil {
			return "", err
		}
		if err := ts.BeforeEffect(ctx); err != nil {
			return "", err
		}
		// An edit can join the model's words to an address that stands beside them, so whole lines count as written.
		start := strings.LastIndex(text[:at], "\n") + 1
		rest, _, _ := strings.Cut(text[at+len(a.Old):], "\n")
		ts.Trail.wrote(text[start:at] + *a.New + rest)
		return prompts.Phrase("done"), file.replace(edited)
	})
}

// list names what a folder holds, less what is hidden.
func (e entry) list() (string, error) {
	children, err := fs.ReadDir(e.root.FS(), e.name)
	var names []string
	for _, child := range children {
		switch {
		case isHidden(child.Name()):
		case child.IsDir():
			names = append(names, child.Name()+"/")
		default:
			names = append(names, child.Name())
		}
	}
	return strings.Join(names, "\n"), err
}

func (e entry) read() (string, error) {
	info, err := e.root.Stat(e.name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf(`%s does not exist. To see what is there, call readFile with a folder, such as "."`, e.given)
	case err != nil:
		return "", err
	case !info.Mode().IsRegular() || info.Size() > web.MaxBytes:
		return "", fmt.Errorf("%s is not a plain file of at most 10 MiB", e.given)
	}
	data, err := e.root.ReadFile(e.name)
	return string(data), err
}

func (e entry) append(text string) error {
	file, err := e.root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// replace writes the whole file or leaves it as it was. A file that exists keeps its permissions.
func (e entry) replace(text string) error {
	draft := filepath.Join(filepath.Dir(e.name), "."+rand.Text())
	defer func() { _ = e.root.Remove(draft) }()
	if err := e.root.WriteFile(draft, []byte(text), 0o600); err != nil {
		return err
	}
	if info, err := e.root.Stat(e.name); err == nil {
		if err := e.root.Chmod(draft, info.Mode().Perm()); err != nil {
			return err
		}
	}
	return e.root.Rename(draft, e.name)
}
