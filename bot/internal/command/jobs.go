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
	ID          string               `json:"id"`
	Description string               `json:"description"`
	Enabled     bool                 `json:"enabled"`
	State       jobState             `json:"state"`
	Kind        manifest.PayloadKind `json:"kind,omitempty"`
	Schedule    string               `json:"schedule"`
	Next        time.Time            `json:"next,omitzero"`
	PausedUntil time.Time            `json:"pausedUntil,omitzero"`
	Last        *record.Run          `json:"last,omitempty"`
	// LastPost is when a run last had something to post, however long ago.
	LastPost time.Time `json:"lastPost,omitzero"`
	// Problems are those of its file. A job that has any runs as it last loaded, if it ever did.
	Problems []manifest.Problem `json:"problems,omitempty"`
}

func (c Caller) describe(job *workspace.Job, state store.JobState, last store.Run) jobInfo {
	now := c.Now()
	info := jobInfo{ID: job.ID, Description: job.Spec.Description, Enabled: job.Spec.Enabled, State: active, Kind: job.Spec.Payload.Kind, Schedule: job.Timing()}
	if next := jobs.NextSlots(job, state, now, 1); len(next) > 0 {
		info.Next = next[0]
	}
	switch {
	case !job.Spec.Enabled || job.Spec.Schedule != nil && job.Schedule == nil:
		info.State = off
	case state.PausedUntil.After(now):
		info.State, info.PausedUntil = paused, state.PausedUntil.In(job.Zone)
	case job.Schedule != nil && info.Next.IsZero():
		info.State = done
	}
	if !state.Progress.LastPost.IsZero() {
		info.LastPost = state.Progress.LastPost.In(job.Zone)
	}
	if last.ID != 0 {
		info.Last = new(c.shown(job, last))
	}
	if c.isOwner() && len(c.Snapshot().Problems) > 0 {
		info.Problems = c.Snapshot().ProblemsOf(job.Path)
	}
	return info
}

// shown returns a record in its job's zone, less what the caller may not see.
func (c Caller) shown(job *workspace.Job, run store.Run) record.Run {
	if !c.reads(job) {
		run.Detail, run.Text = "", ""
	}
	return run.In(job.Zone)
}

func (c Caller) describeAll(ctx context.Context) ([]jobInfo, error) {
	var states map[string]store.JobState
	var latest map[string]store.Run
	err := c.DB().Read(ctx, func(r *store.Reader) { states, latest = r.Jobs(), r.LatestRuns() })
	snapshot, infos := c.Snapshot(), []jobInfo{}
	for _, job := range snapshot.Jobs {
		infos = append(infos, c.describe(job, states[job.ID], latest[job.ID]))
	}
	for path := range snapshot.Files {
		if id, isJob := workspace.JobID(path); isJob && snapshot.Job(id) == nil && c.isOwner() {
			infos = append(infos, jobInfo{ID: id, State: broken, Problems: snapshot.ProblemsOf(path)})
		}
	}
	slices.SortFunc(infos, func(a, b jobInfo) int { return strings.Compare(a.ID, b.ID) })
	return infos, err
}

// coming says what happens next.
func (j jobInfo) coming(now time.Time) string {
	switch {
	case j.State == broken:
		return "it has never loaded"
	case j.State == off:
		return "switched off"
	case j.State == done:
		return "done"
	case j.State == paused && j.PausedUntil.Equal(store.Forever()):
		return "paused until resumed"
	case j.State == paused:
		return "paused until " + view.Moment(j.PausedUntil, now)
	case j.Next.IsZero():
		return "it waits to be started"
	case !j.Next.After(now):
		return "due now"
	}
	return "next " + view.Moment(j.Next, now)
}

func (j jobInfo) tone() view.Tone {
	switch {
	case j.State == broken:
		return view.Bad
	case j.State == off:
		return view.Quiet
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

func (j jobInfo) entry(now time.Time) view.Entry {
	entry := view.Entry{Tone: j.tone(), Title: j.ID}
	if j.Description != "" {
		entry.Title += ": " + j.Description
	}
	facts := []string{j.Schedule, j.coming(now)}
	if j.Last != nil {
		facts = append(facts, "last "+j.Last.Label()+" "+view.Moment(j.Last.ScheduledAt.Truncate(time.Minute), now))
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

type list struct{}

func (list) Answer(ctx context.Context, c Caller) (Answer, error) {
	infos, err := c.describeAll(ctx)
	answer := Answer{JSON: infos, View: view.View{view.Heading(view.Count(len(infos), "job"))}}
	for _, info := range byUrgency(infos) {
		answer.View = append(answer.View, info.entry(c.Now()))
	}
	if len(infos) == 0 {
		answer.View = append(answer.View, view.Note("Ask for one in chat, or add a file to manifests/."))
	}
	return answer, err
}

type show struct {
	Job string `arg:"" help:"The job's id."`
}

func (s show) Answer(ctx context.Context, c Caller) (Answer, error) {
	job, info, _, err := c.lookUp(ctx, s.Job, 1)
	if err != nil {
		return Answer{}, err
	}
	details := struct {
		jobInfo
		Work     string `json:"work,omitempty"`
		Target   string `json:"target,omitempty"`
		Manifest string `json:"manifest,omitempty"`
	}{jobInfo: info}
	answer := view.View{info.entry(c.Now())}
	if env := c.Snapshot().Env; c.isOwner() {
		details.Work, details.Target, details.Manifest = env.Hide(job.Work()), job.Destination(), env.Hide(job.Inputs[job.Path])
		answer = append(answer, view.Fields{{Label: "Each run", Value: details.Work}, {Label: "Posts to", Value: details.Target}, {Label: "File", Value: job.Path}})
		if job.Stale {
			answer = append(answer, view.Note("The file has an error, so this last good version of it runs:"))
		}
		answer = append(answer, view.Code(strings.TrimSpace(details.Manifest)))
	}
	return Answer{View: answer, JSON: details}, nil
}

// lookUp returns a job, how it stands, and its latest records.
func (c Caller) lookUp(ctx context.Context, name string, records int) (job *workspace.Job, info jobInfo, runs []record.Run, err error) {
	if job, err = c.find(name); err != nil {
		return nil, info, nil, err
	}
	runs = []record.Run{}
	err = c.DB().Read(ctx, func(r *store.Reader) {
		stored := append(r.History(job.ID, records), store.Run{})
		info = c.describe(job, r.Job(job.ID), stored[0])
		for _, run := range stored[:len(stored)-1] {
			runs = append(runs, c.shown(job, run))
		}
	})
	return job, info, runs, err
}
