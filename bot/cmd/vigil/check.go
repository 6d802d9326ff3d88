package main

import (
	"context"
	"fmt"

	"github.com/vigil/vigil/bot/internal/command"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
)

type check struct{}

func (check) answer(_ context.Context, sh *shell) (command.Answer, error) {
	snapshot, err := sh.load()
	if err != nil {
		return command.Answer{}, err
	}
	out := struct {
		Jobs   int                `json:"jobs"`
		Errors []manifest.Problem `json:"errors"`
		Advice []manifest.Problem `json:"advice"`
	}{len(snapshot.Jobs), append([]manifest.Problem{}, snapshot.Problems...), []manifest.Problem{}}
	if snapshot.LostSettings() == nil {
		out.Advice = append(out.Advice, snapshot.Advice()...)
	}
	var answer view.View
	for _, p := range out.Errors { // with nothing before the place, so that editors and CI can link it
		answer = append(answer, view.Text(p.Error()))
	}
	if len(out.Advice) > 0 {
		answer = append(append(answer, view.Heading("Advice")), command.ProblemEntries(out.Advice, view.Warning)...)
	}
	answer = append(answer, view.Text(fmt.Sprintf("%s loaded, %s.", view.Count(out.Jobs, "job"), view.Count(len(out.Errors), "error"))))
	return command.Answer{View: answer, JSON: out, Failed: len(out.Errors) > 0}, nil
}
