package workspace

import (
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/text/unicode/norm"

	"github.com/vigil/vigil/jobs/internal/secret"
	"github.com/vigil/vigil/jobs/manifest"
)

// MaxJobs is how many jobs a workspace may have.
const MaxJobs = 10_000

// Snapshot is a whole workspace at one moment. It is immutable.
type Snapshot struct {
	Origin
	Settings *Settings
	// Jobs are sorted by id. A broken file's last good version is among them.
	Jobs     []*Job
	Problems []manifest.Problem
	Env      *secret.Env

	// compiled holds the jobs by path as they were before linking.
	compiled map[string]*Job
	// prompts holds USER.md and the overrides by path, and rawPrompts their files' texts.
	prompts, rawPrompts map[string]string
	dotenv              map[string]string
	beats               map[string]*Job
	followers           map[string][]*Job
}

// Origin is what a snapshot is compiled from.
type Origin struct {
	Dir   string
	Files Files
	// Dotenv is the .env file, and Environ the process's own environment.
	Dotenv  File
	Environ []string
}

// Past gives a broken file something to fall back on. Either part may be nil.
type Past struct {
	// Snapshot also lends the jobs whose files have not changed.
	Snapshot *Snapshot
	// LastGood returns an entry of some earlier snapshot's GoodInputs, or nil. It may be called concurrently.
	LastGood func(path string) map[string]string
}

func (p Past) lastGood(path string) map[string]string {
	if p.Snapshot != nil {
		if inputs := p.Snapshot.GoodInputs(path); inputs != nil {
			return inputs
		}
	}
	if p.LastGood != nil {
		return p.LastGood(path)
	}
	return nil
}

// Compile builds a snapshot. What is wrong is in its Problems, and harms no other file.
func Compile(origin Origin, past Past) *Snapshot {
	s := &Snapshot{Origin: origin, compiled: map[string]*Job{}, prompts: map[string]string{}, rawPrompts: map[string]string{}}
	s.compileSettings(past)
	var jobs []string
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		if _, isJob := JobID(path); isJob {
			jobs = append(jobs, path)
		} else if path == userPath || strings.HasPrefix(path, builtinDir) {
			s.compilePrompt(path, past)
		}
	}
	s.compileJobs(jobs, past)
	s.link()
	s.compileEnv(past.Snapshot)
	for i := range s.Problems {
		s.Problems[i].Message = s.Env.Hide(s.Problems[i].Message)
	}
	s.Problems = sortProblems(s.Problems)
	return s
}

func (s *Snapshot) compileSettings(past Past) {
	file, found := s.Files[SettingsPath]
	s.Settings, s.Problems = compileSettings(file)
	// A file that is being written is empty for a moment, and would lock its owners out.
	if found && s.Problems == nil && strings.TrimSpace(file.Text) == "" && strings.TrimSpace(past.lastGood(SettingsPath)[SettingsPath]) != "" {
		s.Problems = []manifest.Problem{{Path: SettingsPath, Message: "the file is empty: restore it, or delete it to go back to the defaults"}}
	}
	if s.Problems != nil {
		s.Settings, _ = compileSettings(File{Text: past.lastGood(SettingsPath)[SettingsPath]})
	}
	if s.Settings == nil {
		s.Settings, _ = compileSettings(File{})
	}
}

// SettingsLost reports whether the settings are broken with no good version to stand in, so that the defaults do.
func (s *Snapshot) SettingsLost() bool {
	return s.Settings.text == "" && slices.ContainsFunc(s.Problems, func(p manifest.Problem) bool { return p.Path == SettingsPath })
}

func (s *Snapshot) compilePrompt(path string, past Past) {
	file := s.Files[path]
	text, problems := promptText(path, file)
	if problems != nil {
		file = File{Text: past.lastGood(path)[path]}
		text, _ = promptText(path, file)
	}
	s.Problems = append(s.Problems, problems...)
	s.prompts[path], s.rawPrompts[path] = substance(text), file.Text
}

func (s *Snapshot) compileJobs(paths []string, past Past) {
	if s.SettingsLost() {
		return // Under the defaults, jobs would run in the wrong zone and on the wrong model.
	}
	if len(paths) > MaxJobs {
		// Those that run already keep their places.
		slices.SortStableFunc(paths, func(a, b string) int { return past.rank(a) - past.rank(b) })
		s.Problems = append(s.Problems, manifest.Problem{
			Path: paths[MaxJobs], Message: fmt.Sprintf("there are %d jobs, and the limit is %d: this one and any after it are not loaded; delete some", len(paths), MaxJobs),
		})
		paths = paths[:MaxJobs]
	}
	jobs, problems := make([]*Job, len(paths)), make([][]manifest.Problem, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		if jobs[i] = past.job(path); jobs[i] == nil || jobs[i].Stale || !jobs[i].current(s.Files, s.Settings) {
			group.Go(func() error {
				if jobs[i], problems[i] = compileJob(path, s.Files, s.Settings); jobs[i] == nil {
					jobs[i] = s.staleJob(path, past.lastGood(path))
				}
				return nil
			})
		}
	}
	_ = group.Wait()
	s.Problems = append(s.Problems, slices.Concat(problems...)...)
	s.Jobs = slices.DeleteFunc(jobs, func(j *Job) bool { return j == nil })
	slices.SortFunc(s.Jobs, func(a, b *Job) int { return strings.Compare(a.ID, b.ID) })
	for _, job := range s.Jobs {
		s.compiled[job.Path] = job
	}
}

func (p Past) job(path string) *Job {
	if p.Snapshot == nil {
		return nil
	}
	return p.Snapshot.compiled[path]
}

func (p Past) rank(path string) int {
	if p.job(path) != nil {
		return 0
	}
	return 1
}

// staleJob compiles a job's last good files under today's settings or, if those are what broke it, under its own.
func (s *Snapshot) staleJob(path string, inputs map[string]string) *Job {
	if inputs == nil {
		return nil
	}
	files := FilesOf(inputs)
	job, _ := compileJob(path, files, s.Settings)
	if earlier, _ := compileSettings(files[SettingsPath]); job == nil && earlier != nil {
		job, _ = compileJob(path, files, earlier)
	}
	if job == nil || !s.Settings.IsOwner(job.Owner) {
		return nil
	}
	job.Stale = true
	return job
}

// GoodInputs returns the texts from which the version of a file that is in force was compiled, or nil.
func (s *Snapshot) GoodInputs(path string) map[string]string {
	if text, ok := s.rawPrompts[path]; ok {
		return map[string]string{path: text}
	} else if job := s.compiled[path]; job != nil {
		return job.Inputs
	} else if path == SettingsPath {
		return map[string]string{path: s.Settings.text}
	}
	return nil
}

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
	if problems := s.ProblemsOf(manifestsDir + "/" + name + ".toml"); s.Broken(name) && len(problems) > 0 {
		return nil, fmt.Errorf("%s has never loaded: %w", name, problems[0])
	} else if s.SettingsLost() {
		return nil, fmt.Errorf("no job is loaded: %w", s.ProblemsOf(SettingsPath)[0])
	}
	return nil, unknown("job", name, s.ids(), "`list` shows the jobs")
}

// ProblemsOf returns the problems of one file, and those of a prompt file that name it.
func (s *Snapshot) ProblemsOf(path string) []manifest.Problem {
	return slices.DeleteFunc(slices.Clone(s.Problems), func(p manifest.Problem) bool {
		return p.Path != path && !strings.HasPrefix(p.Message, "for "+path+":")
	})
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
