package edit

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/git"
	"github.com/vigil/vigil/bot/internal/patch"
	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// forecastSpan is how far ahead a proposal's likely cost looks.
const forecastSpan = 30 * 24 * time.Hour

// waitsForNews matches the conditions that only ask whether some source has something new.
var waitsForNews = regexp.MustCompile(`^(?:\s*(?:len\(\s*\w+\.new\s*\)\s*>\s*0|\w+\.changed)\s*(?:\|\||or\b|$))+$`)

// describe says what the change would do, for someone who will not read the diff.
func (e *Editor) describe(ctx context.Context, t transition, seen []sighting) (message.Message, error) {
	statuses, err := e.engine.JobStatuses(ctx)
	if err != nil {
		return message.Message{}, err
	}
	var parts []message.Message
	for _, path := range t.manifests() {
		f := family{path: path, was: jobsAt(t.before, path), is: jobsAt(t.after, path)}
		forecasts, err := e.engine.Forecast(ctx, t.after, f.is, forecastSpan)
		if err != nil {
			return message.Message{}, err
		}
		if !f.enabled() {
			parts = append(parts, message.Lines(f.heading(), t.newPowers(f)))
			continue
		}
		parts = append(parts, message.Lines(
			f.heading(), f.members(), f.each(timing), nextRuns(f.is[0], statuses[f.is[0].ID].State, e.engine.Now()),
			f.each(work), f.task(), f.each(condition), f.saw(seen), f.each(destination), f.each(restraints),
			t.newPowers(f), f.afresh(), cost(f.is[0], forecasts),
		))
	}
	for _, change := range t.changes {
		parts = append(parts, t.describeFile(change))
	}
	return paragraphs(append(parts, message.Lines(e.handEdits(ctx, t.changes), secretsToSet(t.missingSecrets())))...), nil
}

// describeFile is for a file that gives no job once it is changed.
func (t transition) describeFile(change patch.Change) message.Message {
	id, isManifest := workspace.JobID(change.Path)
	var before, after string
	if change.Before != nil {
		before = *change.Before
	}
	if change.After != nil {
		after = *change.After
	}
	switch {
	case len(jobsAt(t.after, change.Path)) > 0:
		return message.Message{}
	case isManifest && change.After == nil:
		return message.New("proposal.deletes", "job", post.Inline(id))
	case change.Path == workspace.SettingsPath:
		return describeSettings(t.before.Settings, t.after.Settings)
	case !strings.HasPrefix(change.Path, "prompts/"):
		return message.New("proposal.file", "path", post.Inline(change.Path))
	case strings.HasPrefix(change.Path, "prompts/builtin/"):
		return message.Lines(message.New("proposal.ownInstructions", "path", post.Inline(change.Path)), textChange(before, after))
	case change.Path == "prompts/USER.md":
		return message.Lines(message.New("proposal.aboutYou"), textChange(before, after))
	default:
		return message.Lines(message.New("proposal.instructions", "path", post.Inline(change.Path)), textChange(before, after))
	}
}

// handEdits names the files whose uncommitted edits would go into the change's commit.
func (e *Editor) handEdits(ctx context.Context, changes []patch.Change) message.Message {
	repo, ok := git.Open(ctx, e.dir)
	if !ok {
		return message.Message{}
	}
	paths, _ := repo.Uncommitted(ctx, patch.Paths(changes)) // If git cannot tell, it cannot commit either, and says so then.
	if len(paths) == 0 {
		return message.Message{}
	}
	return message.New("proposal.handEdits", "paths", post.InlineList(paths))
}

// newPowers counts all that a job can do as new when it is switched on.
func (t transition) newPowers(f family) message.Message {
	accepted := t.before.Settings.AllowHosts
	var had powers
	if anyEnabled(f.was) || !f.enabled() {
		had = jobPowers(f.was, t.before.Settings, accepted)
	}
	return jobPowers(f.is, t.after.Settings, accepted).since(had)
}

// family is the jobs of one manifest, before and after a change. It has at least one after it.
type family struct {
	path    string
	was, is []*workspace.Job
}

func anyEnabled(all []*workspace.Job) bool {
	return slices.ContainsFunc(all, func(job *workspace.Job) bool { return job.Spec.Enabled })
}

func (f family) enabled() bool { return anyEnabled(f.is) }

// earlier returns a job as it was, or nil.
func (f family) earlier(job *workspace.Job) *workspace.Job {
	for _, was := range f.was {
		if was.ID == job.ID {
			return was
		}
	}
	return nil
}

// each says one thing of every job, and leaves out what is said already.
func (f family) each(line func(*workspace.Job) message.Message) message.Message {
	lines := make([]message.Message, len(f.is))
	for i, job := range f.is {
		lines[i] = line(job)
	}
	return listed(lines)
}

func (f family) heading() message.Message {
	id, _ := workspace.JobID(f.path)
	heading := message.New("proposal.changes", "job", post.Inline(id))
	switch wasOn := anyEnabled(f.was); {
	case f.was == nil:
		heading = message.New("proposal.adds", "job", post.Inline(id))
	case wasOn && !f.enabled():
		return message.New("proposal.switchesOff", "job", post.Inline(id))
	case !wasOn && f.enabled():
		heading = message.New("proposal.switchesOn", "job", post.Inline(id))
	}
	if description := oneLine(f.is[0].Spec.Description); description != "" {
		heading = message.New("proposal.described", "heading", heading, "text", literal(description))
	}
	if !f.enabled() {
		return message.Lines(heading, message.New("proposal.isOff"))
	}
	return heading
}

// members names the jobs of a manifest that makes several, and those that it no longer makes.
func (f family) members() message.Message {
	var ids, dropped []string
	for _, job := range f.is {
		ids = append(ids, job.ID)
	}
	for _, job := range f.was {
		if !slices.Contains(ids, job.ID) {
			dropped = append(dropped, job.ID)
		}
	}
	var lines []message.Message
	if strings.Contains(ids[0], "/") {
		lines = append(lines, message.New("proposal.members", "count", len(ids), "jobs", post.InlineList(ids)))
	}
	if dropped != nil {
		lines = append(lines, message.New("proposal.dropsMembers", "jobs", post.InlineList(dropped)))
	}
	return message.Lines(lines...)
}

// task shows the text that the manifest itself gives the model or posts, as far as it is new.
// All of it is new if the job was off.
func (f family) task() message.Message {
	text := func(job *workspace.Job) string { return job.Spec.Payload.Message + job.Spec.Payload.Text }
	if anyEnabled(f.was) {
		return textChange(text(f.was[0]), text(f.is[0]))
	}
	if lines := excerpts(text(f.is[0])); lines != nil {
		return message.New("proposal.task", "text", excerpt(strings.Join(lines, " ")))
	}
	return message.Message{}
}

func (f family) saw(seen []sighting) message.Message {
	var lines []message.Message
	for _, s := range seen {
		if s.job.Path == f.path {
			lines = append(lines, s.words())
		}
	}
	return listed(lines)
}

// afresh names the sources that forget what they have seen.
func (f family) afresh() message.Message {
	var lines []message.Message
	for _, job := range f.is {
		was := f.earlier(job)
		if was == nil {
			continue
		}
		for _, s := range job.Sources {
			for _, old := range was.Sources {
				if old.Name == s.Name && !s.Continues(old) {
					lines = append(lines, message.New("proposal.afresh", "source", post.Inline(s.Name)))
				}
			}
		}
	}
	return listed(lines)
}

func timing(job *workspace.Job) message.Message {
	return message.New("proposal.when", "timing", job.TimingWords())
}

func destination(job *workspace.Job) message.Message {
	return message.New("proposal.postsTo", "place", job.DestinationWords())
}

// work leaves the job's condition to a line of its own.
func work(job *workspace.Job) message.Message {
	ungated := *job
	ungated.When = nil
	return message.New("proposal.eachRun", "work", ungated.WorkWords())
}

func condition(job *workspace.Job) message.Message {
	when := oneLine(job.Spec.When)
	switch {
	case when == "":
		return message.Message{}
	case job.Spec.Alert != nil:
		return message.New("proposal.alertsWhen", "condition", post.Inline(when))
	case waitsForNews.MatchString(when):
		return message.New("proposal.onlyWithNews")
	default:
		return message.New("proposal.onlyWhen", "condition", post.Inline(when))
	}
}

// restraints says what else decides when a job runs or posts.
func restraints(job *workspace.Job) message.Message {
	var lines []message.Message
	spec := job.Spec
	if alert := spec.Alert; alert != nil && alert.For > 0 {
		lines = append(lines, message.New("proposal.alertWaits", "length", length(alert.For)))
	}
	if alert := spec.Alert; alert != nil && alert.Repeat > 0 {
		lines = append(lines, message.New("proposal.alertRepeats", "length", length(alert.Repeat)))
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
	if spec.PostWhen != "" {
		lines = append(lines, message.New("proposal.postsOnlyWhen", "condition", post.Inline(oneLine(spec.PostWhen))))
	}
	if spec.Reuse > 0 {
		lines = append(lines, message.New("proposal.reuse", "length", length(spec.Reuse)))
	}
	return message.Lines(lines...)
}

func nextRuns(job *workspace.Job, state store.JobState, now time.Time) message.Message {
	var next []message.Message
	for _, slot := range jobs.NextSlots(job, state, now, 3) {
		if slot.After(now) {
			next = append(next, view.Moment(slot, now))
		} else {
			next = append(next, message.New("proposal.atOnce"))
		}
	}
	switch {
	case next != nil:
		return message.New("proposal.nextRuns", "times", message.Clauses(next...))
	case job.Schedule != nil:
		return message.New("proposal.timePassed")
	default:
		return message.Message{}
	}
}

// cost sums a family's forecasts. Without a history nobody knows how often a
// job that waits for news will find some, so it gives the cost of one such run.
func cost(job *workspace.Job, forecasts []jobs.Forecast) message.Message {
	var most, likely record.Usage
	for _, f := range forecasts {
		most = most.Plus(f.MaxPerDay)
		likely = likely.Plus(f.Likely)
	}
	gated := job.When != nil || job.Spec.Reuse > 0
	switch {
	case most.Tokens() == 0:
		return message.New("proposal.free")
	case (gated || job.Schedule == nil) && forecasts[0].Basis != jobs.ByHistory:
		return message.New("proposal.costOfNews", "each", view.CostWords(forecasts[0].EachRun), "most", view.CostWords(most))
	default:
		return message.New("proposal.cost", "most", view.CostWords(most), "likely", view.CostWords(likely))
	}
}
