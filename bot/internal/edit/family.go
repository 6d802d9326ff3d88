package edit

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/plain"
	"github.com/vigil/vigil/jobs/workspace"
)

// waitsForNews matches the conditions that only ask whether some source has something new.
var waitsForNews = regexp.MustCompile(`^(?:\s*(?:len\(\s*\w+\.new\s*\)\s*>\s*0|\w+\.changed)\s*(?:\|\||or\b|$))+$`)

// family is the jobs of one manifest, before and after a change. It has at least one after it.
type family struct {
	transition
	path string
	// was also has the jobs that come to the manifest by a rename.
	was, is []*workspace.Job
}

// families returns those of the touched jobs, by path.
func (t transition) families() []family {
	var paths []string
	for _, job := range t.touched() {
		paths = append(paths, job.Path)
	}
	slices.Sort(paths)
	var all []family
	for _, path := range slices.Compact(paths) {
		f := family{transition: t, path: path, was: jobsAt(t.before, path), is: jobsAt(t.after, path)}
		for _, job := range f.is {
			if was := t.earlier(job); was != nil && was.Path != path {
				f.was = append(f.was, was)
			}
		}
		all = append(all, f)
	}
	return all
}

func anyEnabled(all []*workspace.Job) bool {
	return slices.ContainsFunc(all, func(job *workspace.Job) bool { return job.Spec.Enabled })
}

func isMember(job *workspace.Job) bool { return strings.Contains(job.ID, "/") }

// splits and merges report whether the manifest gains or loses its [each].
func (f family) splits() bool { return len(f.was) == 1 && !isMember(f.was[0]) && isMember(f.is[0]) }
func (f family) merges() bool { return len(f.was) > 0 && isMember(f.was[0]) && !isMember(f.is[0]) }

// fresh reports whether all that the jobs do is new, since none ran before.
func (f family) fresh() bool { return !anyEnabled(f.was) }

func (f family) describe(found findings) *section {
	s := &section{heading: f.heading()}
	if !anyEnabled(f.is) {
		if f.fresh() {
			s.add(essential, message.New("proposal.isOff"))
		}
		f.addMembers(s)
		f.addPowers(s)
		return s
	}
	f.addMembers(s)
	f.addFacts(s, major, minor, timing)
	first := f.is[0]
	next, passed := nextRuns(first, found.statuses[first.ID].State, found.now)
	s.add(rankIf(passed, essential, rankIf(f.changes(timing), minor, detail)), next)
	f.addConditions(s)
	s.add(major, f.readsOtherwise())
	f.addTask(s)
	f.addFacts(s, major, detail, destination)
	f.addFacts(s, rankIf(f.fresh(), minor, major), detail, restraints)
	f.addFacts(s, rankIf(f.fresh(), minor, major), detail, work)
	f.addLifted(s)
	f.addPowers(s)
	f.addTrialLooks(s, found.seen)
	s.add(essential, f.afresh())
	s.add(essential, f.replayWords(found))
	if words, free := f.cost(found.forecasts); !words.IsZero() {
		s.add(rankIf(free, minor, rankIf(f.fresh(), essential, major)), words)
	}
	return s
}

func (f family) heading() message.Message {
	id, _ := workspace.JobID(f.path)
	job := post.Inline(id)
	var heading message.Message
	switch on := anyEnabled(f.is); {
	case f.was == nil:
		heading = message.New("proposal.adds", "job", job)
	case !on && !f.fresh():
		return message.New("proposal.switchesOff", "job", job)
	case on && f.fresh():
		heading = message.New("proposal.switchesOn", "job", job)
	case f.was[0].Path != f.path:
		old, _ := workspace.JobID(f.was[0].Path)
		heading = message.New("proposal.renames", "old", post.Inline(old), "job", job)
	default:
		heading = message.New("proposal.changes", "job", job)
	}
	if description := plain.Line(f.is[0].Spec.Description); description != "" {
		return message.New("proposal.described", "heading", heading, "text", literal(shortened(description, excerptWidth)))
	}
	return heading
}

// addMembers names the jobs of a manifest that makes several, and those that it no longer makes.
func (f family) addMembers(s *section) {
	switch ids := idsOf(f.is); {
	case f.splits():
		s.add(essential, message.New("proposal.splits", "count", len(ids), "jobs", firstOf(ids)))
		return
	case f.merges():
		s.add(essential, message.New("proposal.merges", "jobs", firstOf(idsOf(f.was))))
		return
	case isMember(f.is[0]):
		s.add(rankIf(slices.Equal(ids, idsOf(f.was)), detail, major), message.New("proposal.members", "count", len(ids), "jobs", firstOf(ids)))
	}
	if gone := f.deleted(f.was); gone != nil {
		s.add(essential, message.New("proposal.dropsMembers", "jobs", post.InlineList(gone)))
	}
}

func idsOf(all []*workspace.Job) (ids []string) {
	for _, job := range all {
		ids = append(ids, job.ID)
	}
	return ids
}

// fact says one kind of thing about a job, in any number of lines.
type fact func(*workspace.Job) []message.Message

func (say fact) of(all []*workspace.Job) (lines []message.Message) {
	for _, job := range all {
		lines = append(lines, say(job)...)
	}
	return distinct(lines)
}

// changes reports whether a fact is other than it was.
func (f family) changes(say fact) bool {
	return f.fresh() || !slices.Equal(say.of(f.was), say.of(f.is))
}

// addFacts gives one rank to the lines that are new, and another to those that were true before.
func (f family) addFacts(s *section, changed, unchanged rank, say fact) {
	was := say.of(f.was)
	isOld := func(words message.Message) bool { return !f.fresh() && slices.Contains(was, words) }
	s.add(changed, slices.DeleteFunc(say.of(f.is), isOld)...)
	s.add(unchanged, slices.DeleteFunc(say.of(f.is), func(words message.Message) bool { return !isOld(words) })...)
}

// addConditions says in words that there are conditions, and leaves their expressions to the thread.
func (f family) addConditions(s *section) {
	f.addFacts(s, major, detail, gates)
	if f.changes(expressions) && !f.changes(gates) {
		s.add(major, message.New("proposal.conditionChanges"))
	}
	s.add(detail, fact(expressions).of(f.is)...)
}

// addLifted names the conditions and restraints that go with nothing in their place.
func (f family) addLifted(s *section) {
	if f.fresh() {
		return
	}
	both := fact(func(job *workspace.Job) []message.Message { return append(gates(job), restraints(job)...) })
	is := both.of(f.is)
	for _, old := range both.of(f.was) {
		if !slices.ContainsFunc(is, func(words message.Message) bool { return words.ID() == old.ID() }) {
			s.add(major, message.New("proposal.noLongerSo", "line", old))
		}
	}
}

// addTask shows the text that the manifest itself gives the model or posts, as far as it is new.
func (f family) addTask(s *section) {
	text := func(job *workspace.Job) string { return job.Spec.Payload.Message + job.Spec.Payload.Text }
	if !f.fresh() {
		s.addTextChange(text(f.was[0]), text(f.is[0]))
	} else if lines := excerpts(text(f.is[0])); lines != nil {
		s.add(major, message.New("proposal.task", "text", excerpt(strings.Join(lines, " "))))
	}
}

// addPowers counts all that a job can do as new when it is switched on.
func (f family) addPowers(s *section) {
	accepted := f.before.Settings.AllowHosts
	var had powers
	if !f.fresh() || !anyEnabled(f.is) {
		had = jobPowers(f.before, f.was, accepted)
	}
	s.addPowers(rankIf(f.fresh(), minor, major), had, jobPowers(f.after, f.is, accepted))
}

func (f family) addTrialLooks(s *section, seen []trialLook) {
	first, others := trialWords(slices.DeleteFunc(slices.Clone(seen), func(each trialLook) bool { return each.job.Path != f.path }))
	s.add(essential, first)
	s.add(detail, others...)
}

// readsOtherwise names the sources that look at the same thing as before, and take another part of it.
func (f family) readsOtherwise() message.Message {
	var names []string
	for _, job := range f.is {
		was := f.earlier(job)
		if was == nil || f.fresh() {
			continue
		}
		for _, s := range job.Sources {
			for _, old := range was.SourcesNamed([]string{s.Name}) {
				if s.Subject() == old.Subject() && !reflect.DeepEqual(s.Spec, old.Spec) {
					names = append(names, s.Name)
				}
			}
		}
	}
	if names == nil {
		return message.Message{}
	}
	return message.New("proposal.readsOtherwise", "sources", post.InlineList(slices.Compact(slices.Sorted(slices.Values(names)))))
}

// afresh names the sources that can no longer tell which items they have seen. Another address alone does not do that.
func (f family) afresh() message.Message {
	var names []string
	for _, job := range f.is {
		was := f.earlier(job)
		// What a job has seen does not pass to the jobs that it is split into, or merged with.
		regrouped := was == nil && (f.splits() || f.merges())
		if regrouped {
			was = f.was[0]
		}
		if was == nil || !was.Spec.Enabled {
			continue
		}
		for _, s := range job.Sources {
			old, had := was.Spec.Sources[s.Name]
			if had && (regrouped || old.Kind != s.Spec.Kind || old.Items != s.Spec.Items || old.ID != s.Spec.ID) {
				names = append(names, s.Name)
			}
		}
	}
	if names == nil {
		return message.Message{}
	}
	return message.New("proposal.afresh", "source", post.InlineList(slices.Compact(slices.Sorted(slices.Values(names)))))
}

func timing(job *workspace.Job) []message.Message {
	return []message.Message{message.New("proposal.when", "timing", job.TimingWords())}
}

func destination(job *workspace.Job) []message.Message {
	return []message.Message{message.New("proposal.postsTo", "place", job.DestinationWords())}
}

// work leaves the job's condition to a line of its own.
func work(job *workspace.Job) []message.Message {
	ungated := *job
	ungated.When = nil
	return []message.Message{message.New("proposal.eachRun", "work", ungated.WorkWords())}
}

// gates says what a job's conditions decide.
func gates(job *workspace.Job) (lines []message.Message) {
	spec := job.Spec
	switch when := plain.Line(spec.When); {
	case when == "":
	case spec.Alert != nil && spec.Alert.Each != "":
		lines = append(lines, message.New("proposal.alertsForEach"))
	case spec.Alert != nil:
		lines = append(lines, message.New("proposal.alerts"))
	case waitsForNews.MatchString(when):
		lines = append(lines, message.New("proposal.onlyWithNews"))
	default:
		lines = append(lines, message.New("proposal.gated"))
	}
	if spec.PostWhen != "" {
		lines = append(lines, message.New("proposal.postGated"))
	}
	if spec.Reuse > 0 {
		lines = append(lines, message.New("proposal.reuse", "length", length(spec.Reuse)))
	}
	return lines
}

// expressions quotes a job's conditions.
func expressions(job *workspace.Job) (lines []message.Message) {
	spec := job.Spec
	quote := func(expression string) string { return post.Inline(plain.Line(expression)) }
	if spec.When != "" {
		lines = append(lines, message.New("proposal.condition", "condition", quote(spec.When)))
	}
	if spec.Alert != nil && spec.Alert.Each != "" {
		lines = append(lines, message.New("proposal.alertItems", "list", quote(spec.Alert.Each)))
	}
	if spec.PostWhen != "" {
		lines = append(lines, message.New("proposal.postsOnlyWhen", "condition", quote(spec.PostWhen)))
	}
	if spec.Delivery.UrgentWhen != "" {
		lines = append(lines, message.New("proposal.urgentWhen", "condition", quote(spec.Delivery.UrgentWhen)))
	}
	for _, s := range job.Sources {
		if s.Spec.Filter != "" {
			lines = append(lines, message.New("proposal.filter", "source", post.Inline(s.Name), "condition", quote(s.Spec.Filter)))
		}
	}
	return lines
}

// restraints says what else decides when a job runs or posts.
func restraints(job *workspace.Job) (lines []message.Message) {
	spec := job.Spec
	if alert := spec.Alert; alert != nil && alert.For > 0 {
		lines = append(lines, message.New("proposal.alertWaits", "length", length(alert.For)))
	}
	if alert := spec.Alert; alert != nil && alert.Repeat > 0 {
		lines = append(lines, message.New("proposal.alertRepeats", "length", length(alert.Repeat)))
	}
	if alert := spec.Alert; alert != nil && alert.Group > 0 {
		lines = append(lines, message.New("proposal.alertGroups", "length", length(alert.Group)))
	}
	if hours := spec.ActiveHours; hours != nil {
		lines = append(lines, message.New("proposal.activeHours", "start", hours.Start, "end", hours.End))
	}
	if hours := spec.Delivery.QuietHours; hours != nil {
		lines = append(lines, message.New("proposal.quietHours", "start", hours.Start, "end", hours.End))
	}
	if spec.Delivery.Cooldown > 0 {
		lines = append(lines, message.New("proposal.cooldown", "length", length(spec.Delivery.Cooldown)))
	}
	return lines
}

// nextRuns reports passed for a schedule that has no slot left.
func nextRuns(job *workspace.Job, state store.JobState, now time.Time) (words message.Message, passed bool) {
	var next []message.Message
	for _, slot := range jobs.NextSlots(job, state, now, 3) {
		if slot.After(now) {
			next = append(next, message.Moment(slot, now))
		} else {
			next = append(next, message.New("proposal.atOnce"))
		}
	}
	switch {
	case next != nil:
		return message.New("proposal.nextRuns", "times", message.Clauses(next...)), false
	case job.Schedule != nil:
		return message.New("proposal.timePassed"), true
	default:
		return message.Message{}, false
	}
}

// cost sums the family's forecasts, and is zero without them. With no history nobody knows how
// often a job that waits for news will find some, so it gives the cost of one such run.
func (f family) cost(forecasts map[string]jobs.Forecast) (words message.Message, free bool) {
	job := f.is[0]
	first, known := forecasts[job.ID]
	var most, likely record.Usage
	for _, each := range f.is {
		most = most.Plus(forecasts[each.ID].MaxPerDay)
		likely = likely.Plus(forecasts[each.ID].Likely)
	}
	gated := job.When != nil || job.Spec.Reuse > 0
	switch {
	case !known:
		return message.Message{}, false
	case most.Tokens() == 0:
		return message.New("proposal.free"), true
	case (gated || job.Schedule == nil) && first.Basis != jobs.ByHistory:
		return message.New("proposal.costOfNews", "each", view.CostWords(first.EachRun), "most", view.CostWords(most)), false
	default:
		return message.New("proposal.cost", "most", view.CostWords(most), "likely", view.CostWords(likely)), false
	}
}
