package jobtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/source"
	"github.com/vigil/vigil/jobs/workspace"
)

// testCase is a spec that has been checked against one job.
type testCase struct {
	spec
	job   *workspace.Job
	start time.Time
	// steps has the one look of a case that was written without any.
	steps  []step
	result Report
}

// step is a stepSpec that has been checked against the job.
type step struct {
	stepSpec
	line int
	// times has one for each repetition.
	times []time.Time
	// sources are those of the step before, but for what this one gives.
	sources, previous map[string]source.Look
	// event is JSON, or empty.
	event string
}

// load returns each case of a file once for each job that it is for.
func load(snapshot *workspace.Snapshot, id, path string) ([]testCase, []manifest.Problem) {
	jobs, err := snapshot.FindAll(id)
	if err != nil {
		return nil, []manifest.Problem{{Path: path, Message: "these cases have no job to test: " + err.Error()}}
	}
	file := workspace.ReadFile(filepath.Join(snapshot.Dir, path))
	if file.Unreadable != "" {
		return nil, []manifest.Problem{{Path: path, Message: file.Unreadable}}
	}
	specs, doc, problems := decode(path, file.Text)
	if problems != nil {
		return nil, problems
	}
	if len(specs) == 0 {
		return nil, []manifest.Problem{doc.Problemf("", "there are no cases: add a [[case]], or delete the file")}
	}

	var cases []testCase
	for i, s := range specs {
		at := place{doc: doc, problems: &problems}.entry("case", i)
		before := len(problems)
		for _, job := range s.choose(jobs, at) {
			c := s.compile(standIn(job), at)
			c.result = Report{Job: job.ID, Name: cmp.Or(s.Name, fmt.Sprintf("case %d", i+1)), Path: path, Line: at.line()}
			cases = append(cases, c)
			if len(problems) > before {
				break // The manifest's other jobs would repeat them.
			}
		}
	}
	if problems != nil {
		return nil, problems
	}
	return cases, nil
}

// choose returns those of a manifest's jobs that the case is for.
func (s spec) choose(jobs []*workspace.Job, at place) []*workspace.Job {
	if s.Each == "" {
		return jobs
	}
	var names []string
	for _, job := range jobs {
		_, name, hasEach := strings.Cut(job.ID, "/")
		if name == s.Each {
			return []*workspace.Job{job}
		}
		if hasEach {
			names = append(names, name)
		}
	}
	if names == nil {
		at.complain("each", "%s has no [each.<name>] tables: remove each", jobs[0].Path)
	} else {
		at.complain("each", "%s has no [each.%s]: it has [%s]", jobs[0].Path, s.Each, strings.Join(names, ", "))
	}
	return nil
}

// standIn returns a copy of a job that goes the same way on every machine. It is switched
// on, and has neither a folder nor skills, which serve only tools that no case calls.
func standIn(job *workspace.Job) *workspace.Job {
	copied := *job
	copied.Spec.Enabled = true
	copied.Spec.Payload.Cwd = ""
	copied.Spec.Payload.Skills = nil
	return &copied
}

func (s spec) compile(job *workspace.Job, at place) testCase {
	c := testCase{spec: s, job: job, start: s.Now.In(job.Zone)}
	c.checkPast(at)
	if len(s.Steps) == 0 {
		c.addStep(stepSpec{lookSpec: s.lookSpec, Expect: s.Expect}, at)
	}
	for i, written := range s.Steps {
		c.addStep(written, at.entry("step", i))
	}
	return c
}

func (c *testCase) checkPast(at place) {
	if c.LastEvent != nil {
		c.checkEarlier(*c.LastEvent, "lastEvent", at)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Series)) {
		c.checkTracked(name, "series."+name, at)
		for i, point := range c.Series[name] {
			c.checkEarlier(point.Time, "time", at.entry("series."+name, i))
		}
	}
	if len(c.Alerts) > 0 && c.job.Spec.Alert == nil {
		at.complain("alerts", "%s has no [alert]: add one, or remove alerts", c.job.Path)
		return
	}
	keys := map[string]bool{}
	for i, a := range c.Alerts {
		entry := at.entry("alerts", i)
		c.checkEarlier(a.Since, "since", entry)
		switch {
		case a.Key != "" && c.job.AlertKey == nil && c.job.AlertEach == nil:
			entry.complain("key", "%s has no alert.key: remove key", c.job.Path)
		case keys[a.Key]:
			entry.complain("key", "two alerts have the key %q: keep one", a.Key)
		}
		keys[a.Key] = true
	}
}

func (c *testCase) checkEarlier(moment manifest.Moment, key string, at place) {
	if moment.In(c.job.Zone).After(c.start) {
		at.complain(key, "%s is after the case's now, %s: write an earlier time", key, stamp(c.start))
	}
}

func (c *testCase) checkTracked(name, key string, at place) {
	if _, tracked := c.job.Spec.Track[name]; !tracked {
		at.complain(key, "%s does not track %q: it tracks [%s]", c.job.Path, name, strings.Join(slices.Sorted(maps.Keys(c.job.Spec.Track)), ", "))
	}
}

func (c *testCase) addStep(written stepSpec, at place) {
	s := step{stepSpec: written, line: at.line(), sources: map[string]source.Look{}, previous: map[string]source.Look{}}
	now := c.start
	if len(c.steps) > 0 {
		before := c.steps[len(c.steps)-1]
		now = before.times[len(before.times)-1]
		maps.Copy(s.sources, before.sources)
	}
	if s.Now != nil {
		if s.Now.In(c.job.Zone).Before(now) {
			at.complain("now", "this step goes back in time, from %s: write a later one", stamp(now))
		}
		now = s.Now.In(c.job.Zone)
	}
	for range max(s.Times, 1) {
		now = now.Add(s.After.Std())
		s.times = append(s.times, now)
	}

	if s.Event != nil {
		event, err := json.Marshal(s.Event)
		if err != nil {
			at.complain("event", "event must be what JSON can hold: %v", err)
		}
		s.event = string(event)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Sources)) {
		s.addSource(c.job, name, at)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Expect.Track)) {
		c.checkTracked(name, "expect.track."+name, at)
	}
	c.steps = append(c.steps, s)
}

func (s *step) addSource(job *workspace.Job, name string, at place) {
	key := "sources." + name
	i := slices.IndexFunc(job.Sources, func(each *source.Source) bool { return each.Name == name })
	if i < 0 {
		at.complain(key, "%s has no source %q: its sources are [%s]", job.Path, name, strings.Join(slices.Sorted(maps.Keys(job.Spec.Sources)), ", "))
		return
	}
	values := maps.Clone(s.Sources[name])
	var err error
	if previous, isTable := values["previous"].(map[string]any); isTable {
		delete(values, "previous")
		if s.previous[name], err = job.Sources[i].Given(previous); err != nil {
			at.complain(key+".previous", "%s.previous: %v", key, err)
		}
	}
	if s.sources[name], err = job.Sources[i].Given(values); err != nil {
		at.complain(key, "%s: %v", key, err)
	}
}

// stamp writes a time as a case would.
func stamp(t time.Time) string { return strings.TrimSuffix(t.Format(time.DateTime), ":00") }
