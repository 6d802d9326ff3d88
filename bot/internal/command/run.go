package command

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

type runNow struct {
	Job   string `arg:"" help:"The job's id."`
	Force bool   `help:"Go on even if its when is false."`
}

func (r runNow) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(r.Job)
	if err != nil {
		return Answer{}, err
	}
	// All are queued before any is waited for, so that they run side by side.
	runs := map[string]int64{}
	for _, job := range found.jobs {
		runs[job.ID], err = c.RunNow(ctx, job, c.actor(), r.Force)
		if err != nil {
			return Answer{}, err
		}
	}
	return found.answer(func(job *workspace.Job) (Answer, error) { return c.awaitRun(ctx, job, runs[job.ID]) })
}

func (c Caller) awaitRun(ctx context.Context, job *workspace.Job, id int64) (Answer, error) {
	if c.Attend != nil {
		defer c.Attend(ctx, job.ID)()
	}
	run, err := c.Await(ctx, id)
	if err != nil {
		return Answer{}, message.Error("try.queued", "job", job.ID, "problem", err)
	}
	run = c.shown(job, run)
	entry := c.recordEntry(ctx, run)
	entry.Title = c.say(titled(message.Quote(job.ID), verdictLabel(run.Verdict)))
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
	found, err := c.find(t.Job)
	if err != nil {
		return Answer{}, err
	}
	return found.answer(func(job *workspace.Job) (Answer, error) { return t.dryRun(ctx, c, job) })
}

func (t try) dryRun(ctx context.Context, c Caller, job *workspace.Job) (Answer, error) {
	switch {
	case !c.reads(job):
		return Answer{}, message.Error("try.notYours", "job", job.ID)
	case c.Turn != nil && t.Event != "":
		// The model could hand the job's fetch an address that its own may not reach.
		return Answer{}, errors.New("only a person can give --event: ask the owner to run the command")
	}
	r, err := c.Try(ctx, job, jobs.TryOptions{Model: t.Model, Force: t.Force, Event: t.Event})
	answer := append(view.View{c.heading(message.New("try.title", "job", job.ID))}, c.sourceEntries(r.Sources)...)
	for _, condition := range r.Conditions {
		answer = append(answer, view.Entry{Title: c.say(condition.Message)})
	}
	if len(r.Prompt) > 0 {
		answer = append(answer, c.heading(message.New("try.prompt", "tokens", view.Tokens(r.PromptTokens))))
		for _, part := range r.Prompt {
			answer = append(answer, view.Code("["+part.Role+"]\n"+part.Text))
		}
	}
	answer = append(answer, c.dryRunFields(job, r))
	if r.Text != "" {
		answer = append(answer, view.Code(r.Text))
	}
	if r.Chart != nil {
		answer = append(answer, view.Chart(*r.Chart))
	}
	return Answer{View: answer, JSON: r, Failed: r.Outcome == record.Failed}, err
}

func (c Caller) dryRunFields(job *workspace.Job, r jobs.DryRun) view.Fields {
	outcome := titled(verdictLabel(r.Verdict), r.Detail.Message)
	switch {
	case r.Outcome == "" && r.Command != "":
		outcome = message.New("try.wouldRun")
	case r.Outcome == "":
		outcome = message.New("try.wouldCall")
	case r.Outcome == record.Posted:
		outcome = message.New("try.wouldPost", "detail", r.Detail.Message)
	}
	fields := view.Fields{
		c.field(message.New("try.outcome"), outcome),
		c.field(message.New("show.postsTo"), job.DestinationWords()),
	}
	if len(r.Pings) > 0 {
		fields = append(fields, c.field(message.New("try.pings"), message.Quote(strings.Join(r.Pings, ", "))))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Track)) {
		number := strconv.FormatFloat(r.Track[name], 'f', -1, 64)
		fields = append(fields, c.field(message.New("try.tracks", "name", name), message.Quote(number)))
	}
	if r.Command != "" {
		fields = append(fields, c.field(message.New("try.command"), message.Quote(r.Command)))
	}
	if len(r.Tools) > 0 {
		fields = append(fields, c.field(message.New("try.tools"), message.Quote(strings.Join(r.Tools, ", "))))
	}
	if r.Tokens() > 0 {
		fields = append(fields, c.field(message.New("try.spent"), modelCost(r.Model, r.Usage)))
	}
	return fields
}

func (c Caller) sourceEntries(summaries []jobs.LookSummary) (entries view.View) {
	for _, s := range summaries {
		entry := view.Entry{Tone: view.Good, Title: c.say(message.New("try.source", "name", s.Name, "summary", s.Summary.Message))}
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
