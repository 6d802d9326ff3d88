package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

type check struct {
	Files []string `arg:"" optional:"" name:"file" help:"Report only on these files. The workspace is then the one that they are in."`
}

func (c check) answer(_ context.Context, sh *shell) (command.Answer, error) {
	paths, err := c.paths(sh)
	if err != nil {
		return command.Answer{}, err
	}
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	out := struct {
		Jobs   int                `json:"jobs"`
		Errors []manifest.Problem `json:"errors"`
		Advice []manifest.Problem `json:"advice"`
	}{len(snapshot.Jobs), append([]manifest.Problem{}, snapshot.Problems...), []manifest.Problem{}}
	if snapshot.LostSettings() == nil {
		out.Advice = append(out.Advice, snapshot.Advice()...)
	}
	if len(paths) > 0 {
		out.Errors = slices.DeleteFunc(out.Errors, func(p manifest.Problem) bool { return !concerns(snapshot, p, paths) })
		out.Advice = slices.DeleteFunc(out.Advice, func(p manifest.Problem) bool { return !slices.Contains(paths, p.Path) })
	}

	var answer view.View
	for _, p := range out.Errors { // with nothing before the place, so that editors and CI can link it
		answer = append(answer, view.Text(p.Error()))
	}
	if len(out.Advice) > 0 {
		answer = append(append(answer, view.Heading("Advice")), command.ProblemEntries(out.Advice, view.Warning)...)
	}
	for _, path := range paths {
		if _, loaded := snapshot.Files[path]; !loaded && path != workspace.EnvFile {
			answer = append(answer, view.Note(path+" is not a file that the bot loads, so it was not checked."))
		}
	}
	summary := fmt.Sprintf("%s loaded, %s", view.Count(out.Jobs, "job"), view.Count(len(out.Errors), "error"))
	if others := len(snapshot.Problems) - len(out.Errors); others > 0 {
		summary += fmt.Sprintf(", and %d in other files", others)
	}
	return command.Answer{View: append(answer, view.Text(summary+".")), JSON: out, Failed: len(out.Errors) > 0}, nil
}

// concerns reports whether a problem is in one of these files, or keeps one from loading.
func concerns(snapshot *workspace.Snapshot, p manifest.Problem, paths []string) bool {
	if p.Path == workspace.SettingsPath && snapshot.LostSettings() != nil {
		return true
	}
	return slices.ContainsFunc(paths, func(path string) bool { return slices.Contains(snapshot.ProblemsOf(path), p) })
}

// paths returns the files' paths within their workspace. If the shell's folder is none, it moves to that of the first file.
func (c check) paths(sh *shell) (paths []string, err error) {
	for _, name := range c.Files {
		file := name
		if _, err := os.Lstat(filepath.Join(sh.dir, name)); err == nil && !filepath.IsAbs(name) {
			file = filepath.Join(sh.dir, name)
		}
		if file, err = filepath.Abs(file); err != nil {
			return nil, err
		}
		if info, err := os.Lstat(file); err != nil || info.IsDir() {
			return nil, fmt.Errorf("there is no file %s: name files such as manifests/news.toml, or none to check all", name)
		}
		for dir := filepath.Dir(file); !isWorkspace(sh.dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if isWorkspace(dir) {
				sh.dir = dir
			}
		}
		path, inside := within(sh.dir, file)
		if !inside {
			return nil, fmt.Errorf("%s is not in the workspace %s: copy it into manifests/, or name its workspace with -C DIR", name, sh.dir)
		}
		paths = append(paths, path)
	}
	return paths, nil
}

// within returns a file's path from a folder above it, by whichever links either was reached.
func within(dir, file string) (path string, inside bool) {
	root, err := os.Stat(dir)
	for above := filepath.Dir(file); err == nil && above != filepath.Dir(above); above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, root) {
			path, err := filepath.Rel(above, file)
			return filepath.ToSlash(path), err == nil
		}
	}
	return "", false
}
