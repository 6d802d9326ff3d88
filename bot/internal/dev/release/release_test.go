package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"
)

const folder = "vigil_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH

// tiny is the release, for this platform, of a module that links two of its three dependencies.
func tiny(t *testing.T) release {
	t.Helper()
	tree := fstest.MapFS{}
	for name, text := range map[string]string{
		"README.md": "readme", "app-manifest.yml": "manifest", "docs/deep/jobs.md": "jobs", "docs/.DS_Store": "litter", ".env": "KEY=secret",
		"go.mod": `module example.com/tiny
			go 1.26
			require (
				example.com/queue v1.0.0
				example.com/plain v1.1.0
				example.com/unused v1.0.0
			)
			replace example.com/queue => ./queue
			replace example.com/plain => ./plain
			replace example.com/unused => ./unused`,
		"bot/cmd/vigil/main.go": `package main; import (_ "example.com/queue"; _ "example.com/plain/borrowed/inner"); var version string; func main() { print(version) }`,

		"queue/go.mod": "module example.com/queue", "queue/license.go": "package queue", "queue/LICENSE": "Mozilla Public License Version 2.0",
		"plain/go.mod": "module example.com/plain", "plain/COPYING.txt": "Apache License",
		"plain/NOTICE":           strings.Repeat("Others' terms. ", 30) + "Mozilla Public License Version 2.0",
		"plain/borrowed/LICENSE": "BSD", "plain/borrowed/inner/inner.go": "package inner", "plain/unlinked/LICENSE": "GPL",
		"unused/go.mod": "module example.com/unused",
	} {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	r := release{root: t.TempDir(), version: "v1.2.3", out: filepath.Join(t.TempDir(), "dist"), platforms: []platform{{runtime.GOOS, runtime.GOARCH}}}
	assert.NoError(t, os.CopyFS(r.root, tree))
	return r
}

func (r release) output(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(r.out, name))
	assert.NoError(t, err)
	return data
}

// unpack writes an archive's files to dir, and returns them.
func unpack(t *testing.T, packed []byte, dir string) contents {
	t.Helper()
	unzipped, err := gzip.NewReader(bytes.NewReader(packed))
	assert.NoError(t, err)
	files := contents{}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		assert.NoError(t, err)
		data, err := io.ReadAll(archive)
		assert.NoError(t, err)
		name := filepath.Join(dir, header.Name)
		assert.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		assert.NoError(t, os.WriteFile(name, data, header.FileInfo().Mode()))
		files[strings.TrimPrefix(header.Name, folder+"/")] = data
	}
}

func TestArchive(t *testing.T) {
	r, dir := tiny(t), t.TempDir()
	assert.NoError(t, r.write(t.Context(), io.Discard))
	packed := r.output(t, folder+".tar.gz")
	if got, want := string(r.output(t, "checksums.txt")), fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256(packed), folder); got != want {
		t.Errorf("checksums.txt is %q, want %q", got, want)
	}

	files := unpack(t, packed, dir)
	delete(files, "licenses/go/PATENTS") // not every distribution of Go has it
	if diff := cmp.Diff([]string{
		"README.md", "app-manifest.yml", "docs/deep/jobs.md", "licenses/README.txt",
		"licenses/example.com/plain/COPYING.txt", "licenses/example.com/plain/NOTICE", "licenses/example.com/plain/borrowed/LICENSE",
		"licenses/example.com/queue/LICENSE", "licenses/go/LICENSE", "vigil",
	}, slices.Sorted(maps.Keys(files))); diff != "" {
		t.Error(diff)
	}
	const index = "example.com/plain v1.1.0\nexample.com/queue v1.0.0\n    Under MPL-2.0. Its source is at https://pkg.go.dev/example.com/queue@v1.0.0,"
	if got := string(files["licenses/README.txt"]); !strings.Contains(got, index) {
		t.Errorf("the index lacks %q:\n%s", index, got)
	}
	if said, err := exec.CommandContext(t.Context(), filepath.Join(dir, folder, program)).CombinedOutput(); string(said) != r.version {
		t.Errorf("the program said %q (%v), want its version", said, err)
	}
}

func TestAnotherCheckoutGivesTheSameBytes(t *testing.T) {
	first, second := tiny(t), tiny(t)
	assert.NoError(t, first.write(t.Context(), io.Discard))
	assert.NoError(t, os.Chmod(filepath.Join(second.root, "README.md"), 0o600))
	t.Setenv("GOFLAGS", "-tags=mine")
	assert.NoError(t, second.write(t.Context(), io.Discard))
	if !bytes.Equal(first.output(t, folder+".tar.gz"), second.output(t, folder+".tar.gz")) {
		t.Error("the archives differ")
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ version, remove, want string }{
		{"v1", "plain/COPYING.txt", "example.com/plain v1.1.0 has no license file"},
		{"v1", "queue/LICENSE", "example.com/queue v1.0.0 has no license file"},
		{"v1", "docs", "docs: no such file or directory: run this in the repository's root"},
		{"v1", "bot", "bot/cmd/vigil"},
		{"v1 beta", ".env", `the version "v1 beta" cannot be part of a file's name`},
		{"", ".env", "no version is known, so pass -version"},
	} {
		r := tiny(t)
		r.version = c.version
		t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(r.root))
		assert.NoError(t, os.RemoveAll(filepath.Join(r.root, c.remove)))
		if err := r.write(t.Context(), io.Discard); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("version %q, without %s: got %v, want %q", c.version, c.remove, err, c.want)
		}
		if left, _ := os.ReadDir(r.out); len(left) > 0 {
			t.Errorf("version %q, without %s: wrote %v", c.version, c.remove, left)
		}
	}
}
