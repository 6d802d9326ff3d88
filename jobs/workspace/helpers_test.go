package workspace

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	_ "time/tzdata"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"
)

// Payloads, of one line each.
const (
	say  = `payload = { kind = "message", text = "hi" }` + "\n"
	ask  = `payload = { kind = "agentTurn", message = "hi" }` + "\n"
	beat = `payload.kind = "heartbeat"` + "\n"
	// brief takes its instructions from briefPath.
	brief = `payload = { kind = "agentTurn", file = "brief.md" }` + "\n"
)

const (
	aPath     = "manifests/a.toml"
	bPath     = "manifests/b.toml"
	cPath     = "manifests/c.toml"
	briefPath = "prompts/brief.md"
	hourly    = `schedule.every = "1h"` + "\n"
	twoOwners = `owners = ["U1", "U2"]` + "\n"
	conflict  = "text\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n"
)

// texts are files by path.
type texts map[string]string

func (x texts) with(changes texts) texts {
	merged := maps.Clone(x)
	maps.Copy(merged, changes)
	return merged
}

func (x texts) compile() *Snapshot { return x.after(Past{}) }

func (x texts) after(past Past) *Snapshot {
	files := FilesOf(x)
	delete(files, EnvFile)
	return Compile(Origin{Files: files, Dotenv: File{Text: x[EnvFile]}}, past)
}

func (x texts) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range x {
		assert.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		assert.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

func load(t testing.TB, dir string, past Past) *Snapshot {
	t.Helper()
	origin, err := ReadOrigin(dir, nil)
	assert.NoError(t, err)
	return Compile(origin, past)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// hasProblems checks all of a snapshot's problems. A want that ends in … is a beginning.
func hasProblems(t testing.TB, s *Snapshot, want ...string) *Snapshot {
	t.Helper()
	var got []string
	for i, p := range s.Problems {
		got = append(got, p.Error())
		if i < len(want) && strings.HasSuffix(want[i], "…") && strings.HasPrefix(got[i], strings.TrimSuffix(want[i], "…")) {
			got[i] = want[i]
		}
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("problems:\n%s\nwant:\n%s", got, want)
	}
	return s
}

// idsOf joins the jobs' ids, with a star on each that is stale.
func idsOf(jobs []*Job) string {
	var ids []string
	for _, job := range jobs {
		if job.Stale {
			ids = append(ids, job.ID+"*")
		} else {
			ids = append(ids, job.ID)
		}
	}
	return strings.Join(ids, " ")
}

func jobOf(t testing.TB, s *Snapshot, id string) *Job {
	t.Helper()
	job, err := s.Find(id)
	assert.NoError(t, err)
	return job
}

func foldersOf(dir string) Folders {
	folders, _ := Origin{Dir: dir, Dotenv: readDotenv(dir)}.Folders()
	return folders
}
