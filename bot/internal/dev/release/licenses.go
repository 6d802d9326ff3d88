package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	licenseName = regexp.MustCompile(`(?i)^([a-z0-9]+[-_])?((un)?licen[cs]e|copying)([-_.].*)?$`)
	noticeName  = regexp.MustCompile(`(?i)^(notices?|patents|copyright|authors)([-_.].*)?$`)
	// mozilla matches near a file's start only: further down, a file may list others' licenses.
	mozilla = regexp.MustCompile(`(?is)^.{0,300}Mozilla Public License,?\s+(version|v\.)\s*2\.0`)
)

// component is Go itself, or a module as `go list` describes it.
type component struct {
	Path, Version, Dir string
	Main               bool

	// packages are the folders that are linked in, relative to Dir.
	packages []string
}

// licenses returns an archive's licenses/ folder: the legal files of all that is linked in, and an index.
func (r release) licenses(ctx context.Context, p platform) (contents, error) {
	components, err := r.components(ctx, p)
	if err != nil {
		return nil, err
	}
	all := contents{}
	index := []byte("Vigil includes the following, whose terms are in the folders of the same names.\n\n")
	for _, c := range components {
		files, err := c.legalFiles()
		if err != nil {
			return nil, err
		}
		for name, text := range files {
			all[path.Join("licenses", c.Path, name)] = text
		}
		index = fmt.Appendf(index, "%s %s\n", c.Path, c.Version)
		if slices.ContainsFunc(slices.Collect(maps.Values(files)), mozilla.Match) {
			index = fmt.Appendf(index, "    Under MPL-2.0. Its source is at https://pkg.go.dev/%[1]s@%[2]s, and `go mod download -json %[1]s@%[2]s` fetches it.\n", c.Path, c.Version)
		}
	}
	all["licenses/README.txt"] = index
	return all, nil
}

// components returns Go, then the other modules that the program links on this platform, by path.
func (r release) components(ctx context.Context, p platform) ([]*component, error) {
	toolchain, err := r.run(ctx, p.env(), "go", "env", "GOVERSION", "GOROOT")
	if err != nil {
		return nil, err
	}
	listing, err := r.run(ctx, p.env(), "go", "list", "-deps", "-json=ImportPath,Module", mainPackage)
	if err != nil {
		return nil, err
	}
	modules := map[string]*component{}
	decoder := json.NewDecoder(strings.NewReader(listing))
	for decoder.More() {
		var pkg struct {
			ImportPath string
			Module     *component
		}
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		if m := pkg.Module; m != nil && !m.Main {
			if modules[m.Path] == nil {
				modules[m.Path] = m
			}
			modules[m.Path].packages = append(modules[m.Path].packages, "."+strings.TrimPrefix(pkg.ImportPath, m.Path))
		}
	}
	version, root, _ := strings.Cut(toolchain, "\n")
	if filepath.Base(root) == "libexec" {
		root = filepath.Dir(root) // Homebrew keeps the license one folder up.
	}
	sorted := slices.SortedFunc(maps.Values(modules), func(a, b *component) int { return strings.Compare(a.Path, b.Path) })
	return append([]*component{{Path: "go", Version: version, Dir: root}}, sorted...), nil
}

// legalFiles returns the licenses and notices at the top, and on the way down
// to each linked package, where borrowed code keeps its own.
func (c *component) legalFiles() (contents, error) {
	folders := map[string]bool{".": true}
	for _, pkg := range c.packages {
		for folder := path.Clean(pkg); !folders[folder]; folder = path.Dir(folder) {
			folders[folder] = true
		}
	}
	files := contents{}
	licensed := false
	for folder := range folders {
		entries, err := os.ReadDir(filepath.Join(c.Dir, folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			isLicense := licenseName.MatchString(entry.Name())
			isLegal := isLicense || noticeName.MatchString(entry.Name())
			if !isLegal || entry.IsDir() || path.Ext(name) == ".go" {
				continue
			}
			if files[name], err = os.ReadFile(filepath.Join(c.Dir, name)); err != nil {
				return nil, err
			}
			if isLicense && folder == "." {
				licensed = true
			}
		}
	}
	if !licensed {
		return nil, fmt.Errorf("%s %s has no license file in %s: use a copy that has one, or do without it", c.Path, c.Version, c.Dir)
	}
	return files, nil
}
