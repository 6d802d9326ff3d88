package jobtest

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/vigil/vigil/jobs/internal/source"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/workspace"
)

type caseFile struct {
	Cases []spec `toml:"case"`
}

// Check returns what is wrong with a file of cases, as far as that can be told without its job.
func Check(path, text string) []manifest.Problem {
	_, problems := manifest.Decode(path, text, &caseFile{})
	return problems
}

// spec is one [[case]].
type spec struct {
	Name     string                    `toml:"name"`
	Now      manifest.Moment           `toml:"now" rule:"required" example:"\"2027-01-05 09:00\""`
	First    bool                      `toml:"first"`
	LastPost *manifest.Moment          `toml:"lastPost"`
	Failures int                       `toml:"failures" rule:"unsigned"`
	Chat     chatSpec                  `toml:"chat"`
	Watches  []string                  `toml:"watches"`
	State    map[string]any            `toml:"state"`
	Event    any                       `toml:"event"`
	Sources  map[string]map[string]any `toml:"sources"`

	// Reply and Report are what the model answers; Output, what a command payload prints.
	Reply  *string        `toml:"reply"`
	Report map[string]any `toml:"report"`
	Output *string        `toml:"output"`

	Expect expectation `toml:"expect" rule:"required" example:"{ outcome = \"posted\" }"`
}

type chatSpec struct {
	MessagesToday int                `toml:"messagesToday" rule:"unsigned"`
	Idle          *manifest.Duration `toml:"idle"`
}

type expectation struct {
	Outcome        record.Outcome `toml:"outcome" rule:"required" example:"\"posted\""`
	Reason         record.Reason  `toml:"reason"`
	Text           *string        `toml:"text"`
	Contains       []string       `toml:"contains"`
	PromptContains []string       `toml:"promptContains"`
}

// testCase is a spec that has been checked against its job.
type testCase struct {
	spec
	job            *workspace.Job
	looks, earlier map[string]source.Look
	result         Result
}

func load(snapshot *workspace.Snapshot, id, path string) ([]testCase, []manifest.Problem) {
	file := workspace.ReadFile(filepath.Join(snapshot.Dir, path))
	job, err := snapshot.Find(id)
	if err != nil {
		return nil, []manifest.Problem{{Path: path, Message: "these cases have no job to test: " + err.Error()}}
	} else if file.Unreadable != "" {
		return nil, []manifest.Problem{{Path: path, Message: file.Unreadable}}
	}
	var decoded caseFile
	doc, problems := manifest.Decode(path, file.Text, &decoded)
	if problems == nil && len(decoded.Cases) == 0 {
		problems = append(problems, doc.Problemf("", "there are no cases: add a [[case]], or delete the file"))
	}
	if problems != nil {
		return nil, problems
	}
	cases := make([]testCase, len(decoded.Cases))
	for i, s := range decoded.Cases {
		at := fmt.Sprintf("case.%d", i)
		cases[i] = testCase{spec: s, job: job, result: Result{
			Job: job.ID, Name: cmp.Or(s.Name, fmt.Sprintf("case %d", i+1)), Path: path, Line: doc.Problemf(at, "").Line,
		}}
		cases[i].check(func(key, format string, args ...any) {
			problems = append(problems, doc.Problemf(at+"."+key, format, args...))
		})
	}
	if problems != nil {
		return nil, problems
	}
	return cases, nil
}

func (c *testCase) check(complain func(key, format string, args ...any)) {
	if !slices.Contains([]record.Outcome{record.Posted, record.Silent, record.Failed, record.Pending}, c.Expect.Outcome) {
		complain("expect.outcome", `unknown outcome %q: write "posted", "silent", "failed" or "pending"`, c.Expect.Outcome)
	}
	if c.Reply != nil && c.Report != nil {
		complain("report", "a case has both reply and report: keep one")
	}
	c.looks, c.earlier = map[string]source.Look{}, map[string]source.Look{}
	for _, name := range slices.Sorted(maps.Keys(c.Sources)) {
		key, at := "sources."+name, slices.IndexFunc(c.job.Sources, func(s *source.Source) bool { return s.Name == name })
		if at < 0 {
			complain(key, "%s has no source %q: its sources are [%s]", c.job.Path, name, strings.Join(slices.Sorted(maps.Keys(c.job.Spec.Sources)), ", "))
			continue
		}
		values := maps.Clone(c.Sources[name])
		previous, isTable := values["previous"].(map[string]any)
		var err error
		if isTable {
			delete(values, "previous")
			if c.earlier[name], err = c.job.Sources[at].Given(previous); err != nil {
				complain(key+".previous", "%s.previous: %v", key, err)
			}
		}
		if c.looks[name], err = c.job.Sources[at].Given(values); err != nil {
			complain(key, "%s: %v", key, err)
		}
	}
}
