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

// Broken reports whether a job's file is there but has never loaded.
func (s *Snapshot) Broken(id string) bool {
	_, found := s.Files[manifestsDir+"/"+id+".toml"]
	return found && s.Job(id) == nil
}

// Find returns the job that a person means by name, or says why there is none.
func (s *Snapshot) Find(name string) (*Job, error) {
	if job := s.Job(name); job != nil {
		return job, nil
	}
	name = strings.TrimSuffix(strings.TrimPrefix(name, manifestsDir+"/"), ".toml")
	for _, job := range s.Jobs {
		if strings.EqualFold(norm.NFC.String(job.ID), norm.NFC.String(name)) {
			return job, nil
		}
	}
	problems := s.ProblemsOf(manifestsDir + "/" + name + ".toml")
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

// FindAll returns the jobs that a person means by name: the job of that id, or all that a manifest with [each] makes.
func (s *Snapshot) FindAll(name string) ([]*Job, error) {
	id := strings.TrimSuffix(strings.TrimPrefix(name, manifestsDir+"/"), ".toml")
	jobs := slices.DeleteFunc(slices.Clone(s.Jobs), func(job *Job) bool { return !strings.HasPrefix(job.ID, id+"/") })
	if len(jobs) > 0 {
		return jobs, nil
	}
	job, err := s.Find(name)
	if err != nil {
		return nil, err
	}
	return []*Job{job}, nil
}

// ProblemsOf returns the problems of one file, and that of the prompt file which breaks it.
func (s *Snapshot) ProblemsOf(path string) []manifest.Problem {
	problems := slices.DeleteFunc(slices.Clone(s.Problems), func(p manifest.Problem) bool { return p.Path != path })
	if p, found := s.fromPrompt[path]; found {
		p.Message = s.Env.Hide(p.Message)
		problems = append(problems, p)
	}
	return problems
}

func (s *Snapshot) ids() []string {
	ids := make([]string, len(s.Jobs))
	for i, job := range s.Jobs {
		ids[i] = job.ID
	}
	return ids
}

// Watchers returns the jobs that could notice what an owner watches for.
func (s *Snapshot) Watchers(owner string) []*Job {
	return slices.DeleteFunc(slices.Clone(s.Jobs), func(j *Job) bool {
		started := j.Schedule != nil || j.Spec.Webhook != nil || j.Spec.After != ""
		return j.Owner != owner || !j.Spec.Enabled || !started || !j.ReadsMemory() || len(j.Looks()) == 0
	})
}
