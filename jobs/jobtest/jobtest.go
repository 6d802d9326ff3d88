// Package jobtest runs the cases in manifests/tests/ through the engine's own Evaluate and Commit, offline.
package jobtest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// emptyDir is where, in the scratch folder, the empty database is.
const emptyDir = "empty"

// Report is how one case went.
type Report struct {
	Job  string `json:"job"`
	Name string `json:"name"`
	Path string `json:"path"`
	Line int    `json:"line"`
	// Differences is empty for a case that passed.
	Differences []string `json:"differences"`
}

// Run runs the cases of these jobs or, with none named, of all. A file with problems runs none of its cases.
func Run(ctx context.Context, snapshot *workspace.Snapshot, jobs []string) (results []Report, problems []manifest.Problem, err error) {
	entries, err := os.ReadDir(filepath.Join(snapshot.Dir, workspace.TestsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "vigil-test-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := makeEmpty(ctx, scratch); err != nil {
		return nil, nil, err
	}

	for _, entry := range entries {
		id, isCases := strings.CutSuffix(entry.Name(), ".toml")
		if !isCases || workspace.Litter(entry.Name()) || !namesAnyOf(jobs, id) {
			continue
		}
		cases, wrong := load(snapshot, id, path.Join(workspace.TestsDir, entry.Name()))
		problems = append(problems, wrong...)
		for _, c := range cases {
			if len(jobs) > 0 && !slices.Contains(jobs, id) && !slices.Contains(jobs, c.job.ID) {
				continue
			}
			c.result.Differences, err = c.runAlone(ctx, scratch, snapshot)
			if err != nil {
				return nil, nil, fmt.Errorf("%s:%d: %w", c.result.Path, c.result.Line, err)
			}
			results = append(results, c.result)
		}
	}
	return results, problems, nil
}

// namesAnyOf reports whether jobs names a job of the manifest with this id. No names stand for all.
func namesAnyOf(jobs []string, id string) bool {
	return len(jobs) == 0 || slices.ContainsFunc(jobs, func(job string) bool { return job == id || strings.HasPrefix(job, id+"/") })
}

// makeEmpty makes the database of which each case gets a copy. Copying is quicker than making the schema again.
func makeEmpty(ctx context.Context, scratch string) error {
	db, err := store.OpenIn(ctx, filepath.Join(scratch, emptyDir), "")
	if err != nil {
		return err
	}
	return db.Close()
}

// runAlone runs the case on a database of its own, so that no state of any kind can pass between cases.
func (c *testCase) runAlone(ctx context.Context, scratch string, snapshot *workspace.Snapshot) ([]string, error) {
	folder := filepath.Join(scratch, "case")
	if err := os.CopyFS(folder, os.DirFS(filepath.Join(scratch, emptyDir))); err != nil {
		return nil, err
	}
	db, err := store.OpenIn(ctx, folder, "")
	if err != nil {
		return nil, err
	}
	differences, err := c.run(ctx, db, snapshot)
	return differences, errors.Join(err, db.Close(), os.RemoveAll(folder))
}
