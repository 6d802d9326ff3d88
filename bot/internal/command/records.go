package command

import (
	"cmp"
	"context"
	"slices"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// allRecords is more than retention leaves of any but the busiest job.
const allRecords = 100_000

// recordTitle says when a run was due, and how it went.
func (c Caller) recordTitle(run record.Run) string {
	return c.say(c.moment(run.ScheduledAt)) + " " + c.say(verdictLabel(run.Verdict))
}

func (c Caller) recordEntry(ctx context.Context, run record.Run) view.Entry {
	entry := view.Entry{Tone: toneOf(run.Outcome), Title: c.recordTitle(run)}
	if run.Trigger != record.BySchedule {
		trigger := c.by(ctx, triggerLabel(run.Trigger), run.By)
		entry.Title = c.say(message.New("history.triggered", "record", entry.Title, "trigger", trigger))
	}
	if explanation := run.Detail.Message; !explanation.IsZero() {
		entry.Lines = append(entry.Lines, c.say(explanation))
	}
	if run.Tokens() > 0 {
		entry.Lines = append(entry.Lines, c.say(modelCost(run.Model, run.Usage)))
	}
	return entry
}

// excerpt shortens text. Its secrets are redacted first, since one that is cut would not be found.
func (c Caller) excerpt(text string) string {
	const width = 160
	text = c.Snapshot().Env.Redact(post.StripEscapes(text))
	return "“" + runewidth.Truncate(plain.Line(text), width, "…") + "”"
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
		return Answer{}, message.Error("history.negative")
	case h.Limit > 0:
		read, shown = h.Limit, h.Limit
	case c.Shell:
		read = allRecords
	}
	var runs []record.Run
	found, err := c.find(h.Job)
	if err == nil {
		runs, err = c.latestRuns(ctx, found.jobs, read)
	} else if c.Shell {
		runs, err = c.orphans(ctx, h.Job, read, err)
	}
	answer := Answer{JSON: runs, View: view.View{c.heading(message.New("history.title", "job", h.Job))}}
	holds, holdsErr := c.holdEntries(ctx, found.jobs...)
	answer.View, err = append(answer.View, holds...), cmp.Or(err, holdsErr)
	for _, run := range runs[:min(shown, len(runs))] {
		entry := c.recordEntry(ctx, run)
		if found.family {
			entry.Title = run.Job + " · " + entry.Title
		}
		if run.Text != "" {
			entry.Lines = append(entry.Lines, c.excerpt(run.Text))
		}
		answer.View = append(answer.View, entry)
	}
	if len(runs) == 0 {
		answer.View = append(answer.View, c.note(message.New("history.none")))
	}
	return answer, err
}

// latestRuns returns at most limit records of these jobs together, newest first.
func (c Caller) latestRuns(ctx context.Context, jobs []*workspace.Job, limit int) ([]record.Run, error) {
	all := []record.Run{}
	for _, job := range jobs {
		_, runs, err := c.lookUp(ctx, job, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	slices.SortFunc(all, func(a, b record.Run) int { return cmp.Compare(b.ID, a.ID) })
	return all[:min(len(all), limit)], nil
}

// orphans returns the records of a job that is not loaded, or else notFound.
func (c Caller) orphans(ctx context.Context, id string, limit int, notFound error) ([]record.Run, error) {
	runs := []record.Run{}
	jobStatus, err := c.Reports().JobStatus(ctx, id, limit)
	for _, run := range jobStatus.Runs {
		runs = append(runs, run.In(c.Snapshot().Settings.Zone))
	}
	if len(runs) == 0 && !c.Snapshot().Broken(id) {
		return nil, notFound
	}
	return runs, err
}
