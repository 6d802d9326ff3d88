package dotenv

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/joho/godotenv"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

func folderWith(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	assert.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	return dir
}

func wantFile(t *testing.T, dir, name, want string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(dir, name))
	assert.NoError(t, err)
	if string(got) != want {
		t.Errorf("%s = %q, want %q", name, got, want)
	}
}

func TestSet(t *testing.T) {
	for name, tc := range map[string]struct{ before, after string }{
		"appended":       {"# KEY=x\n\nKEY2=y", "# KEY=x\n\nKEY2=y\nKEY=new\n"},
		"replaced":       {"A=1\nKEY=old\nB=2\n", "A=1\nKEY=new\nB=2\n"},
		"export":         {"export KEY = old\n", "export KEY=new\n"},
		"comment":        {"KEY='a #b'  # why\n", "KEY=new  # why\n"},
		"twice":          {"KEY=1\nKEY: 2\n", "KEY=new\nKEY=new\n"},
		"several lines":  {"KEY=\"a\nb\"\nB=2\n", "KEY=new\nB=2\n"},
		"inside a value": {"A='\nKEY=x\n'\n", "A='\nKEY=x\n'\nKEY=new\n"},
		"shared line":    {"A='1' KEY=x\n", "A='1' KEY=x\nKEY=new\n"},
		"from Windows":   {"\uFEFFKEY=old\r\nB=2\r\n", "KEY=new\r\nB=2\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := folderWith(t, ".env", tc.before)
			assert.NoError(t, Set(dir, "KEY", "new"))
			wantFile(t, dir, ".env", tc.after)
			info, err := os.Stat(filepath.Join(dir, ".env"))
			assert.NoError(t, err)
			if info.Mode() != 0o600 {
				t.Errorf("mode = %v, want 0600", info.Mode())
			}
		})
	}
}

func TestSetListsTheFileInGitignore(t *testing.T) {
	for before, after := range map[string]string{
		"":              ".env\n",
		".env.example":  ".env.example\n.env\n",
		"/.env\r\n":     "/.env\r\n",
		".env\n!.env\n": ".env\n!.env\n.env\n",
	} {
		dir := folderWith(t, ".gitignore", before)
		assert.NoError(t, Set(dir, "KEY", "1"))
		wantFile(t, dir, ".gitignore", after)
	}
}

func TestSetKeepsASymlink(t *testing.T) {
	dir := folderWith(t, "secrets", "A=1\n")
	assert.NoError(t, os.Symlink("secrets", filepath.Join(dir, ".env")))
	assert.NoError(t, Set(dir, "KEY", "2"))
	wantFile(t, dir, "secrets", "A=1\nKEY=2\n")
	wantFile(t, dir, ".gitignore", ".env\n")
}

func TestSetRefusesWithoutShowingSecrets(t *testing.T) {
	for _, tc := range []struct{ file, name, value, want string }{
		{"", "KEY=hush", "x", "letters, digits"},
		{"", "1KEY", "hush", "letters, digits"},
		{"", "", "hush", "letters, digits"},
		{"", "KEY", "hush\x00", "value of KEY"},
		{"A=1\n", "KEY", strings.Repeat("hush", manifest.MaxFileBytes/4), "over the limit"},
		{"", "KEY", "hush\xff", "value of KEY"},
		{"", "KEY", "hush\n\\", "value of KEY"},
		{"A=1\nB='hush\n", "KEY", "x", ".env:2:"},
		{"xoxb-hush\n", "KEY", "x", ".env:1:"},
	} {
		dir := folderWith(t, ".env", tc.file)
		err := Set(dir, tc.name, tc.value)
		if err == nil || !strings.Contains(err.Error(), tc.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%+v: got %v", tc, err)
		}
		wantFile(t, dir, ".env", tc.file)
	}
}

func TestAwkwardValuesReadBack(t *testing.T) {
	dir := t.TempDir()
	for _, value := range []string{"", " a b ", "it's", `say "hi"`, `'"x`, "$HOME ${A} $(id)", "it's $A", "a #b", `C:\new\`, "密碼", "a\r\nb\n"} {
		assert.NoError(t, Set(dir, "KEY", value))
		got, err := godotenv.Read(filepath.Join(dir, ".env"))
		assert.NoError(t, err)
		if !maps.Equal(got, map[string]string{"KEY": value}) {
			t.Errorf("set %q, read %q", value, got)
		}
	}
}

// Each round replaces the value of the round before, between two other lines.
func TestAnyValueReadsBackOrIsRefused(t *testing.T) {
	const rounds = 5000
	pieces := []string{"'", `"`, `\`, "$", "A", "{", "}", "(", "#", " ", "\t", "\n", "\r", "n", "=", "密", "\u00a0", "`"}
	random := rand.New(rand.NewPCG(1, 2))
	text, refusals := "A='first'\nKEY=old # why\nZ=\"last\"\n", 0
	for range rounds {
		value := ""
		for range random.IntN(9) {
			value += pieces[random.IntN(len(pieces))]
		}
		literal, ok := encode(value)
		if !ok {
			refusals++
			continue
		}
		statements, err := split(text)
		assert.NoError(t, err)
		text = assign(statements, "KEY", literal, "\n")
		got, err := godotenv.Unmarshal(text)
		assert.NoError(t, err)
		if !maps.Equal(got, map[string]string{"A": "first", "KEY": value, "Z": "last"}) || !strings.Contains(text, literal+" # why\n") {
			t.Fatalf("set %q, read %q from %q", value, got, text)
		}
		loaded, err := workspace.Origin{Dotenv: workspace.File{Text: text}}.Getenv("KEY")
		if loaded != value || err != nil {
			t.Fatalf("set %q, and the workspace read %q, %v from %q", value, loaded, err, text)
		}
	}
	if refusals > rounds/20 {
		t.Errorf("refused %d of %d values", refusals, rounds)
	}
}
