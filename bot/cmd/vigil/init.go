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
	"github.com/vigil/vigil/bot/internal/slack"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/git"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
	"github.com/vigil/vigil/manifests"
	"github.com/vigil/vigil/prompts"
)

// appManifestPath is where a workspace has the Slack app's manifest.
const appManifestPath = "slack-app.yml"

type initialise struct {
	Folder   string `arg:"" optional:"" name:"dir" help:"Where to make it. Default: the current folder."`
	Provider string `placeholder:"NAME" help:"The built-in provider of a new workspace's models. Default: ask at a terminal, and otherwise openai."`
	Model    string `placeholder:"ID" help:"The model's id at that provider. Only openai has a default."`
}

func (initialise) Help() string {
	return "A folder that has manifests keeps them, and gets no shipped ones, so this is safe to run again to set up Slack."
}

func (i initialise) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if filepath.IsAbs(i.Folder) {
		sh.dir = ""
	}
	sh.dir = filepath.Join(sh.dir, i.Folder)
	files, err := i.files(ctx, sh)
	if err != nil {
		return command.Answer{}, err
	}
	created, err := scaffold(sh.dir, files)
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
		{Label: appManifestPath, Value: "paste it at https://api.slack.com/apps, if you have no Slack app yet"},
		{Label: "vigil serve", Value: "run it on Slack, and get the code that makes you its owner"},
		{Label: "vigil service install", Value: "keep it running"},
	})}, nil
}

// files returns the starter files that the folder may get. One that has manifests gets no shipped ones.
func (i initialise) files(ctx context.Context, sh *shell) (map[string][]byte, error) {
	files, err := starterFiles()
	if err != nil {
		return nil, err
	}
	existing, err := workspace.Read(sh.dir)
	if err != nil {
		return nil, err
	}
	isManifest := func(name string) bool { return strings.HasPrefix(name, workspace.ManifestsDir+"/") }
	if slices.ContainsFunc(slices.Collect(maps.Keys(existing)), isManifest) {
		if i.Provider != "" || i.Model != "" {
			return nil, fmt.Errorf("--provider and --model are for a new workspace, and this one has manifests: set model in %s", workspace.SettingsPath)
		}
		maps.DeleteFunc(files, func(name string, _ []byte) bool { return isManifest(name) })
		return files, nil
	}
	choice := modelChoice{provider: i.Provider, id: i.Model}
	if interactive() && !sh.json {
		if err := choice.ask(ctx); err != nil {
			return nil, err
		}
	}
	files[workspace.SettingsPath], err = choice.applyTo(files[workspace.SettingsPath])
	return files, err
}

// starterFiles returns a new workspace's files, by path.
func starterFiles() (map[string][]byte, error) {
	files := workspace.Schemas()
	files[appManifestPath] = []byte(slack.AppManifest())
	for folder, from := range map[string]fs.FS{workspace.ManifestsDir: manifests.Files, workspace.PromptsDir: prompts.Files} {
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
func scaffold(dir string, files map[string][]byte) ([]string, error) {
	files[".gitignore"] = nil
	created := []string{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, files[name], 0o644)); err != nil {
			return nil, err
		}
		created = append(created, name)
	}
	return created, dotenv.Ignore(dir, workspace.EnvFile, store.Folder+"/", "/"+workspace.NotesDir+"/")
}
