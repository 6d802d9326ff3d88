package workspace

import (
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/secret"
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
	compiled map[string][]*Job
	// prompts holds USER.md and the overrides by path, and rawPrompts their files' texts.
	prompts, rawPrompts map[string]string
	dotenv              map[string]string
	beats               map[string]*Job
	followers           map[string][]*Job
	// digests holds, by a job's id, the jobs that read its results. withheld has the pairs that privacy keeps apart.
	digests  map[string][]*Job
	withheld map[reading]bool
	// knowledge has the jobs that may know something private, and pressedFrom the jobs whose buttons start each one.
	knowledge   map[string]record.Privacy
	pressedFrom map[string][]*Job
	// fromPrompt holds, by a job's path, the problem in its prompt file that keeps it from loading.
	fromPrompt map[string]manifest.Problem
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

func (p Past) jobs(path string) []*Job {
	if p.Snapshot == nil {
		return nil
	}
	return p.Snapshot.compiled[path]
}

// Compile builds a snapshot. What is wrong is in its Problems, and harms no other file.
func Compile(origin Origin, past Past) *Snapshot {
	s := &Snapshot{Origin: origin, compiled: map[string][]*Job{}, prompts: map[string]string{}, rawPrompts: map[string]string{}}
	s.fromPrompt = map[string]manifest.Problem{}
	s.compileSettings(past)
	var jobs []string
	for _, path := range slices.Sorted(maps.Keys(s.Files)) {
		if _, isJob := JobID(path); isJob {
			jobs = append(jobs, path)
		} else if path == userPath || path == stylePath || strings.HasPrefix(path, builtinDir) {
			s.compilePrompt(path, past)
		}
	}
	s.compileJobs(jobs, past)
	s.linkOrFallBack(past)
	s.compileEnv(past.Snapshot)
	for i := range s.Problems {
		s.Problems[i].Message = s.Env.Redact(s.Problems[i].Message)
	}
	s.Problems = sortProblems(s.Problems)
	return s
}

func (s *Snapshot) compileSettings(past Past) {
	file := s.Files[SettingsPath]
	s.Settings, s.Problems = compileSettings(file)
	// A file that is empty or gone, if only while it is written, would lock its owners out and send prompts to another provider.
	if s.Problems == nil && strings.TrimSpace(file.Text) == "" && strings.TrimSpace(past.lastGood(SettingsPath)[SettingsPath]) != "" {
		s.Problems = []manifest.Problem{{Path: SettingsPath, Message: "the file is empty or gone: restore it, or leave just a comment in it to go back to the defaults"}}
	}
	if s.Problems != nil {
		s.Settings, _ = compileSettings(File{Text: past.lastGood(SettingsPath)[SettingsPath]})
	}
	if s.Settings == nil {
		s.Settings, _ = compileSettings(File{})
	}
}

// LostSettings returns what breaks the settings if no good version stands in, so that the defaults do. Otherwise it is nil.
func (s *Snapshot) LostSettings() error {
	at := slices.IndexFunc(s.Problems, func(p manifest.Problem) bool { return p.Path == SettingsPath })
	if at < 0 || s.Settings.text != "" {
		return nil
	}
	return s.Problems[at]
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

// GoodInputs returns the texts from which the version of a file that is in force was compiled, or nil.
func (s *Snapshot) GoodInputs(path string) map[string]string {
	if text, ok := s.rawPrompts[path]; ok {
		return map[string]string{path: text}
	}
	if jobs := s.compiled[path]; jobs != nil {
		return jobs[0].Inputs
	}
	if path == SettingsPath {
		return map[string]string{path: s.Settings.text}
	}
	return nil
}
