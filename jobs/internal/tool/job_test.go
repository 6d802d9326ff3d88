package tool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/secret"
	"github.com/vigil/vigil/jobs/workspace"
)

// work gives the toolset a job with this payload, and returns its skills' instructions.
func (b *bench) work(payload manifest.Payload) string {
	b.t.Helper()
	instructions, err := b.ForJob(&workspace.Job{Spec: manifest.Job{Payload: payload}})
	assert.NoError(b.t, err)
	return instructions
}

// barred checks that no file tool reaches any of the paths.
func (b *bench) barred(paths ...string) {
	b.t.Helper()
	effects := b.effects
	for _, path := range paths {
		b.refuses("readFile", args{"path": path}, "")
		b.refuses("writeFile", args{"path": path, "content": "changed"}, "")
		b.refuses("writeFile", args{"path": path, "content": "changed", "append": true}, "")
		b.refuses("editFile", args{"path": path, "old": "kept", "new": "changed"}, "")
	}
	if b.effects != effects {
		b.t.Errorf("a refused call counted as an effect, among %q", paths)
	}
}

func holds(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q, want %q: %v", path, got, want, err)
	}
}

func TestToolsWorkInCwd(t *testing.T) {
	b, cwd := newBench(t), filepath.Join(t.TempDir(), ".claw", "workspace")
	save(t, cwd+"/notes/garden.md", "beans, beans and kale\n")
	save(t, cwd+"/run.sh", "echo 20\n")
	assert.NoError(t, os.Chmod(cwd+"/run.sh", 0o755))
	assert.NoError(t, os.Symlink(cwd+"/notes/garden.md", cwd+"/alias.md"))
	b.work(manifest.Payload{Cwd: cwd})

	b.gives("writeFile", args{"path": cwd + "/notes/garden.md", "content": "done\n", "append": true}, "")
	b.gives("writeFile", args{"path": "log/new.md", "content": "first\n", "append": true}, "")
	b.gives("editFile", args{"path": "alias.md", "old": " and kale", "new": ""}, "")
	b.refuses("editFile", args{"path": "notes/garden.md", "old": "beans", "new": "peas"}, "more than once")
	b.refuses("editFile", args{"path": "notes/garden.md", "old": "leeks", "new": "peas"}, "not in")
	b.refuses("editFile", args{"path": "notes/garden.md", "old": "done"}, "new")
	b.refuses("editFile", args{"path": "none.md", "old": "a", "new": "b"}, "does not exist")
	holds(t, cwd+"/notes/garden.md", "beans, beans\ndone\n")
	holds(t, cwd+"/log/new.md", "first\n")

	b.gives("editFile", args{"path": "run.sh", "old": "20", "new": "21"}, "")
	b.gives("shell", args{"command": "./run.sh", "readOnly": true}, "21")
	if b.effects != 5 {
		t.Errorf("%d effects were announced, want 5", b.effects)
	}
}

func TestNothingHiddenOrOutsideCwdIsReached(t *testing.T) {
	b, above := newBench(t), t.TempDir()
	cwd := above + "/work"
	for _, name := range []string{"outside.md", "work/.env", "work/.git/config", "work-2/a.md"} {
		save(t, filepath.Join(above, name), "kept")
	}
	for link, target := range map[string]string{"env": ".env", "git": ".git", "up": "..", "out": above + "/outside.md", "unborn": ".profile"} {
		assert.NoError(t, os.Symlink(target, filepath.Join(cwd, link)))
	}
	b.work(manifest.Payload{Cwd: cwd})
	b.barred(".env", ".git/config", "a/../.env", "env", "git/config", "git/hooks/new", "unborn", "a/.new",
		"../outside.md", above+"/outside.md", above+"/work-2/a.md", "up/outside.md", "up/new.md", "out")
}

func TestVigilsOwnFilesAreNotReachedFromAnyCwd(t *testing.T) {
	b := newBench(t)
	above, home := filepath.Split(b.Snapshot.Dir)
	for _, name := range []string{"manifests/a.toml", "README.md", ".vigil/vigil.db", "notes/." + secondOwner + "/a.md", "../state/vigil.db", "../words/USER.md", "../keys", "../free.md"} {
		save(t, b.path(name), "kept")
	}
	assert.NoError(t, os.Symlink("../words", b.path("prompts")))
	assert.NoError(t, os.Symlink("../keys", b.path(".env")))
	assert.NoError(t, os.Symlink(home+"/manifests", above+"shortcut"))
	b.Snapshot.Env = secret.New([]string{"VIGIL_STATE_DIR=" + above + "state"}, nil, nil, nil)

	for cwd, paths := range map[string][]string{
		above:                   {home + "/manifests/a.toml", home + "/new.md", strings.ToUpper(home) + "/README.md", "shortcut/a.toml", "state/vigil.db", "words/USER.md", "keys"},
		".":                     {"manifests/a.toml", "manifests/new.toml", "MANIFESTS/a.toml", "README.md", "notes/../README.md"},
		"manifests":             {"a.toml", "new.toml"},
		".vigil":                {"vigil.db"},
		"notes/." + secondOwner: {"a.md"},
	} {
		b.work(manifest.Payload{Cwd: cwd})
		b.barred(paths...)
	}
	b.work(manifest.Payload{Cwd: above})
	b.gives("readFile", args{"path": "free.md"}, "kept")
	b.gives("writeFile", args{"path": home + "/notes/mine.md", "content": "kept"}, "")
	b.Memory.Owner = secondOwner
	b.barred(home + "/notes/mine.md")
}

func TestALongFileIsReadPageByPage(t *testing.T) {
	b := newBench(t)
	var text strings.Builder
	for line := 1; line <= 3000; line++ {
		fmt.Fprintf(&text, "entry %d.\n", line)
	}
	save(t, b.path("notes/log.md"), text.String())
	readOn := regexp.MustCompile(`3000 lines. Read on with offset = (\d+)`)
	var seen string
	for offset := 1; offset > 0; {
		page := b.gives("readFile", args{"path": "log.md", "offset": offset}, fmt.Sprintf(">\nentry %d.\n", offset))
		seen, offset = seen+page, 0
		if match := readOn.FindStringSubmatch(page); match != nil {
			offset, _ = strconv.Atoi(match[1])
		}
	}
	for line := range strings.Lines(text.String()) {
		if !strings.Contains(seen, line) {
			t.Fatalf("no page showed %q", line)
		}
	}
	b.refuses("readFile", args{"path": "log.md", "offset": 3001}, "last line is 3000")
}

func TestSkillsAreShownAndTheirFoldersOnlyRead(t *testing.T) {
	b := newBench(t)
	tides := b.path("skills/tides")
	save(t, tides+"/SKILL.md", "\ufeff---\r\nname: tides\r\ndescription: When: asked\r\n---\r\nRun {baseDir}/table.sh\r\n\r\n---\r\nThen stop.")
	save(t, tides+"/ports.md", "Keelung")
	save(t, tides+"/.key", "kept")
	save(t, b.path("skills/long/SKILL.md"), strings.Repeat("word ", 8000)+"The end.")
	save(t, b.path("skills/other/SKILL.md"), "kept")
	save(t, b.path("notes/diary.md"), "kept")

	got := b.work(manifest.Payload{Skills: []string{"skills/tides", "skills/long"}})
	if !strings.Contains(got, ":\nRun "+tides+"/table.sh\n\n---\nThen stop.") || !strings.HasSuffix(got, strings.Repeat("word ", 8000)+"The end.") {
		t.Errorf("the instructions, of %d bytes, start %.300q", len(got), got)
	}
	if tools, _ := b.Tools(t.Context(), nil); len(tools) != 1 || tools[0].Name != "readFile" {
		t.Errorf("a job with skills and no tools is offered %d tools", len(tools))
	}
	b.gives("readFile", args{"path": tides + "/ports.md"}, "Keelung")
	b.refuses("writeFile", args{"path": tides + "/ports.md", "content": ""}, "outside")
	b.barred(tides+"/.key", tides+"/../other/SKILL.md")
	b.refuses("readFile", args{"path": "diary.md"}, "outside")

	b.work(manifest.Payload{Skills: []string{tides}, Tools: []string{"readFile"}})
	b.gives("readFile", args{"path": "diary.md"}, "kept")
}

func TestASkillThatIsTooLongIsRefused(t *testing.T) {
	b := newBench(t)
	save(t, b.path("skills/long/SKILL.md"), strings.Repeat("word ", 20_000))
	_, err := b.ForJob(&workspace.Job{Spec: manifest.Job{Payload: manifest.Payload{Skills: []string{"skills/long"}}}})
	if err == nil || !strings.Contains(err.Error(), "skills/long") || !strings.Contains(strings.ReplaceAll(err.Error(), ",", ""), "12000") {
		t.Errorf("the error is %v, want one with the skill and the limit", err)
	}
}

func TestAMissingCwdOrSkillIsNamed(t *testing.T) {
	b := newBench(t)
	save(t, b.path("file"), "")
	for name, payload := range map[string]manifest.Payload{"gone": {Cwd: "gone"}, "file": {Cwd: "file"}, "skills/bread": {Skills: []string{"skills/bread"}}} {
		if _, err := b.ForJob(&workspace.Job{Spec: manifest.Job{Payload: payload}}); err == nil || !strings.Contains(err.Error(), " "+name+" ") {
			t.Errorf("without %s, the error is %v", name, err)
		}
	}
}

func TestReadOnlyIsDescribedOnlyToAJobWithReuse(t *testing.T) {
	b := newBench(t)
	for _, reuse := range []time.Duration{0, time.Hour} {
		_, err := b.ForJob(&workspace.Job{Spec: manifest.Job{Reuse: manifest.Duration(reuse)}})
		assert.NoError(t, err)
		tools, _ := b.Tools(t.Context(), []string{"shell"})
		if described := strings.Contains(string(tools[0].Parameters), "readOnly"); described != (reuse > 0) {
			t.Errorf("with reuse = %s, the schema is %s", reuse, tools[0].Parameters)
		}
	}
}
