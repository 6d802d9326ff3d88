package workspace

import (
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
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

// LostSettings returns what breaks the settings if no good version stands in, so that the defaults do. Otherwise it is nil.
func (s *Snapshot) LostSettings() error {
	at := slices.IndexFunc(s.Problems, func(p manifest.Problem) bool { return p.Path == SettingsPath })
	if at < 0 || s.Settings.text != "" {
		return nil
	}
	return s.Problems[at]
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

// Language is the one that people are spoken to in.
func (s *Snapshot) Language() message.Language { return message.Language(s.Settings.Language) }

// Say puts a message into words for a person: in the settings' language, and with secrets redacted.
func (s *Snapshot) Say(m message.Message) string { return s.Env.Redact(m.In(s.Language())) }

// ReadOrigin reads all that a snapshot is compiled from.
func ReadOrigin(dir string, environ []string) (Origin, error) {
	files, err := Read(dir)
	return Origin{Dir: dir, Files: files, Dotenv: readDotenv(dir), Environ: environ}, err
}

// Same reports whether both would compile to the same snapshot.
func (o Origin) Same(other Origin) bool {
	return o.Dotenv == other.Dotenv && maps.Equal(o.Files, other.Files)
}
