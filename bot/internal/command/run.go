package command

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

type runNow struct {
	Job   string `arg:"" help:"The job's id."`
	Force bool   `help:"Go on even if its when is false."`
}

func (r runNow) Answer(ctx context.Context, c Caller) (Answer, error) {
	job, err := c.find(r.Job)
	if err != nil {
		return Answer{}, err
	}
	id, err := c.RunNow(ctx, job, r.Force)
	if err != nil {
		return Answer{}, err
	}
	if c.Attend != nil {
		defer c.Attend(ctx, job.ID)()
	}
	run, err := c.Await(ctx, id)
	if err != nil {
		return Answer{}, fmt.Errorf("the run is queued, and `history %s` will show how it went: %w", job.ID, err)
	}
	run = c.shown(job, store.Run{Run: run})
	entry := recordEntry(run, c.Now())
	entry.Title = job.ID + ": " + run.Label()
	answer := Answer{View: view.View{entry}, JSON: run, Failed: run.Outcome == record.Failed}
	if run.Text != "" && (c.Shell || run.Outcome != record.Posted) {
		answer.View = append(answer.View, view.Code(run.Text))
	}
	return answer, nil
}

type try struct {
	Job   string `arg:"" help:"The job's id."`
	Model bool   `help:"Call the model too, and show the would-be post. This costs tokens."`
	Force bool   `help:"Go on even if its when is false."`
	Event string `placeholder:"JSON" help:"What a webhook or the job before it would bring."`
}

func (t try) Answer(ctx context.Context, c Caller) (Answer, error) {
	job, err := c.find(t.Job)
	switch {
	case err != nil:
		return Answer{}, err
	case !c.reads(job):
		return Answer{}, fmt.Errorf("only its own owner can rehearse %s, since what it sees is theirs", job.ID)
	case c.Turn != nil && t.Event != "": // it could hand the job's fetch an address that its own may not reach
		return Answer{}, errors.New("only a person can give --event: ask the owner to run the command")
	}
	r, err := c.Try(ctx, job, jobs.TryOptions{Model: t.Model, Force: t.Force, Event: t.Event})
	answer := append(view.View{view.Heading("Rehearsal of " + job.ID)}, sightEntries(r.Sources)...)
	for _, condition := range r.Conditions {
		answer = append(answer, view.Entry{Title: condition})
	}
	if len(r.Prompt) > 0 {
		answer = append(answer, view.Heading("Prompt: about "+view.Count(r.PromptTokens, "token")))
		for _, part := range r.Prompt {
			answer = append(answer, view.Code("["+part.Role+"]\n"+part.Text))
		}
	}
	fields := view.Fields{{Label: "Outcome", Value: r.Label() + ": " + r.Detail}, {Label: "Posts to", Value: r.Target}}
	switch {
	case r.Outcome == "" && r.Command != "":
		fields[0].Value = "it would run its command, which a rehearsal never does"
	case r.Outcome == "":
		fields[0].Value = "it would call the model; --model does"
	case r.Outcome == record.Posted:
		fields[0].Value = "it would post: " + r.Detail
	}
	for _, f := range (view.Fields{{Label: "Command", Value: r.Command}, {Label: "Tools", Value: strings.Join(r.Tools, ", ")}}) {
		if f.Value != "" {
			fields = append(fields, f)
		}
	}
	if r.Tokens() > 0 {
		fields = append(fields, view.Field{Label: "Spent", Value: r.Model + ": " + view.Cost(r.Usage)})
	}
	if answer = append(answer, fields); r.Text != "" {
		answer = append(answer, view.Code(r.Text))
	}
	return Answer{View: answer, JSON: r, Failed: r.Outcome == record.Failed}, err
}

func sightEntries(sights []jobs.Sight) (entries view.View) {
	for _, s := range sights {
		entry := view.Entry{Tone: view.Good, Title: "source " + s.Name + ": " + s.Summary}
		if !s.OK {
			entry.Tone = view.Bad
		}
		if s.Sample != "" {
			entry.Lines = []string{s.Sample}
		}
		entries = append(entries, entry)
	}
	return entries
}
