package workspace_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
	"github.com/vigil/vigil/jobs/source"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

func manual(t *testing.T, pages ...string) (text string) {
	t.Helper()
	for _, page := range pages {
		data, err := os.ReadFile(filepath.Join("../..", page))
		if err != nil {
			t.Fatal(err)
		}
		text += string(data)
	}
	return text
}

func TestTheManualNamesEveryKey(t *testing.T) {
	assert.Long(t)
	pages, err := fs.Glob(os.DirFS("../.."), "docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	text := manual(t, pages...)
	for _, key := range slices.Concat(manifest.JobKeys(source.Kinds()), manifest.SettingsKeys()) {
		name := key[strings.LastIndex(key, ".")+1:]
		if !regexp.MustCompile("[`.\\[]" + name + "[`.\\]]").MatchString(text) {
			t.Errorf("the manual lacks %s", key)
		}
	}
}

func TestTheManualsJobsLoad(t *testing.T) {
	text := manual(t, "README.md", "docs/jobs.md", "docs/sources.md")
	examples := regexp.MustCompile("(?s)```toml\n(.*?)```").FindAllStringSubmatch(text, -1)
	if len(examples) < 3 {
		t.Fatalf("found %d examples, want one on each page", len(examples))
	}
	for _, example := range examples {
		files := workspace.FilesOf(map[string]string{"manifests/example.toml": example[1]})
		if problems := workspace.Compile(workspace.Origin{Files: files}, workspace.Past{}).Problems; len(problems) > 0 {
			t.Errorf("%v in:\n%s", problems, example[1])
		}
	}
}
