package jobtest

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// This file is the format of a file of cases, and what can be wrong with one whatever its job.

// maxLooks is how many looks one case may have: about a week of one a minute.
const maxLooks = 10_000

type caseFile struct {
	Cases []spec `toml:"case"`
}

// spec is one [[case]]: a job's past, and then either one look or steps.
type spec struct {
	Name string          `toml:"name"`
	Each string          `toml:"each"`
	Now  manifest.Moment `toml:"now" rule:"required" example:"\"2027-01-05 09:00\""`

	First       bool                   `toml:"first"`
	LastPost    *manifest.Moment       `toml:"lastPost"`
	LastEvent   *manifest.Moment       `toml:"lastEvent"`
	Failures    int                    `toml:"failures" rule:"unsigned"`
	Chat        chatSpec               `toml:"chat"`
	Watches     []string               `toml:"watches"`
	Preferences []string               `toml:"preferences"`
	State       map[string]any         `toml:"state"`
	Series      map[string][]pointSpec `toml:"series"`
	Alerts      []pastAlert            `toml:"alerts"`

	lookSpec
	Steps  []stepSpec  `toml:"step"`
	Expect expectation `toml:"expect"`
}

// lookSpec is what the world gives one run.
type lookSpec struct {
	Event   any                       `toml:"event"`
	Sources map[string]map[string]any `toml:"sources"`
	// Reply and Report are what the model answers, and Output is what a command payload prints.
	Reply  *string        `toml:"reply"`
	Report map[string]any `toml:"report"`
	Output *string        `toml:"output"`
}

// action is what a step does. The zero action looks.
type action string

const (
	look action = "look"
	ack  action = "ack"
	wait action = "wait"
)

// stepSpec is one [[case.step]].
type stepSpec struct {
	Now   *manifest.Moment  `toml:"now"`
	After manifest.Duration `toml:"after"`
	Times int               `toml:"times" rule:"positive"`
	Do    action            `toml:"do"`
	// Key is that of the alert to acknowledge.
	Key string `toml:"key"`
	lookSpec
	Expect expectation `toml:"expect"`
}

func (s stepSpec) looks() bool { return s.Do == "" || s.Do == look }

type chatSpec struct {
	MessagesToday int                `toml:"messagesToday" rule:"unsigned"`
	Idle          *manifest.Duration `toml:"idle"`
}

type pointSpec struct {
	Time  manifest.Moment `toml:"time" rule:"required" example:"\"2027-01-05 08:00\""`
	Value float64         `toml:"value" rule:"required" example:"100"`
}

type alertSpec struct {
	Key   string           `toml:"key"`
	State store.AlertState `toml:"state" rule:"required" example:"\"firing\""`
}

type pastAlert struct {
	alertSpec
	Since manifest.Moment `toml:"since" rule:"required" example:"\"2027-01-05 08:00\""`
}

// expectation checks only what it names. An empty list, unlike a missing one, expects none.
type expectation struct {
	runExpectation
	Alerts []alertSpec `toml:"alerts"`
	Sent   []sentSpec  `toml:"sent"`
}

// runExpectation is about one run.
type runExpectation struct {
	Outcome record.Outcome `toml:"outcome"`
	Reason  record.Reason  `toml:"reason"`
	textExpectation
	PromptContains []string           `toml:"promptContains"`
	Track          map[string]float64 `toml:"track"`
}

type textExpectation struct {
	Text     *string  `toml:"text"`
	Contains []string `toml:"contains"`
}

type sentSpec struct {
	Kind    sentKind         `toml:"kind" rule:"required" example:"\"post\""`
	At      *manifest.Moment `toml:"at"`
	To      string           `toml:"to"`
	Mention []string         `toml:"mention"`
	textExpectation
}

// Check returns what is wrong with a file of cases, as far as that can be told without its job.
func Check(path, text string) []manifest.Problem {
	_, _, problems := decode(path, text)
	return problems
}

func decode(path, text string) ([]spec, *manifest.Doc, []manifest.Problem) {
	var file caseFile
	doc, problems := manifest.Decode(path, text, &file)
	if problems != nil {
		return nil, doc, problems
	}
	for i, s := range file.Cases {
		s.check(place{doc: doc, problems: &problems}.entry("case", i))
	}
	return file.Cases, doc, problems
}

// place is a table in a file of cases, at which problems can be noted.
type place struct {
	doc *manifest.Doc
	// prefix is the table's key with a dot after it.
	prefix   string
	problems *[]manifest.Problem
}

func (p place) entry(list string, i int) place {
	p.prefix += fmt.Sprintf("%s.%d.", list, i)
	return p
}

func (p place) line() int { return p.doc.Problemf(p.prefix[:len(p.prefix)-1], "").Line }

func (p place) complain(key, format string, args ...any) {
	*p.problems = append(*p.problems, p.doc.Problemf(p.prefix+key, format, args...))
}

// given reports whether a file has set any key of a table.
func given[Table any](table Table) bool { return !reflect.ValueOf(table).IsZero() }

func (s spec) check(at place) {
	for i, a := range s.Alerts {
		a.check(at.entry("alerts", i))
	}
	s.Expect.check(at)
	if len(s.Steps) == 0 {
		s.lookSpec.check(at)
		if s.Expect.Outcome == "" {
			at.complain("expect", `expect.outcome is missing: add expect.outcome = "posted"`)
		}
		return
	}

	if given(s.lookSpec) {
		at.complain("step", "this case has steps, so its sources, event, reply, report and output belong in them: move those into a [[case.step]]")
	}
	if given(s.Expect.runExpectation) {
		at.complain("expect", "this case has steps, so its own expect takes only sent and alerts: move the rest into a [[case.step]]")
	}
	looks, expects := 0, given(s.Expect)
	for i, step := range s.Steps {
		step.check(at.entry("step", i))
		looks += min(max(step.Times, 1), maxLooks+1)
		expects = expects || given(step.Expect)
	}
	if looks > maxLooks {
		at.complain("step", "this case has more than %d looks: lower times, and raise after", maxLooks)
	}
	if !expects {
		at.complain("expect", "this case expects nothing: add expect.sent to it, or expect.outcome to a step")
	}
}

func (s stepSpec) check(at place) {
	switch {
	case !s.looks() && s.Do != ack && s.Do != wait:
		at.complain("do", `unknown step %q: write "look", "ack" or "wait"`, s.Do)
	case !s.looks() && (given(s.lookSpec) || given(s.Expect.runExpectation) || s.Times > 0):
		at.complain("do", "a step with do = %q has no run, so it takes only a time, expect.sent and expect.alerts: move the rest to another step", s.Do)
	case s.Key != "" && s.Do != ack:
		at.complain("key", `key names the alert to acknowledge: add do = "ack", or remove it`)
	case s.Now != nil && s.After != 0:
		at.complain("after", "a step has both now and after: keep one")
	case s.Times > 1 && s.After == 0:
		at.complain("times", `times needs the time between the looks: add after = "1m"`)
	}
	s.lookSpec.check(at)
	s.Expect.check(at)
}

func (l lookSpec) check(at place) {
	if l.Reply != nil && l.Report != nil {
		at.complain("report", "a case has both reply and report: keep one")
	}
}

func (a alertSpec) check(at place) {
	if !slices.Contains([]store.AlertState{store.AlertPending, store.AlertFiring, store.AlertAcknowledged}, a.State) {
		at.complain("state", `unknown state %q: write "pending", "firing" or "acknowledged"`, a.State)
	}
}

func (e expectation) check(at place) {
	if !slices.Contains([]record.Outcome{"", record.Posted, record.Silent, record.Failed, record.Pending, record.Skipped}, e.Outcome) {
		at.complain("expect.outcome", `unknown outcome %q: write "posted", "silent", "failed", "pending" or "skipped"`, e.Outcome)
	}
	for i, a := range e.Alerts {
		a.check(at.entry("expect.alerts", i))
	}
	for i, s := range e.Sent {
		if !slices.Contains([]sentKind{sentPost, sentReminder, sentEscalation, sentResolved, sentNotice}, s.Kind) {
			at.entry("expect.sent", i).complain("kind", `unknown kind %q: write "post", "reminder", "escalation", "resolved" or "notice"`, s.Kind)
		}
	}
}
