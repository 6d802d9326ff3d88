package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/jobtest"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

type test struct {
	Jobs []string `arg:"" optional:"" name:"job" help:"Test only these jobs."`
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
