package main

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

type test struct {
	Jobs []string `arg:"" optional:"" name:"job" help:"Test only these jobs. One that has no cases fails."`
}

func (t test) answer(ctx context.Context, sh *shell) (command.Answer, error) {
	if err := sh.need(); err != nil {
		return command.Answer{}, err
	}
	files, err := workspace.Read(sh.dir)
	if err != nil {
		return command.Answer{}, err
	}
	// With no environment, cases go the same way on every machine.
	snapshot := workspace.Compile(workspace.Origin{Dir: sh.dir, Files: files}, workspace.Past{})
	if err := snapshot.LostSettings(); err != nil {
		return command.Answer{}, err
	}
	var ids []string
	for _, name := range t.Jobs {
		jobs, err := snapshot.FindAll(name)
		if err != nil {
			return command.Answer{}, err
		}
		for _, job := range jobs {
			ids = append(ids, job.ID)
		}
	}
	results, problems, err := jobtest.Run(ctx, snapshot, ids)
	for _, name := range t.Jobs {
		if p, lacks := lacksCases(snapshot, name, results, problems); lacks {
			problems = append(problems, p)
		}
	}
	answer, failed := command.ProblemEntries(problems, view.Bad), 0
	for _, r := range results {
		entry := view.Entry{Tone: view.Good, Title: r.Job + ": " + r.Name}
		if len(r.Differences) > 0 {
			failed++
			entry.Tone, entry.Lines = view.Bad, slices.Concat([]string{fmt.Sprintf("%s:%d", r.Path, r.Line)}, r.Differences)
		}
		answer = append(answer, entry)
	}
	summary := fmt.Sprintf("%s, %d failed, %s in files.", view.Count(len(results), "case"), failed, view.Count(len(problems), "error"))
	if len(results)+len(problems) == 0 {
		summary = "There are no cases: write them in manifests/tests/<job>.toml."
	}
	out := struct {
		Cases  []jobtest.Report   `json:"cases"`
		Errors []manifest.Problem `json:"errors"`
	}{append([]jobtest.Report{}, results...), append([]manifest.Problem{}, problems...)}
	return command.Answer{View: append(answer, view.Text(summary)), JSON: out, Failed: failed+len(problems) > 0}, err
}

// lacksCases returns a problem if nothing was tested of a job that was named, unless its file of cases has one already.
func lacksCases(snapshot *workspace.Snapshot, name string, results []jobtest.Report, problems []manifest.Problem) (manifest.Problem, bool) {
	jobs, _ := snapshot.FindAll(name) // It has been found before.
	file := path.Join(workspace.TestsDir, path.Base(jobs[0].Path))
	tested := slices.ContainsFunc(results, func(r jobtest.Report) bool {
		return slices.ContainsFunc(jobs, func(job *workspace.Job) bool { return job.ID == r.Job })
	})
	faulty := slices.ContainsFunc(problems, func(p manifest.Problem) bool { return p.Path == file })
	return manifest.Problem{Path: file, Message: name + " has no cases, so nothing was tested: write a [[case]] here"}, !tested && !faulty
}
