// Package jobtest runs the cases in manifests/tests/ through the engine's own Evaluate, offline.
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

const testsDir = "manifests/tests"

// Result is how one case went.
type Result struct {
	Job  string `json:"job"`
	Name string `json:"name"`
	Path string `json:"path"`
	Line int    `json:"line"`
	// Differences is empty for a case that passed.
	Differences []string `json:"differences"`
}

// Run runs the cases of these jobs or, with none named, of all. A file with problems runs none of its cases.
func Run(ctx context.Context, snapshot *workspace.Snapshot, jobs []string) (results []Result, problems []manifest.Problem, err error) {
	entries, err := os.ReadDir(filepath.Join(snapshot.Dir, testsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "vigil-test-")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	db, err := store.Open(ctx, scratch, "")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = db.Close() }()

	for _, entry := range entries {
		id, isCases := strings.CutSuffix(entry.Name(), ".toml")
		if !isCases || workspace.Litter(entry.Name()) || len(jobs) > 0 && !slices.Contains(jobs, id) {
			continue
		}
		cases, wrong := load(snapshot, id, path.Join(testsDir, entry.Name()))
		problems = append(problems, wrong...)
		for _, c := range cases {
			if c.result.Differences, err = c.run(ctx, db, snapshot); err != nil {
				return nil, nil, fmt.Errorf("%s:%d: %w", c.result.Path, c.result.Line, err)
			}
			results = append(results, c.result)
		}
	}
	return results, problems, nil
}
