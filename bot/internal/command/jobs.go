package command

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// jobState says at a word how a job stands.
type jobState string

const (
	active jobState = "active"
	off    jobState = "off"
	paused jobState = "paused"
	done   jobState = "done"
	broken jobState = "broken"
)

// jobInfo is a job as list, show and why give it.
type jobInfo struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	// about is the Description for any language.
	about       message.Message
	Enabled     bool                 `json:"enabled"`
	State       jobState             `json:"state"`
	Kind        manifest.PayloadKind `json:"kind,omitempty"`
	Schedule    string               `json:"schedule"`
	Next        time.Time            `json:"next,omitzero"`
	PausedUntil time.Time            `json:"pausedUntil,omitzero"`
	PausedBy    string               `json:"pausedBy,omitempty"`
	// OpenAlerts counts those that have been posted, and have not ended.
	OpenAlerts int         `json:"openAlerts,omitempty"`
	Last       *record.Run `json:"last,omitempty"`
	// LastPost is when a run last had something to post, however long ago.
	LastPost time.Time `json:"lastPost,omitzero"`
	// Problems are those of its file. A job that has any runs as it last loaded, if it ever did.
	Problems []manifest.Problem `json:"problems,omitempty"`
}

func (c Caller) describe(job *workspace.Job, jobStatus jobs.JobStatus) jobInfo {
	now := c.Now()
	state := jobStatus.State
	info := jobInfo{
		ID: job.ID, Description: c.Snapshot().Env.Redact(job.Spec.Description), about: descriptionOf(job), Enabled: job.Spec.Enabled,
		State: active, OpenAlerts: jobStatus.OpenAlerts, Kind: job.Spec.Payload.Kind, Schedule: c.say(job.TimingWords()),
	}
	if next := jobs.NextSlots(job, state, now, 1); len(next) > 0 {
		info.Next = next[0]
	}
	switch {
	case !job.Spec.Enabled || job.Spec.Schedule != nil && job.Schedule == nil:
		info.State = off
	case state.PausedUntil.After(now):
		info.State = paused
		info.PausedUntil, info.PausedBy = state.PausedUntil.In(job.Zone), state.PausedBy
	case job.Schedule != nil && info.Next.IsZero():
		info.State = done
	}
	if !state.Progress.LastPost.IsZero() {
		info.LastPost = state.Progress.LastPost.In(job.Zone)
	}
	if len(jobStatus.Runs) > 0 {
		info.Last = new(c.shown(job, jobStatus.Runs[0]))
	}
	if c.isOwner() && len(c.Snapshot().Problems) > 0 {
		info.Problems = c.Snapshot().ProblemsOf(job.Path)
	}
	return info
}

// shown returns a record in its job's zone, less what the caller may not see.
func (c Caller) shown(job *workspace.Job, run record.Run) record.Run {
	if !c.reads(job) || !c.Shell && !run.MayBeShownTo(c.User, job.Owner) {
		run.Verdict = record.Verdict{Outcome: run.Outcome, Reason: run.Reason}
		run.Text = ""
	}
	return run.In(job.Zone)
}

func (c Caller) describeAll(ctx context.Context) ([]jobInfo, error) {
	statuses, err := c.Reports().JobStatuses(ctx)
	snapshot := c.Snapshot()
	infos := []jobInfo{}
	loaded := map[string]bool{}
	for _, job := range snapshot.Jobs {
		infos = append(infos, c.describe(job, statuses[job.ID]))
		loaded[job.Path] = true
	}
	for path := range snapshot.Files {
		if id, isJob := workspace.JobID(path); isJob && !loaded[path] && c.isOwner() {
			infos = append(infos, jobInfo{ID: id, State: broken, Problems: snapshot.ProblemsOf(path)})
		}
	}
	slices.SortFunc(infos, func(a, b jobInfo) int { return strings.Compare(a.ID, b.ID) })
	return infos, err
}

// coming says what happens next.
func (j jobInfo) coming(now time.Time) message.Message {
	switch {
	case j.State == broken:
		return message.New("list.neverLoaded")
	case j.State == off:
		return message.New("list.off")
	case j.State == done:
		return message.New("list.done")
	case j.State == paused && j.PausedUntil.Equal(store.Forever()):
		return message.New("list.pausedForever")
	case j.State == paused:
		return message.New("list.pausedUntil", "time", message.Moment(j.PausedUntil.Truncate(time.Minute), now))
	case j.Next.IsZero():
		return message.New("list.waits")
	case !j.Next.After(now):
		return message.New("list.due")
	}
	return message.New("list.next", "time", message.Moment(j.Next, now))
}

func (j jobInfo) tone() view.Tone {
	switch {
	case j.State == broken:
		return view.Bad
	case j.State == off:
		return view.Quiet
	case j.OpenAlerts > 0:
		return view.Bad
	case len(j.Problems) > 0 && (j.Last == nil || j.Last.Outcome != record.Failed):
		return view.Warning
	case j.State == paused:
		return view.Waiting
	case j.Last == nil:
		return view.Plain
	case j.Last.Outcome == record.Silent:
		return view.Good
	}
	return toneOf(j.Last.Outcome)
}

func toneOf(outcome record.Outcome) view.Tone {
	return map[record.Outcome]view.Tone{
		record.Posted: view.Good, record.Silent: view.Quiet, record.Skipped: view.Warning, record.Failed: view.Bad, record.Pending: view.Waiting,
	}[outcome]
}

func (c Caller) jobEntry(j jobInfo) view.Entry {
	entry := view.Entry{Tone: j.tone(), Title: j.ID}
	if j.Description != "" {
		entry.Title = c.say(titled(message.Quote(j.ID), j.about))
	}
	facts := []string{j.Schedule, c.say(j.coming(c.Now()))}
	if j.OpenAlerts > 0 {
		facts = append(facts, c.say(message.New("list.alerts", "count", j.OpenAlerts)))
	}
	if j.Last != nil {
		at := c.moment(j.Last.ScheduledAt.Truncate(time.Minute))
		facts = append(facts, c.say(message.New("list.last", "outcome", verdictLabel(j.Last.Verdict), "time", at)))
	}
	entry.Lines = []string{strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), " · ")}
	if len(j.Problems) > 0 {
		entry.Lines = append(entry.Lines, j.Problems[0].Error())
	}
	return entry
}

// byUrgency puts first what needs attention, since a long list is cut, and last what is off.
func byUrgency(infos []jobInfo) []jobInfo {
	rank := func(j jobInfo) int {
		return map[view.Tone]int{view.Bad: -2, view.Warning: -1, view.Quiet: 1}[j.tone()]
	}
	return slices.SortedStableFunc(slices.Values(infos), func(a, b jobInfo) int { return cmp.Compare(rank(a), rank(b)) })
}

func (c Caller) jobsHeading(n int) view.Heading {
	return c.heading(message.New("list.jobs", "count", n, "n", view.Number(n)))
}

type show struct {
	Job string `arg:"" help:"The job's id."`
}

func (s show) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(s.Job)
	if err != nil {
		return Answer{}, err
	}
	answer, err := found.answer(func(job *workspace.Job) (Answer, error) { return c.show(ctx, job) })
	if c.isOwner() {
		job := found.jobs[0]
		if job.Stale {
			answer.View = append(answer.View, c.note(message.New("show.stale")))
		}
		answer.View = append(answer.View, view.Code(strings.TrimSpace(job.Inputs[job.Path])))
	}
	return answer, err
}

// show leaves the manifest out of its view, since several jobs may share it.
func (c Caller) show(ctx context.Context, job *workspace.Job) (Answer, error) {
	info, _, err := c.lookUp(ctx, job, 1)
	if err != nil {
		return Answer{}, err
	}
	details := struct {
		jobInfo
		Work     string `json:"work,omitempty"`
		Target   string `json:"target,omitempty"`
		Manifest string `json:"manifest,omitempty"`
	}{jobInfo: info}
	answer := view.View{c.jobEntry(info)}
	if c.isOwner() {
		env := c.Snapshot().Env
		details.Work = env.Redact(job.WorkWords().String())
		details.Target = job.DestinationWords().String()
		details.Manifest = env.Redact(job.Inputs[job.Path])
		answer = append(answer, view.Fields{
			c.field(message.New("show.eachRun"), job.WorkWords()),
			c.field(message.New("show.postsTo"), job.DestinationWords()),
			c.field(message.New("show.file"), message.Quote(job.Path)),
		})
	}
	if !c.reads(job) {
		return Answer{View: answer, JSON: details}, nil
	}
	charts, err := c.Reports().Charts(ctx, job)
	for _, chart := range charts {
		answer = append(answer, view.Chart(chart))
	}
	return Answer{View: answer, JSON: details}, err
}

// lookUp returns how a job stands, and its latest records.
func (c Caller) lookUp(ctx context.Context, job *workspace.Job, records int) (jobInfo, []record.Run, error) {
	jobStatus, err := c.Reports().JobStatus(ctx, job.ID, records)
	runs := []record.Run{}
	for _, run := range jobStatus.Runs {
		runs = append(runs, c.shown(job, run))
	}
	return c.describe(job, jobStatus), runs, err
}
