package openclaw

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/vigil/vigil/bot/internal/console"
	"github.com/vigil/vigil/jobs/workspace"
)

const settings = `timezone = "Europe/Berlin"
owners = ["U0OWNER001", "U0OWNER002"]
model = "local/big"
providers.local.baseURL = "http://localhost/v1"
models.cheap.id = "local/small"
`

func now() time.Time { return time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFiles(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func newWorkspace(t *testing.T, more map[string]string) string {
	files := map[string]string{workspace.SettingsPath: settings}
	maps.Copy(files, more)
	return writeFiles(t, t.TempDir(), files)
}

func load(dir string) *workspace.Snapshot {
	return workspace.Compile(must(workspace.ReadOrigin(dir, nil)), workspace.Past{})
}

// storeOf writes a store of these jobs, and returns its path.
func storeOf(t *testing.T, jobs ...string) string {
	return filepath.Join(writeFiles(t, t.TempDir(), map[string]string{"jobs.json": "{version: 1, jobs: [" + strings.Join(jobs, ",") + "]}"}), "jobs.json")
}

// jobWith is a plain isolated job named "x", in which keys replace those of the same name.
func jobWith(keys string) string {
	return `{id: "x", name: "x", schedule: {kind: "cron", expr: "0 7 * * *", tz: "UTC"},
		payload: {kind: "agentTurn", message: "Hello", toolsAllow: []}, ` + keys + "}"
}

type result struct {
	Report
	after *workspace.Snapshot
}

// run imports, and holds that the workspace then loads and has lost nothing.
func run(t testing.TB, dir, path string, shell bool) result {
	t.Helper()
	return runWith(t, dir, path, Options{Shell: shell})
}

func runWith(t testing.TB, dir, path string, options Options) result {
	t.Helper()
	before := load(dir)
	options.Now = now()
	report, _, err := Import(before, path, options)
	if err != nil {
		t.Fatalf("Import: %v", err)
	}
	after := load(dir)
	if len(after.Problems) != len(before.Problems) {
		t.Fatalf("problems: %v", after.Problems)
	}
	for name, file := range before.Files {
		appended := name == workspace.SettingsPath && strings.HasPrefix(after.Files[name].Text, file.Text)
		if after.Files[name] != file && !appended {
			t.Fatalf("%s was changed", name)
		}
	}
	return result{report, after}
}

func (r result) shown() string { return console.Plain(r.View()) }

// everything is all that the import wrote or said.
func (r result) everything() string {
	text := r.shown() + string(must(json.Marshal(r.Report)))
	for _, file := range r.after.Files {
		text += file.Text
	}
	return text
}

func rendered(job *workspace.Job) string {
	text, _, err := job.Text.Fill(context.Background(), reflect.Zero(job.Before).Interface(), func(string) string { return "<marked>" })
	return must(text, err)
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}

// wantSaid holds that the manifest's comments say all that the report does of a job.
func (r result) wantSaid(t testing.TB, job Job) {
	t.Helper()
	comments := strings.ReplaceAll(r.after.Files[job.Path].Text, "\n#   ", " ")
	wantIn(t, comments, job.OffBecause...)
	wantIn(t, comments, job.Notes...)
	if job.Enabled != (job.OffBecause == nil) || job.Enabled != r.after.Job(job.ID).Spec.Enabled {
		t.Fatalf("enabled is at odds with its reasons: %+v", job)
	}
}
