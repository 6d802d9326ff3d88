package command

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/edit"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

type why struct {
	Job   string   `arg:"" help:"The job's id."`
	About string   `shown:"" placeholder:"WORDS" help:"Say when the job saw these words, and what became of them."`
	More  []string `arg:"" optional:"" hidden:"" name:"words"`
}

func (w why) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(w.Job)
	if err != nil && c.isOwner() && c.Snapshot().Broken(w.Job) {
		info := jobInfo{ID: w.Job, State: broken, Problems: c.Snapshot().ProblemsOf(workspace.ManifestPath(w.Job))}
		return Answer{View: view.View{c.jobEntry(info)}, JSON: info}, nil
	}
	if err != nil {
		return Answer{}, err
	}
	// Nobody puts quotes around words on a phone.
	words := strings.TrimSpace(strings.Join(append([]string{w.About}, w.More...), " "))
	return found.answer(func(job *workspace.Job) (Answer, error) {
		if words != "" {
			return c.about(ctx, job, words)
		}
		return c.why(ctx, job)
	})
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
	holds, err := c.holdsOf(ctx, job)
	if err != nil {
		return Answer{}, err
	}
	answer := view.View{c.heading(message.New("why.title", "job", job.ID))}
	// The latest record alone may only say that a run is in hand, or was skipped.
	for _, run := range runs[:min(len(runs), 3)] {
		answer = append(answer, c.recordEntry(ctx, run))
		if run.Reason != record.Running && run.Reason != record.Overlap {
			break
		}
	}
	if len(runs) == 0 {
		answer = append(answer, c.text(message.New("history.none")))
	}
	answer = append(answer, c.whyFields(ctx, job, info, runs, holds.HeldUntil))
	answer = append(answer, c.muteEntries(ctx, holds.Mutes)...)
	for _, a := range alerts {
		answer = append(answer, c.alertEntry(a))
	}

	out := struct {
		jobInfo
		Hints  []string    `json:"hints"`
		Alerts []alertInfo `json:"alerts,omitempty"`
		holdsInfo
	}{info, []string{}, alerts, holds}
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

func (c Caller) whyFields(ctx context.Context, job *workspace.Job, info jobInfo, runs []record.Run, heldUntil time.Time) view.Fields {
	fields := view.Fields{
		c.field(message.New("why.runs"), job.TimingWords()),
		c.field(message.New("why.now"), c.by(ctx, info.coming(c.Now()), info.PausedBy)),
	}
	if !heldUntil.IsZero() {
		fields = append(fields, c.field(message.New("quiet.held"), c.moment(heldUntil.Truncate(time.Minute))))
	} else if !info.LastPost.IsZero() && (info.Last == nil || info.Last.Reason != record.Discarded) {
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
		jobStatus, err := c.Reports().JobStatus(ctx, beat.ID, 1)
		if err != nil {
			return nil, err
		}
		hints = append(hints, message.New("why.eventsWait", "heartbeat", beat.ID, "coming", c.describe(beat, jobStatus).coming(c.Now())))
	}
	outbox, err := c.Reports().Outbox(ctx)
	if !outbox.Problem.IsZero() && info.Last != nil && info.Last.Reason == record.Delivery {
		hints = append(hints, message.New("why.postsWait", "problem", outbox.Problem.Message))
	}
	return hints, err
}
