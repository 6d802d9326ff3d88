package edit

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/workspace"
)

const testsDir = "manifests/tests/"

// transition is the workspace as it is on disk, and as it would be.
type transition struct {
	before, after *workspace.Snapshot
	changes       []patch.Change
}

// preview compiles the workspace as it would be, and returns the errors that are in the changed files or that the changes bring to others.
func (e *Editor) preview(changes []patch.Change) (transition, []manifest.Problem, error) {
	current := e.engine.Snapshot()
	origin, err := workspace.ReadOrigin(e.dir, current.Environ)
	t := transition{before: workspace.Compile(origin, workspace.Past{Snapshot: current}), changes: changes}
	origin.Files = maps.Clone(origin.Files)
	for _, change := range changes {
		if change.After == nil {
			delete(origin.Files, change.Path)
		} else if !strings.HasPrefix(change.Path, testsDir) {
			origin.Files[change.Path] = workspace.File{Text: *change.After}
		}
	}
	t.after = workspace.Compile(origin, workspace.Past{Snapshot: t.before})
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

// touched returns the jobs, as they would be, whose manifest or prompt file is changed.
func (t transition) touched() []*workspace.Job {
	paths := patch.Paths(t.changes)
	return slices.DeleteFunc(slices.Clone(t.after.Jobs), func(job *workspace.Job) bool {
		return !slices.Contains(paths, job.Path) && !slices.Contains(paths, "prompts/"+job.Spec.Payload.File)
	})
}

// manifests returns the paths of the touched jobs, each once.
func (t transition) manifests() []string {
	var paths []string
	for _, job := range t.touched() {
		paths = append(paths, job.Path)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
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
	was := t.before.Job(job.ID)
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

// missingSecrets returns the unset variables that the touched jobs need, or that the settings newly name.
func (t transition) missingSecrets() []string {
	named := t.before.Secrets()
	names := slices.DeleteFunc(t.after.Secrets(), func(name string) bool { return slices.Contains(named, name) })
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
