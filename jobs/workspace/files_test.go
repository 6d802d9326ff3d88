package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/scope"
)

func TestLitterIsIgnored(t *testing.T) {
	files := texts{aPath: say, "manifests/data_BASE_copy.toml": say, "prompts/team/deep/news.md": "News."}
	want := slices.Sorted(maps.Keys(files))
	for _, name := range []string{
		".a.toml", "._a.toml", ".#a.toml", "#a.toml#", "a.toml~", ".a.toml.swp", "4913", "~$a.toml", "a.toml.orig", "a.toml___jb_tmp___", "flycheck_a.toml",
		"a_BACKUP_4242.toml", "a_LOCAL_4242.toml", "a (laptop's conflicted copy 2027-01-05).toml", "a.sync-conflict-20270105-150000-ABC.toml",
		"tests/a.toml", "old.toml/a.toml", "README.md", "../prompts/.drafts/news.md", "../prompts/.#news.md", "../prompts/prompts.go", "../notes/a.md",
	} {
		files["manifests/"+name] = "\xff"
	}
	s := hasProblems(t, load(t, files.write(t, t.TempDir()), Past{}))
	equal(t, "files", slices.Sorted(maps.Keys(s.Files)), want)
}

func TestMissingFoldersAreEmpty(t *testing.T) {
	equal(t, "files", len(hasProblems(t, load(t, t.TempDir(), Past{})).Files), 0)
	if _, err := Read(texts{ManifestsDir: ""}.write(t, t.TempDir())); err == nil || !strings.HasPrefix(err.Error(), "manifests/ cannot be read") {
		t.Errorf("with a file in the folder's place: %v", err)
	}
}

func TestWindowsFilesAndChineseNames(t *testing.T) {
	s := hasProblems(t, load(t, texts{
		SettingsPath:          "\ufeffowners = ['U1']\r\n",
		"manifests/早報 一.toml": "\ufeff[payload]\r\nkind = 'agentTurn'\r\nfile = '新聞/早報.md'\r\n",
		"manifests/晚報.toml":   "\ufeffafter = '早報 一'\r\n[payload]\r\nkind = 'message'\r\ntext = '''\r\n晚安\r\n{{ hour }}'''\r\n",
		"prompts/新聞/早報.md":    "\ufeff早安\r\n{{ hour }}",
		UserPath:              "\ufeff請用中文。\r\n簡短。\r\n",
	}.write(t, t.TempDir()), Past{}))
	equal(t, "followers", idsOf(s.Followers("早報 一")), "晚報")
	equal(t, "USER.md", s.User(), "請用中文。\n簡短。")
	for id, want := range map[string]string{"早報 一": "早安\n7", "晚報": "晚安\n7"} {
		job := jobOf(t, s, id)
		text, _, err := job.Text.Fill(t.Context(), scope.Vars{Hour: 7}.With(job.Before), nil)
		assert.NoError(t, err)
		equal(t, id, text, want)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	dir := texts{SettingsPath: twoOwners, aPath: say, "elsewhere.toml": say}.write(t, t.TempDir())
	good := load(t, dir, Past{})
	for _, name := range []string{SettingsPath, aPath, EnvFile} {
		assert.NoError(t, os.RemoveAll(filepath.Join(dir, name)))
		assert.NoError(t, os.Symlink("nowhere", filepath.Join(dir, name)))
	}
	assert.NoError(t, syscall.Mkfifo(filepath.Join(dir, bPath), 0o644))
	assert.NoError(t, os.Symlink("../elsewhere.toml", filepath.Join(dir, cPath)))
	texts{"manifests/huge.toml": say + strings.Repeat("#", 2*manifest.MaxFileBytes)}.write(t, dir)

	const missing = ": the file cannot be read (no such file or directory): check that it exists, and its permissions"
	s := hasProblems(t, load(t, dir, Past{Snapshot: good}),
		EnvFile+missing, aPath+missing, bPath+": this is not a plain file: replace it with one", "manifests/huge.toml: the file is over the limit…", SettingsPath+missing)
	equal(t, "jobs", idsOf(s.Jobs), "a* c")
	equal(t, "bytes read", len(s.Files["manifests/huge.toml"].Text), manifest.MaxFileBytes+1)
}

func TestTwoFilesNeverShareAnID(t *testing.T) {
	s := hasProblems(t, texts{aPath: say, "manifests/a.TOML": say}.compile(), "manifests/a.TOML: the name must end in .toml, in lower case: rename the file")
	equal(t, "jobs", idsOf(s.Jobs), "a")
}

func TestJobID(t *testing.T) {
	for path, want := range map[string]string{
		"manifests/v1.2.toml": "v1.2", SettingsPath: "", "manifests/tests/a.toml": "", "manifests/README.md": "", "prompts/a.toml": "",
	} {
		if id, ok := JobID(path); ok != (want != "") || ok && id != want {
			t.Errorf("JobID(%q) = %q, %v; want %q", path, id, ok, want)
		}
	}
}

func TestSame(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct {
		write texts
		same  bool
	}{
		{texts{aPath: say}, false},
		{texts{aPath: say, "notes/a.md": "x"}, true},
		{texts{aPath: ask}, false},
		{texts{EnvFile: "A=1"}, false},
	} {
		before := load(t, dir, Past{}).Origin
		equal(t, "the same", load(t, c.write.write(t, dir), Past{}).Same(before), c.same)
	}
}
