package command

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// allRecords is more than retention leaves of any but the busiest job.
const allRecords = 100_000

func recordEntry(run record.Run, now time.Time) view.Entry {
	entry := view.Entry{Tone: toneOf(run.Outcome), Title: view.Moment(run.ScheduledAt, now) + " " + run.Label()}
	if run.Trigger != record.BySchedule {
		entry.Title += " (" + string(run.Trigger) + ")"
	}
	if run.Detail != "" {
		entry.Lines = append(entry.Lines, run.Detail)
	}
	if run.Tokens() > 0 {
		entry.Lines = append(entry.Lines, run.Model+": "+view.Cost(run.Usage))
	}
	return entry
}

func excerpt(text string) string {
	const width = 160
	return "“" + runewidth.Truncate(strings.Join(strings.Fields(text), " "), width, "…") + "”"
}

type history struct {
	Job   string `arg:"" help:"The job's id."`
	Limit int    `short:"n" help:"How many records to give. Default: 20, or all with --json."`
}

func (h history) Answer(ctx context.Context, c Caller) (Answer, error) {
	const usual = 20
	read, shown := usual, usual
	switch {
	case h.Limit < 0:
		return Answer{}, errors.New("-n cannot be negative")
	case h.Limit > 0:
		read, shown = h.Limit, h.Limit
	case c.Shell:
		read = allRecords
	}
	_, _, runs, err := c.lookUp(ctx, h.Job, read)
	if err != nil && c.Shell {
		runs, err = c.orphans(ctx, h.Job, read, err)
	}
	answer := Answer{JSON: runs, View: view.View{view.Heading("History of " + h.Job)}}
	for _, run := range runs[:min(shown, len(runs))] {
		entry := recordEntry(run, c.Now())
		if run.Text != "" {
			entry.Lines = append(entry.Lines, excerpt(run.Text))
		}
		answer.View = append(answer.View, entry)
	}
	if len(runs) == 0 {
		answer.View = append(answer.View, view.Note("It has not run yet."))
	}
	return answer, err
}

// orphans returns the records of a job that is not loaded, or else notFound.
func (c Caller) orphans(ctx context.Context, id string, limit int, notFound error) ([]record.Run, error) {
	runs := []record.Run{}
	err := c.DB().Read(ctx, func(r *store.Reader) {
		for _, run := range r.History(id, limit) {
			runs = append(runs, run.In(c.Snapshot().Settings.Zone))
		}
	})
	if len(runs) == 0 && !c.Snapshot().Broken(id) {
		return nil, notFound
	}
	return runs, err
}

type why struct {
	Job string `arg:"" help:"The job's id."`
}

func (w why) Answer(ctx context.Context, c Caller) (Answer, error) {
	const lookBack = 200
	job, info, runs, err := c.lookUp(ctx, w.Job, lookBack)
	if snapshot := c.Snapshot(); err != nil && c.isOwner() && snapshot.Broken(w.Job) {
		info = jobInfo{ID: w.Job, State: broken, Problems: snapshot.ProblemsOf("manifests/" + w.Job + ".toml")}
		return Answer{View: view.View{info.entry(c.Now())}, JSON: info}, nil
	} else if err != nil {
		return Answer{}, err
	}
	out := struct {
		jobInfo
		Hints []string `json:"hints"`
	}{jobInfo: info}
	answer := view.View{view.Heading("Why " + job.ID)}
	// The latest record alone may only say that a run is in hand, or was skipped.
	for _, run := range runs[:min(len(runs), 3)] {
		if answer = append(answer, recordEntry(run, c.Now())); run.Reason != record.Running && run.Reason != record.Overlap {
			break
		}
	}
	if len(runs) == 0 {
		answer = append(answer, view.Text("It has not run yet."))
	}
	fields := view.Fields{{Label: "Runs", Value: info.Schedule}, {Label: "Now", Value: info.coming(c.Now())}}
	if !info.LastPost.IsZero() {
		fields = append(fields, view.Field{Label: "Last post", Value: view.Moment(info.LastPost, c.Now())})
	}
	if at := slices.IndexFunc(runs, func(r record.Run) bool { return r.Reason == record.Missed || r.Outcome == record.Failed }); at > 0 {
		fields = append(fields, view.Field{Label: "Last trouble", Value: strings.TrimSpace(view.Moment(runs[at].ScheduledAt, c.Now()) + " " + runs[at].Label() + " " + runs[at].Detail)})
	}
	answer = append(answer, fields)
	out.Hints, err = c.hints(ctx, job, info)
	for _, hint := range out.Hints {
		answer = append(answer, view.Entry{Tone: view.Warning, Title: hint})
	}
	return Answer{View: answer, JSON: out}, err
}

// hints says what stands in a job's way now, beyond what its records tell.
func (c Caller) hints(ctx context.Context, job *workspace.Job, info jobInfo) ([]string, error) {
	snapshot, hints := c.Snapshot(), []string{}
	if !c.isOwner() {
		return hints, nil
	}
	for _, p := range info.Problems {
		hints = append(hints, p.Error())
	}
	if job.Stale {
		hints = append(hints, "Its last good version runs until that is mended.")
	}
	if !job.Spec.Enabled {
		hints = append(hints, "It has enabled = false in "+job.Path+".")
	}
	idle := info.Last != nil && info.Last.Reason == record.Empty
	for _, name := range job.Needs(snapshot.Settings) {
		if snapshot.Env.Get(name) == "" && !idle && !c.Shell { // a shell's environment is not the bot's
			hints = append(hints, fmt.Sprintf("%s is not set: run `vigil secret set %s`.", name, name))
		}
	}
	if !c.Serving() && !c.DB().Led(ctx) {
		hints = append(hints, "Vigil is not running, so no job is: start `vigil serve`.")
	}
	err := c.DB().Read(ctx, func(r *store.Reader) {
		if beat := snapshot.Heartbeat(job.Owner); job.Spec.WakeMode == manifest.WakeNextHeartbeat && beat != nil {
			hints = append(hints, fmt.Sprintf("Its events wait for %s (%s).", beat.ID, c.describe(beat, r.Job(beat.ID), store.Run{}).coming(c.Now())))
		}
		if problem := r.Outbox().Problem; problem != "" && info.Last != nil && info.Last.Reason == record.Delivery {
			hints = append(hints, "Posts wait in the outbox: "+problem)
		}
	})
	return hints, err
}
