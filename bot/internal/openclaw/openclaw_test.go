package openclaw

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAManifestIsReadable(t *testing.T) {
	r := run(t, newWorkspace(t, nil), storeOf(t, `{id: "a1", name: "Morning brief", schedule: {kind: "cron", expr: "0 7 * * 1-5", tz: "Asia/Taipei"},
		payload: {kind: "agentTurn", message: 'Say "hi" {{ name }}\n\\o/', toolsAllow: ["web_fetch"], fallbacks: ["b"]},
		delivery: {mode: "announce", channel: "telegram", to: "12345"}}`), false)
	const want = `# Imported from OpenClaw, id a1
#
# Switched off:
# - It posted to "telegram 12345", which is no Slack id or channel. Set delivery.to, or leave it out
#   for your DM, as --to-me does.
#
# What differs:
# - Left out, with no counterpart here: "payload.fallbacks".

description = "Morning brief"
enabled = false

[schedule]
cron = "0 7 * * 1-5"
tz = "Asia/Taipei"

[payload]
kind = "agentTurn"
message = '''
Say "hi" {{ "{{" }} name }}
\o/'''
tools = ["fetch"]
`
	if got := r.after.Files["manifests/morning-brief.toml"].Text; got != want {
		t.Errorf("got:\n%s", got)
	}
	wantIn(t, string(must(json.Marshal(r.Report))), `"jobs":[{"id":"morning-brief","name":"Morning brief","path":"manifests/morning-brief.toml","enabled":false,`, `"skipped":[],"notes":[],"advice":[{"job":"morning-brief",`)
}

func TestNamesAreSafeAndFree(t *testing.T) {
	dir := newWorkspace(t, map[string]string{"manifests/News.toml": "broken", "manifests/tests/disk.toml": "", "manifests/folder.toml/a": ""})
	var jobs, got []string
	for i, name := range []string{"Settings", "all", "../../etc/passwd", "NEWS", "news", "每日 總結", "🎉", "disk", "folder", "Café", "cafe\u0301", strings.Repeat("長", 300)} {
		jobs = append(jobs, jobWith(fmt.Sprintf(`id: "%d", name: %q`, i, name)))
	}
	for _, job := range run(t, dir, storeOf(t, jobs...), false).Jobs {
		got = append(got, job.ID)
	}
	want := []string{"settings-2", "all-2", "etc-passwd", "news-2", "news-3", "每日-總結", "job", "disk-2", "folder-2", "café", "café-2", strings.Repeat("長", maxIDRunes)}
	if !slices.Equal(got, want) {
		t.Errorf("ids: %q", got)
	}
}

func TestImportingAgainAddsOnlyWhatIsNew(t *testing.T) {
	dir := newWorkspace(t, nil)
	other := jobWith(`id: "y", name: "y", payload: {message: "Other"}`)
	run(t, dir, storeOf(t, jobWith(``), other), false)
	// One manifest is renamed and edited, and the other loses its comments.
	files := load(dir).Files
	_, bare, _ := strings.Cut(files["manifests/y.toml"].Text, "\n\n")
	writeFiles(t, dir, map[string]string{"manifests/mine.toml": strings.Replace(files["manifests/x.toml"].Text, "Hello", "Edited", 1), "manifests/y.toml": bare})
	if err := os.Remove(filepath.Join(dir, "manifests/x.toml")); err != nil {
		t.Fatal(err)
	}
	r := run(t, dir, storeOf(t, jobWith(`name: "renamed"`), other, jobWith(`id: "z", name: "z"`)), false)
	wantIn(t, r.shown(), "Imported 1 job", "\nz ", "here already, as manifests/mine.toml", "manifests/y.toml does the same")
}

func TestImportingAgainTakesNoOtherJobForATwin(t *testing.T) {
	dir := newWorkspace(t, nil)
	const backup = `payload: {argv: ["./backup.sh"], env: {TARGET: "%s"}}`
	run(t, dir, storeOf(t, jobWith(`enabled: false`), jobWith(`id: "p", `+fmt.Sprintf(backup, "photos"))), true)
	r := run(t, dir, storeOf(t, jobWith(`id: "on"`), jobWith(`id: "d", `+fmt.Sprintf(backup, "docs"))), true)
	wantIn(t, r.shown(), "Imported 2 jobs")
}

func TestOddJobsDoNotStopTheRest(t *testing.T) {
	r := run(t, newWorkspace(t, nil), storeOf(t, `null`, `7`, `{}`,
		jobWith(`payload: {kind: "script", script: "1"}`), jobWith(`payload: {kind: "agentTurn", message: " "}`), jobWith(`payload: {kind: "command", argv: []}`),
		jobWith(`declarationKey: "memory-core:dreaming"`), jobWith(`declarationKey: "skill-collection-review:main"`),
		jobWith(`payload: {message: "`+strings.Repeat("long ", 60_000)+`"}`), jobWith(``)), false)
	if len(r.Jobs) != 1 || len(r.Skipped) != 9 {
		t.Fatal(r.shown())
	}
	wantIn(t, r.shown(), "job 1", "no payload", `"script"`, "no text", "no command", "OpenClaw's own", "256 KiB")
}

func TestALongMessageGetsAFile(t *testing.T) {
	text := strings.Repeat("Fill in {{ this }}.\n", 100)
	dir := newWorkspace(t, map[string]string{"prompts/openclaw/X.md": "mine"})
	r := run(t, dir, storeOf(t, jobWith(fmt.Sprintf(`payload: {message: %q}`, text))), false)
	if r.Jobs[0].Prompt != "prompts/openclaw/x-2.md" || rendered(r.after.Job("x")) != text {
		t.Errorf("%s holds %q", r.Jobs[0].Prompt, rendered(r.after.Job("x")))
	}
}

func TestFormsOfAStore(t *testing.T) {
	list := "[" + jobWith(`name: "總結"`) + "]"
	for name, text := range map[string]string{
		"BOM":    "\ufeff{jobs: " + list + "}\r\n",
		"UTF-16": must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("{jobs: " + list + "}")),
		"list":   list,
		"export": "{total: 1e999, hasMore: true, jobs: " + list + "}",
	} {
		r := run(t, newWorkspace(t, nil), writeFiles(t, t.TempDir(), map[string]string{name: text})+"/"+name, false)
		if r.after.Job("總結") == nil || strings.Contains(r.shown(), "more jobs") != (name == "export") {
			t.Errorf("%s: %s", name, r.shown())
		}
	}
}

func TestWhatIsNoStoreIsRefusedWithItsPlace(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"jobs.json", "{\"jobs\": [\n  {\"name\": \"總結\" \"id\": 1}]}", `jobs.json:2:17: this is not JSON (invalid character '"'`},
		{"jobs.json", `{"jobs": [` + jobWith(``), "unexpected end"},
		{"jobs.json", "{\n \"jobs\": 3}", `jobs.json:2:2: "jobs" is not a list`},
		{"jobs.json", "\n {\"name\": 1}", `jobs.json:2:2: this is no job store, since it has no "jobs"`},
		{"jobs.json", "[1, 2]", "jobs.json:1:1: this is no job store"},
		{"jobs.json", `"text"`, "this is no job store"},
		{"jobs.json", " ", "the file is empty"},
		{"jobs.json", "SQLite format 3\x00", "export the jobs"},
		{"jobs.json", strings.Repeat("[", maxBrackets+1), "objects and lists"},
		{"openclaw.json", "{a: }", "openclaw.json:1:5: "},
		{"other", "", "holds no openclaw.json"},
	} {
		dir := newWorkspace(t, nil)
		_, _, err := Import(load(dir), writeFiles(t, t.TempDir(), map[string]string{c.file: c.text}), Options{})
		wantIn(t, fmt.Sprint(err), c.want)
		if len(load(dir).Files) != 1 {
			t.Errorf("%q: files were written", c.want)
		}
	}
	_, _, err := Import(load(t.TempDir()), filepath.Join(t.TempDir(), "gone.json"), Options{})
	wantIn(t, fmt.Sprint(err), "gone.json cannot be read (no such file")
}

func TestBrokenSettingsAreRefused(t *testing.T) {
	_, _, err := Import(load(newWorkspace(t, map[string]string{"manifests/settings.toml": "modle = 1"})), storeOf(t, jobWith(``)), Options{})
	wantIn(t, fmt.Sprint(err), "manifests/settings.toml:1")
}

func TestANamedSessionIsNotSharedWithTheWorkspacesOwn(t *testing.T) {
	dir := newWorkspace(t, map[string]string{"manifests/own.toml": `sessionTarget = "session:a"` + "\nmemory = true\n" + `payload = { kind = "agentTurn", message = "Hi" }`})
	r := run(t, dir, storeOf(t, jobWith(`sessionTarget: "session:a", delivery: {to: "#news"}`)), false)
	wantIn(t, string(r.after.Job("x").Spec.SessionTarget), "session:a-openclaw")
}

func BenchmarkImport1000(b *testing.B) {
	path := writeFiles(b, b.TempDir(), map[string]string{"jobs.json": "[" + strings.Repeat(jobWith(``)+",", 1000) + "]"})
	for b.Loop() {
		if _, _, err := Import(load(b.TempDir()), path, Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
