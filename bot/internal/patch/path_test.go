package patch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

func TestCheckPath(t *testing.T) {
	for _, name := range []string{"manifests/新聞 摘要.toml", "manifests/tests/a.toml", "prompts/HEARTBEAT.md", "prompts/a/b..c.md"} {
		assert.NoError(t, CheckPath(name))
	}
	for problem, names := range map[string][]string{
		"not a plain path": {"", "/manifests/a.toml", "manifests/../.env", "../manifests/a.toml", "./manifests/a.toml", "manifests//a.toml"},
		"backslash":        {`manifests\a.toml`, `prompts/..\a.md`},
		"with a dot":       {".env", "manifests/.a.toml", "manifests/.toml", "prompts/.git/a.md"},
		"control":          {"manifests/a\n.toml", "manifests/a\x00.toml", "manifests/\xff.toml", "prompts/\u202Ea.md"},
		"255 bytes":        {"prompts/" + strings.Repeat("長", 85) + ".md"},
		"neither":          {"a.toml", "manifests/a.md", "prompts/a.toml", "manifests/b/a.toml", "manifests/tests/b/a.toml", "notes/a.md", "Prompts/a.md", "prompts.md"},
	} {
		for _, name := range names {
			refused(t, CheckPath(name), problem)
		}
	}
}

func TestReadAndList(t *testing.T) {
	dir := newWorkspace(t, files{
		"manifests/a.toml": bom + "a = 1\r\n", "manifests/tests/a.toml": "", "prompts/x/y.md": "",
		"manifests/.b.toml": "", "manifests/a.toml~": "", "manifests/old/c.toml": "", "notes/n.md": "", ".env": "",
	})
	names, err := List(dir)
	assert.NoError(t, err)
	equal(t, names, []string{"manifests/a.toml", "manifests/tests/a.toml", "prompts/x/y.md"})

	text, err := Read(dir, "manifests/a.toml")
	assert.NoError(t, err)
	equal(t, text, bom+"a = 1\r\n")

	_, err = Read(dir, "prompts/no/such.md")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
	_, err = Read(dir, ".env")
	refused(t, err, "with a dot")
}

func TestSymlinksAreRefused(t *testing.T) {
	outside := newWorkspace(t, files{"a.toml": "outside"})
	before := files{".env": "KEY=1", "notes/n.md": "note", "manifests/real.toml": ""}
	dir := newWorkspace(t, before)
	for link, target := range map[string]string{
		"manifests/env.toml": "../.env", "manifests/dangling.toml": "../new", "manifests/tests": outside, "prompts": "notes",
	} {
		assert.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	for _, name := range []string{"manifests/env.toml", "manifests/dangling.toml", "manifests/tests/a.toml", "prompts/n.md", "prompts/new.md"} {
		_, err := Read(dir, name)
		refused(t, err, "symbolic link")
		_, err = Plan(dir, []Edit{{Path: name, Content: new("x")}})
		refused(t, err, "symbolic link")
		refused(t, Apply(dir, journalIn(dir), []Change{{Path: name, After: new("x")}}), "nothing was written")
	}
	names, err := List(dir)
	assert.NoError(t, err)
	equal(t, names, []string{"manifests/real.toml"})
	equal(t, snapshot(t, dir), before)
	equal(t, snapshot(t, outside), files{"a.toml": "outside"})
}
