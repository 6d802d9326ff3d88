package workspace

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/internal/language/cond"
	"github.com/vigil/vigil/jobs/internal/language/schedule"
	"github.com/vigil/vigil/jobs/internal/language/source"
	"github.com/vigil/vigil/jobs/internal/plumbing/secret"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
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

	// lines has the line of each key that rules between jobs may complain of.
	lines map[string]int
}

// Uses reports whether any of the job's expressions can read a variable or member.
func (j *Job) Uses(path string) bool {
	uses := func(e *cond.Expr) bool { return e != nil && e.Uses(path) }
	return slices.ContainsFunc([]*cond.Expr{j.When, j.PostWhen, j.DedupeKey, j.UrgentWhen}, uses) || j.Text != nil && j.Text.Uses(path) ||
		slices.ContainsFunc(j.Sources, func(s *source.Source) bool { return s.Uses(path) })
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
		if !s.Private() && s.Spec.Show != manifest.ShowNone {
			looks = append(looks, s.Name+" ("+string(s.Spec.Kind)+")")
		}
	}
	for _, tool := range j.Spec.Payload.Tools {
		if tool != "state" && tool != "writeFile" {
			looks = append(looks, tool)
		}
	}
	if j.Spec.Webhook != nil {
		looks = append(looks, "webhook")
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

// Secrets returns the variables that the job's own keys need, sorted.
func (j *Job) Secrets() []string {
	names := secret.References(j.Spec.Delivery.To)
	for _, s := range j.Sources {
		names = append(names, s.Secrets()...)
	}
	if j.Spec.Webhook != nil {
		names = append(names, j.Spec.Webhook.TokenEnv)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Needs returns Secrets, and the variables that the job's model and MCP servers need.
func (j *Job) Needs(s *Settings) []string {
	names := j.Secrets()
	if len(j.Models) > 0 && j.Models[0].Provider.APIKeyEnv != "" {
		names = append(names, j.Models[0].Provider.APIKeyEnv)
	}
	for name, server := range s.MCP {
		listed := func(tool string) bool { return strings.HasPrefix(tool+"/", "mcp:"+name+"/") }
		read := func(s *source.Source) bool { return s.Spec.Server == name }
		if slices.ContainsFunc(j.Spec.Payload.Tools, listed) || slices.ContainsFunc(j.Sources, read) {
			names = append(names, serverSecrets(server)...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func serverSecrets(s manifest.MCPServer) []string {
	return secret.References(slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), []string{s.URL})...)
}

// private says what the job reads that only its owner may see, or "".
func (j *Job) private() string {
	switch tools := j.Spec.Payload.Tools; {
	case j.Spec.SessionTarget == manifest.Main, slices.ContainsFunc(j.Sources, (*source.Source).Private):
		return "conversation"
	case j.Spec.Memory, slices.Contains(tools, "recall"), j.Uses("watches"):
		return "memory"
	case slices.Contains(tools, "readFile"):
		return "notes"
	}
	return ""
}

// Private reports whether the job may know what only its owner may see.
func (j *Job) Private() bool {
	_, named := j.Spec.SessionTarget.Name()
	return j.private() != "" || (named || j.Spec.After != "") && !j.leaks()
}

// leaks reports whether what the job knows could reach others than its owner, without their consent.
func (j *Job) leaks() bool {
	d := j.Spec.Delivery
	return !d.SharePrivate && d.Mode != manifest.DeliverNone && strings.TrimPrefix(j.Target(), "user:") != j.Owner
}

func (j *Job) problem(key, message string) manifest.Problem {
	return manifest.Problem{Path: j.Path, Line: j.lines[key], Message: message}
}
