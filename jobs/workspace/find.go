package workspace

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
)

func (s *Snapshot) find(id string) (place int, found bool) {
	return slices.BinarySearchFunc(s.Jobs, id, func(j *Job, id string) int { return strings.Compare(j.ID, id) })
}

// Job returns the job with exactly this id, or nil.
func (s *Snapshot) Job(id string) *Job {
	if place, found := s.find(id); found {
		return s.Jobs[place]
	}
	return nil
}

// Broken reports whether the manifest of a job, or of several, is there but has never loaded.
func (s *Snapshot) Broken(id string) bool {
	path := ManifestPath(id)
	_, found := s.Files[path]
	return found && s.compiled[path] == nil
}

// Find returns the one job that a person means by name, or says why there is none.
func (s *Snapshot) Find(name string) (*Job, error) {
	jobs, err := s.FindAll(name)
	if err != nil {
		return nil, err
	}
	if len(jobs) > 1 {
		return nil, message.Error("teams.several", "name", strconv.Quote(name), "total", len(jobs), "example", strconv.Quote(jobs[0].ID))
	}
	return jobs[0], nil
}

// FindAll returns the jobs that a person means by name: the job of that id, or all that a manifest with [each] makes.
func (s *Snapshot) FindAll(name string) ([]*Job, error) {
	if jobs := s.named(name); len(jobs) > 0 {
		return jobs, nil
	}
	name = strings.TrimSuffix(strings.TrimPrefix(name, ManifestsDir+"/"), ".toml")
	for _, id := range s.ids() {
		if strings.EqualFold(norm.NFC.String(id), norm.NFC.String(name)) {
			return s.named(id), nil
		}
	}
	problems := s.ProblemsOf(ManifestPath(name))
	if s.Broken(name) && len(problems) > 0 {
		return nil, message.Error("jobWords.neverLoaded", "job", name, "problem", problems[0])
	}
	if err := s.LostSettings(); err != nil {
		return nil, message.Error("jobWords.settingsLost", "problem", err)
	}
	if meant := manifest.Suggest(name, s.ids()); meant != "" {
		return nil, message.Error("jobWords.didYouMean", "name", strconv.Quote(name), "meant", strconv.Quote(meant))
	}
	return nil, message.Error("jobWords.unknown", "name", strconv.Quote(name))
}

// ProblemsOf returns the problems of one file, and that of the prompt file which breaks it.
func (s *Snapshot) ProblemsOf(path string) []manifest.Problem {
	problems := slices.DeleteFunc(slices.Clone(s.Problems), func(p manifest.Problem) bool { return p.Path != path })
	if p, found := s.fromPrompt[path]; found {
		p.Message = s.Env.Redact(p.Message)
		problems = append(problems, p)
	}
	return problems
}

// ids returns the ids of the jobs, and of the manifests that have [each].
func (s *Snapshot) ids() []string {
	ids := make([]string, 0, len(s.Jobs))
	for _, job := range s.Jobs {
		if job.instance() != "" && s.compiled[job.Path][0].ID == job.ID {
			id, _ := JobID(job.Path)
			ids = append(ids, id)
		}
		ids = append(ids, job.ID)
	}
	return ids
}

// Watchers returns the jobs that could notice what an owner watches for.
func (s *Snapshot) Watchers(owner string) []*Job {
	return slices.DeleteFunc(slices.Clone(s.Jobs), func(j *Job) bool {
		started := j.Schedule != nil || j.HasEvents()
		return j.Owner != owner || !j.Spec.Enabled || !started || !j.ReadsMemory() || len(j.Looks()) == 0
	})
}

// Heartbeat returns the job that takes up an owner's queued events, or nil.
func (s *Snapshot) Heartbeat(owner string) *Job { return s.beats[owner] }

// Followers returns the enabled jobs that run after this one.
func (s *Snapshot) Followers(id string) []*Job { return s.followers[id] }
