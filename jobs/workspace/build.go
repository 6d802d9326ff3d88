package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/secret"
)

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

// builder is a snapshot while it is being compiled. Only its methods change one.
type builder struct {
	*Snapshot
	past Past
}

// Compile builds a snapshot. What is wrong is in its Problems, and harms no other file.
func Compile(origin Origin, past Past) *Snapshot {
	b := builder{past: past, Snapshot: &Snapshot{
		Origin: origin, compiled: map[string][]*Job{}, fromPrompt: map[string]manifest.Problem{},
		prompts: map[string]string{}, rawPrompts: map[string]string{},
	}}
	b.compileSettings()
	var jobs []string
	for _, path := range slices.Sorted(maps.Keys(b.Files)) {
		if _, isJob := JobID(path); isJob {
			jobs = append(jobs, path)
		} else if path == UserPath || path == StylePath || strings.HasPrefix(path, BuiltinDir+"/") {
			b.compilePrompt(path)
		}
	}
	b.compileJobs(jobs)
	b.linkOrFallBack()
	b.compileEnv()
	for i := range b.Problems {
		b.Problems[i].Message = b.Env.Redact(b.Problems[i].Message)
	}
	b.Problems = sortProblems(b.Problems)
	return b.Snapshot
}

func (b builder) compileSettings() {
	file := b.Files[SettingsPath]
	b.Settings, b.Problems = compileSettings(file)
	// A file that is empty or gone, if only while it is written, would lock its owners out and send prompts to another provider.
	if b.Problems == nil && strings.TrimSpace(file.Text) == "" && strings.TrimSpace(b.past.lastGood(SettingsPath)[SettingsPath]) != "" {
		b.Problems = []manifest.Problem{{Path: SettingsPath, Message: "the file is empty or gone: restore it, or leave just a comment in it to go back to the defaults"}}
	}
	if b.Problems != nil {
		b.Settings, _ = compileSettings(File{Text: b.past.lastGood(SettingsPath)[SettingsPath]})
	}
	if b.Settings == nil {
		b.Settings, _ = compileSettings(File{})
	}
}

func (b builder) compilePrompt(path string) {
	file := b.Files[path]
	text, problems := promptText(path, file)
	if problems != nil {
		file = File{Text: b.past.lastGood(path)[path]}
		text, _ = promptText(path, file)
	}
	b.Problems = append(b.Problems, problems...)
	b.prompts[path], b.rawPrompts[path] = substance(text), file.Text
}

func (b builder) compileEnv() {
	values, problems := parseDotenv(b.Dotenv)
	b.dotenv = values
	if previous := b.past.Snapshot; problems != nil && previous != nil {
		b.dotenv = previous.dotenv
	}
	b.Problems = append(b.Problems, problems...)

	keys, named := b.secrets()
	withheld := slices.Concat(keys, []string{BotTokenVar, AppTokenVar, DatabaseURLVar, "OPENAI_API_KEY"})
	b.Env = secret.New(b.Environ, b.dotenv, named, withheld).WithPlain(b.Settings.Env)
}

func sortProblems(problems []manifest.Problem) []manifest.Problem {
	slices.SortStableFunc(problems, func(a, b manifest.Problem) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	return slices.Compact(problems)
}
