package command

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// allRecords is more than retention leaves of any but the busiest job.
const allRecords = 100_000

// recordTitle says when a run was due, and how it went.
func (c Caller) recordTitle(run record.Run) string {
	return c.say(c.moment(run.ScheduledAt)) + " " + c.say(verdictLabel(run.Verdict))
}

func (c Caller) recordEntry(run record.Run) view.Entry {
	entry := view.Entry{Tone: toneOf(run.Outcome), Title: c.recordTitle(run)}
	if run.Trigger != record.BySchedule {
		entry.Title = c.say(message.New("history.triggered", "record", entry.Title, "trigger", triggerLabel(run.Trigger)))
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
	for _, run := range runs[:min(shown, len(runs))] {
		entry := c.recordEntry(run)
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
	jobStatus, err := c.JobStatus(ctx, id, limit)
	for _, run := range jobStatus.Runs {
		runs = append(runs, run.In(c.Snapshot().Settings.Zone))
	}
	if len(runs) == 0 && !c.Snapshot().Broken(id) {
		return nil, notFound
	}
	return runs, err
}

type why struct {
	Job string `arg:"" help:"The job's id."`
}

func (w why) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(w.Job)
	if err != nil && c.isOwner() && c.Snapshot().Broken(w.Job) {
		file, _, _ := strings.Cut(w.Job, "/")
		info := jobInfo{ID: w.Job, State: broken, Problems: c.Snapshot().ProblemsOf("manifests/" + file + ".toml")}
		return Answer{View: view.View{c.jobEntry(info)}, JSON: info}, nil
	}
	if err != nil {
		return Answer{}, err
	}
	return found.answer(func(job *workspace.Job) (Answer, error) { return c.why(ctx, job) })
}

func (c Caller) why(ctx context.Context, job *workspace.Job) (Answer, error) {
	const lookBack = 200
	info, runs, err := c.lookUp(ctx, job, lookBack)
	if err != nil {
		return Answer{}, err
	}
	alerts, err := c.alertsOf(ctx, job)
	if err != nil {
		return Answer{}, err
	}
	answer := view.View{c.heading(message.New("why.title", "job", job.ID))}
	// The latest record alone may only say that a run is in hand, or was skipped.
	for _, run := range runs[:min(len(runs), 3)] {
		answer = append(answer, c.recordEntry(run))
		if run.Reason != record.Running && run.Reason != record.Overlap {
			break
		}
	}
	if len(runs) == 0 {
		answer = append(answer, c.text(message.New("history.none")))
	}
	answer = append(answer, c.whyFields(job, info, runs))
	for _, a := range alerts {
		answer = append(answer, c.alertEntry(a))
	}

	out := struct {
		jobInfo
		Hints  []string      `json:"hints"`
		Alerts []store.Alert `json:"alerts,omitempty"`
	}{info, []string{}, alerts}
	hints, err := c.hints(ctx, job, info)
	for _, hint := range hints {
		out.Hints = append(out.Hints, hint.String())
		answer = append(answer, view.Entry{Tone: view.Warning, Title: c.say(hint)})
	}
	if buttons := c.secretButtons(job); buttons != nil {
		answer = append(answer, view.Entry{Title: buttons[0].Value, Buttons: buttons})
	}
	return Answer{View: answer, JSON: out}, err
}

// secretButtons offers an owner the dialog for the secrets that a job lacks.
func (c Caller) secretButtons(job *workspace.Job) []post.Button {
	if !c.isOwner() || c.Shell {
		return nil
	}
	snapshot := c.Snapshot()
	unset := slices.DeleteFunc(job.Needs(snapshot.Settings), func(name string) bool { return snapshot.Env.Get(name) != "" })
	return edit.SecretButtons(snapshot, unset)
}

func (c Caller) whyFields(job *workspace.Job, info jobInfo, runs []record.Run) view.Fields {
	fields := view.Fields{
		c.field(message.New("why.runs"), job.TimingWords()),
		c.field(message.New("why.now"), info.coming(c.Now())),
	}
	if !info.LastPost.IsZero() {
		fields = append(fields, c.field(message.New("why.lastPost"), c.moment(info.LastPost)))
	}
	troubled := func(r record.Run) bool { return r.Reason == record.Missed || r.Outcome == record.Failed }
	if at := slices.IndexFunc(runs, troubled); at > 0 {
		trouble := strings.TrimSpace(c.recordTitle(runs[at]) + " " + c.say(runs[at].Detail.Message))
		fields = append(fields, view.Field{Label: c.say(message.New("why.lastTrouble")), Value: trouble})
	}
	return fields
}

// hints says what stands in a job's way now, beyond what its records tell.
func (c Caller) hints(ctx context.Context, job *workspace.Job, info jobInfo) ([]message.Message, error) {
	if !c.isOwner() {
		return nil, nil
	}
	snapshot := c.Snapshot()
	var hints []message.Message
	for _, p := range info.Problems {
		hints = append(hints, message.Of(p))
	}
	if job.Stale {
		hints = append(hints, message.New("why.stale"))
	}
	if !job.Spec.Enabled {
		hints = append(hints, message.New("why.disabled", "path", job.Path))
	}
	idle := info.Last != nil && info.Last.Reason == record.Empty
	for _, name := range job.Needs(snapshot.Settings) {
		// A shell's environment is not the bot's, so it cannot tell what is set.
		if snapshot.Env.Get(name) == "" && !idle && !c.Shell {
			hints = append(hints, message.New("why.unset", "name", name))
		}
	}
	if !c.Running(ctx) {
		hints = append(hints, message.New("why.notRunning"))
	}
	beat := snapshot.Heartbeat(job.Owner)
	if beat != nil && job.Spec.WakeMode == manifest.WakeNextHeartbeat {
		jobStatus, err := c.JobStatus(ctx, beat.ID, 1)
		if err != nil {
			return nil, err
		}
		hints = append(hints, message.New("why.eventsWait", "heartbeat", beat.ID, "coming", c.describe(beat, jobStatus).coming(c.Now())))
	}
	outbox, err := c.Outbox(ctx)
	if !outbox.Problem.IsZero() && info.Last != nil && info.Last.Reason == record.Delivery {
		hints = append(hints, message.New("why.postsWait", "problem", outbox.Problem.Message))
	}
	return hints, err
}
