package workspace

import (
	"reflect"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/cond"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/schedule"
	"github.com/vigil/vigil/jobs/source"
)

// Job is a manifest, checked and compiled. It is immutable.
type Job struct {
	ID, Path string
	Spec     manifest.Job
	// Inputs are the texts that it was compiled from, by path.
	Inputs map[string]string
	// Stale says that the file is broken, and this is its last good version.
	Stale bool

	Owner  string
	Zone   *time.Location
	Models []Model
	// Schedule is nil for a job that has none, or is switched off by every = "0m".
	Schedule   *schedule.Schedule
	QuietHours *schedule.Window
	Sources    []*source.Source
	// Text is the payload's template, or nil. Checklist is a heartbeat's, or "" if it is empty.
	Text      *cond.Template
	Checklist string
	// Output names the [output] fields, in the file's order.
	Output []string

	When, PostWhen, DedupeKey, UrgentWhen *cond.Expr
	// Before and After are the types of the environment without and with `result`, whose type is Result.
	Before, After, Result reflect.Type

	// AlertKey, AlertEach and Resolved are those of [alert], or nil. ResolvedEnv and EachEnv are the types of their environments.
	AlertKey, AlertEach  *cond.Expr
	Resolved             *cond.Template
	ResolvedEnv, EachEnv reflect.Type
	// Tracks are the numbers of [track], in the file's order, and Series is the type of `series`.
	Tracks []Track
	Series reflect.Type

	// digest is the Digest of the job's instance, if its manifest has [each].
	digest string
	// lines has the line of each key that rules between jobs may complain of.
	lines map[string]int
}

// Uses reports whether any of the job's expressions can read a variable or member.
func (j *Job) Uses(path string) bool {
	expressions := []*cond.Expr{j.When, j.PostWhen, j.DedupeKey, j.UrgentWhen, j.AlertKey, j.AlertEach}
	for _, track := range j.Tracks {
		expressions = append(expressions, track.Expr)
	}
	return slices.ContainsFunc(expressions, func(e *cond.Expr) bool { return e != nil && e.Uses(path) }) ||
		slices.ContainsFunc([]*cond.Template{j.Text, j.Resolved}, func(t *cond.Template) bool { return t != nil && t.Uses(path) }) ||
		slices.ContainsFunc(j.Sources, func(s *source.Source) bool { return s.Uses(path) })
}

// HasEvents reports whether a webhook, a message or another job can start it.
func (j *Job) HasEvents() bool {
	return j.Spec.Webhook != nil || j.Spec.OnMessage != "" || j.Spec.After != ""
}

// Kind is the sort of work that the job's tokens count as.
func (j *Job) Kind() record.Kind {
	switch {
	case j.Spec.Payload.Kind == manifest.Heartbeat:
		return record.HeartbeatWork
	case j.Spec.SessionTarget == manifest.Main:
		return record.MainWork
	default:
		return record.IsolatedWork
	}
}

// Scheduled reports whether the job has slots.
func (j *Job) Scheduled() bool { return j.Spec.Enabled && j.Schedule != nil }

// ReadsMemory reports whether the model is shown the owner's shared memory.
func (j *Job) ReadsMemory() bool { return j.Spec.Memory || j.Spec.Payload.Kind == manifest.SystemEvent }

// Looks names what the job can observe: its sources, its tools that reach outside, and its webhook.
func (j *Job) Looks() []string {
	var looks []string
	for _, s := range j.Sources {
		if !s.Private && s.Spec.Show != manifest.ShowNone {
			looks = append(looks, s.Name+" ("+string(s.Spec.Kind)+")")
		}
	}
	for _, tool := range j.Spec.Payload.Tools.Describe() {
		if tool.Reads {
			looks = append(looks, tool.Name)
		}
	}
	if j.Spec.Webhook != nil {
		looks = append(looks, "webhook")
	}
	if j.Spec.OnMessage != "" {
		looks = append(looks, j.Spec.OnMessage)
	}
	return looks
}

// Target is where the job's posts go.
func (j *Job) Target() string {
	if j.Spec.Delivery.To == "" {
		return j.Owner
	}
	return j.Spec.Delivery.To
}

// Searches counts the job's sources that search the web.
func (j *Job) Searches() int {
	count := 0
	for _, s := range j.Sources {
		if s.Searches {
			count++
		}
	}
	return count
}

func (j *Job) problem(key, message string) manifest.Problem {
	return manifest.Problem{Path: j.Path, Line: j.lines[key], Message: message}
}

// Command returns what a command payload runs.
func (j *Job) Command() source.Command {
	p := j.Spec.Payload
	return source.Command{Run: p.Run, Cwd: p.Cwd, Env: p.Env}
}

// SourcesNamed returns those of the job's sources that have one of these names.
func (j *Job) SourcesNamed(names []string) []*source.Source {
	return slices.DeleteFunc(slices.Clone(j.Sources), func(s *source.Source) bool { return !slices.Contains(names, s.Name) })
}

// OnWorker reports whether one of the job's sources is read by a worker.
func (j *Job) OnWorker(s *source.Source) bool { return j.Spec.RunsOn != "" && s.Portable() }

// NeedsWorker reports whether a run of the job has anything for a worker to do.
func (j *Job) NeedsWorker() bool {
	return j.Spec.RunsOn != "" && j.Spec.Payload.Kind == manifest.Command || slices.ContainsFunc(j.Sources, j.OnWorker)
}

// PromptPath is where the file is that payload.file names.
func (j *Job) PromptPath() string { return PromptsDir + "/" + j.Spec.Payload.File }
