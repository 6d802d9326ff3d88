package edit

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

// holdsCases reports whether a file is one of `vigil test`, which no snapshot holds.
func holdsCases(path string) bool { return strings.HasPrefix(path, workspace.TestsDir+"/") }

// transition is the workspace as it is on disk, and as it would be.
type transition struct {
	before, after *workspace.Snapshot
	changes       []patch.Change
	// renamed has, by its new id, the earlier version of each job that lives on under another name.
	renamed map[string]*workspace.Job
}

// newTransition knows a renamed job by the scheduler's own rule.
func newTransition(before, after *workspace.Snapshot, changes []patch.Change) transition {
	gone := map[string][]string{}
	for _, job := range before.Jobs {
		if after.Job(job.ID) == nil {
			gone[job.ID] = job.Identity()
		}
	}
	added := slices.DeleteFunc(slices.Clone(after.Jobs), func(job *workspace.Job) bool { return before.Job(job.ID) != nil })
	t := transition{before: before, after: after, changes: changes, renamed: map[string]*workspace.Job{}}
	for id, oldID := range workspace.MatchRenames(gone, added) {
		t.renamed[id] = before.Job(oldID)
	}
	return t
}

// earlier returns a job as it was, under this name or another, or nil.
func (t transition) earlier(job *workspace.Job) *workspace.Job {
	return cmp.Or(t.before.Job(job.ID), t.renamed[job.ID])
}

// deleted returns the ids of those of the earlier jobs that live on under no name.
func (t transition) deleted(earlier []*workspace.Job) []string {
	renamed := slices.Collect(maps.Values(t.renamed))
	return idsOf(slices.DeleteFunc(slices.Clone(earlier), func(job *workspace.Job) bool {
		return t.after.Job(job.ID) != nil || slices.Contains(renamed, job)
	}))
}

// say speaks the language in force, and also redacts the secrets that only the change names.
func (t transition) say(m message.Message) string { return t.after.Env.Redact(t.before.Say(m)) }

// preview compiles the workspace as it would be, and returns the errors that are in the changed files or that the changes bring to others.
func (e *Editor) preview(changes []patch.Change) (transition, []manifest.Problem, error) {
	current := e.engine.Snapshot()
	origin, err := workspace.ReadOrigin(e.dir, current.Environ)
	before := workspace.Compile(origin, workspace.Past{Snapshot: current})
	origin.Files = maps.Clone(origin.Files)
	for _, change := range changes {
		if change.After == nil {
			delete(origin.Files, change.Path)
		} else if !holdsCases(change.Path) {
			origin.Files[change.Path] = workspace.File{Text: *change.After}
		}
	}
	t := newTransition(before, workspace.Compile(origin, workspace.Past{Snapshot: before}), changes)
	return t, slices.DeleteFunc(slices.Clone(t.after.Problems), func(p manifest.Problem) bool {
		return slices.Contains(t.before.Problems, p) && !slices.Contains(patch.Paths(changes), p.Path)
	}), err
}

func problemsError(problems []manifest.Problem) error {
	const most = 10
	var errs []error
	for _, p := range problems[:min(len(problems), most)] {
		errs = append(errs, p)
	}
	return errors.Join(errs...)
}

// touched returns the jobs, as they would be, whose manifest or prompt file is changed, or a variable of [env] that they name.
func (t transition) touched() []*workspace.Job {
	paths := patch.Paths(t.changes)
	was, is := t.before.Settings.Env, t.after.Settings.Env
	sameEnv := maps.Equal(was, is)
	return slices.DeleteFunc(slices.Clone(t.after.Jobs), func(job *workspace.Job) bool {
		return !slices.Contains(paths, job.Path) && !slices.Contains(paths, job.PromptPath()) &&
			(sameEnv || !slices.ContainsFunc(job.Secrets(), func(name string) bool { return was[name] != is[name] }))
	})
}

func jobsAt(snapshot *workspace.Snapshot, path string) []*workspace.Job {
	var found []*workspace.Job
	for _, job := range snapshot.Jobs {
		if job.Path == path {
			found = append(found, job)
		}
	}
	return found
}

// newSources names those of a job's sources that it has not yet read as it would now.
func (t transition) newSources(job *workspace.Job) []string {
	was := t.earlier(job)
	var names []string
	for _, s := range job.Sources {
		known := false
		if was != nil && (was.Spec.Enabled || !job.Spec.Enabled) && was.Spec.RunsOn == job.Spec.RunsOn {
			for _, old := range was.Sources {
				known = known || old.Name == s.Name && s.Continues(old) && reflect.DeepEqual(s.Spec.Config, old.Spec.Config)
			}
		}
		if !known {
			names = append(names, s.Name)
		}
	}
	return names
}

// newSecrets returns the variables that only the change names, and [env] does not have.
func (t transition) newSecrets() []string {
	named := t.before.Secrets()
	return slices.DeleteFunc(t.after.Secrets(), func(name string) bool { return slices.Contains(named, name) || t.after.Settings.Env[name] != "" })
}

// missingSecrets returns the unset variables that the touched jobs need, or that the settings newly name.
func (t transition) missingSecrets() []string {
	names := t.newSecrets()
	for _, job := range t.touched() {
		if job.Spec.Enabled {
			names = append(names, job.Needs(t.after.Settings)...)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return t.after.Env.Get(name) != "" })
}

// writesOutToken reports whether the change brings an address that seems to hold a token.
func (t transition) writesOutToken() bool {
	had := addresses(t.before)
	return slices.ContainsFunc(addresses(t.after), func(address string) bool { return holdsToken(address) && !slices.Contains(had, address) })
}

func addresses(snapshot *workspace.Snapshot) []string {
	all := []string{snapshot.Settings.Search.URL}
	for _, server := range snapshot.Settings.MCP {
		all = append(all, server.URL)
	}
	for _, job := range snapshot.Jobs {
		all = append(all, job.Spec.Delivery.To)
		for _, s := range job.Sources {
			if s.Request != nil {
				all = append(all, s.Request.URL)
			}
		}
	}
	return all
}
