package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/dotenv"
	"github.com/vigil/vigil/bot/internal/git"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/manifests"
	"github.com/vigil/vigil/prompts"
)

type initialise struct {
	Folder string `arg:"" optional:"" name:"dir" help:"Where to make it. Default: the current folder."`
}

func (initialise) Help() string {
	return "A folder that has manifests keeps them, and gets no shipped ones, so this is safe to run again to set up Slack."
}

func (i initialise) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if filepath.IsAbs(i.Folder) {
		sh.dir = ""
	}
	sh.dir = filepath.Join(sh.dir, i.Folder)
	created, err := scaffold(sh.dir)
	if err != nil {
		return command.Answer{}, err
	}
	answer := view.View{view.Entry{Tone: view.Good, Title: fmt.Sprintf("The workspace is in %s (%s)", sh.dir, view.Count(len(created), "new file"))}}
	repo, err := git.Init(ctx, sh.dir)
	if err == nil && len(created) > 0 {
		err = repo.Commit(ctx, "Start a Vigil workspace", created)
	}
	if err != nil {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: "It works, but is not under git", Lines: []string{err.Error()}})
	}
	if interactive() && !sh.json {
		if err := errors.Join(sh.print(command.Answer{View: answer}), sh.connect(ctx)); err != nil {
			return command.Answer{}, err
		}
		answer = nil
	}
	out := struct {
		Dir     string   `json:"dir"`
		Created []string `json:"created"`
	}{sh.dir, created}
	return command.Answer{JSON: out, View: append(answer, view.Heading("Next, in that folder"), view.Fields{
		{Label: "vigil serve --console", Value: "try it in the terminal"},
		{Label: "vigil serve", Value: "run it on Slack, and get the code that makes you its owner"},
		{Label: "vigil service install", Value: "keep it running"},
	})}, nil
}

// starterFiles returns a new workspace's files, by path.
func starterFiles() (map[string][]byte, error) {
	files := workspace.Schemas()
	for folder, from := range map[string]fs.FS{"manifests": manifests.Files, "prompts": prompts.Files} {
		err := fs.WalkDir(from, ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && !strings.HasPrefix(name, "builtin/") {
				files[folder+"/"+name], err = fs.ReadFile(from, name)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// scaffold writes the files that a workspace lacks, and returns their paths. It overwrites none, but adds to a .gitignore.
func scaffold(dir string) ([]string, error) {
	files, err := starterFiles()
	if err != nil {
		return nil, err
	}
	existing, err := workspace.Read(dir)
	if err != nil {
		return nil, err
	}
	inUse := slices.ContainsFunc(slices.Collect(maps.Keys(existing)), func(name string) bool { return strings.HasPrefix(name, "manifests/") })
	files[".gitignore"] = nil
	created := []string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) || inUse && strings.HasPrefix(name, "manifests/") {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, files[name], 0o644)); err != nil {
			return nil, err
		}
		created = append(created, name)
	}
	return created, dotenv.Ignore(dir, ".env", store.Folder+"/", "/notes/")
}
