package command

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/workspace"
)

type replay struct {
	Job   string `arg:"" help:"The job's id."`
	Since string `shown:"" default:"7d" placeholder:"7d" help:"How far to look back. Default: 7d."`
	Model bool   `help:"Pay the model for the turns that no recorded answer decides, within the budget."`
}

func (r replay) Answer(ctx context.Context, c Caller) (Answer, error) {
	found, err := c.find(r.Job)
	if err != nil {
		return Answer{}, err
	}
	since, err := c.ago(r.Since)
	if err != nil {
		return Answer{}, err
	}
	options := jobs.ReplayOptions{Since: since, Viewer: c.viewer()}
	if r.Model && c.Turn != nil {
		options.Pay = jobs.FewTurns
	} else if r.Model {
		options.Pay = math.MaxInt
	}
	return found.answer(func(job *workspace.Job) (Answer, error) {
		if err := c.mayReadHistory(job); err != nil {
			return Answer{}, err
		}
		if problems := c.Snapshot().ProblemsOf(job.Path); job.Stale && len(problems) > 0 {
			return Answer{}, message.Error("replay.broken", "problem", problems[0])
		}
		played, err := c.Replay(ctx, c.Snapshot(), job, options)
		return Answer{View: c.replayView(played), JSON: played}, err
	})
}

// ago reads a length such as 7d, and returns the time so long before now.
func (c Caller) ago(text string) (time.Time, error) {
	length, err := parseLength(text)
	if err != nil || length <= 0 {
		return time.Time{}, message.Error("replay.badSince", "text", strconv.Quote(text))
	}
	return c.Now().Add(-length), nil
}

func (c Caller) mayReadHistory(job *workspace.Job) error {
	if !c.reads(job) {
		return message.Error("cmd.notYours", "job", job.ID)
	}
	return nil
}

func (c Caller) noHistory() message.Message {
	if c.Snapshot().Settings.History.Keep == 0 {
		return message.New("replay.off", "path", workspace.SettingsPath)
	}
	return message.New("replay.none")
}

func (c Caller) replayView(r jobs.Replay) view.View {
	answer := view.View{c.heading(message.New("replay.title", "job", r.Job))}
	if r.Runs == 0 {
		answer = append(answer, c.text(c.noHistory()))
	} else {
		counts := message.New("replay.counts", "runs", r.Runs, "time", c.moment(r.From.Truncate(time.Minute)), "before", r.PostedBefore, "after", r.PostedAfter)
		answer = append(answer, c.text(counts))
	}
	warn := func(applies bool, warning message.Message) {
		if applies {
			answer = append(answer, view.Entry{Tone: view.Warning, Title: c.say(warning)})
		}
	}
	warn(r.Undecided > 0, message.New("replay.undecided", "count", r.Undecided))
	warn(r.Rescheduled, message.New("replay.rescheduled"))
	warn(r.Missing != nil, message.New("replay.missing", "sources", strings.Join(r.Missing, ", ")))
	warn(r.Damaged > 0, message.New("replay.damaged", "count", r.Damaged))
	warn(r.Failed > 0, message.New("replay.failed", "count", r.Failed))
	warn(!r.Problem.IsZero(), r.Problem.Message)
	answer = append(answer, c.sideBySide(r.Before, r.Posts)...)
	if r.Spent.Tokens() > 0 {
		answer = append(answer, view.Fields{c.field(message.New("try.spent"), view.CostWords(r.Spent))})
	}
	return answer
}

// sideBySide lists the latest posts of either side by their times, and says which side has each.
func (c Caller) sideBySide(before, after []jobs.ReplayedPost) (entries view.View) {
	const maxShown = 40
	type row struct {
		jobs.ReplayedPost
		tone  view.Tone
		label message.Message
	}
	var rows []row
	unmatched := map[string]int{}
	key := func(p jobs.ReplayedPost) string { return p.At.String() + p.Text }
	for _, p := range before {
		unmatched[key(p)]++
	}
	for _, p := range after {
		if unmatched[key(p)] > 0 {
			unmatched[key(p)]--
			rows = append(rows, row{p, view.Plain, message.New("replay.same")})
		} else {
			rows = append(rows, row{p, view.Good, message.New("replay.added")})
		}
	}
	for _, p := range before {
		if unmatched[key(p)] > 0 {
			unmatched[key(p)]--
			label := message.New("replay.dropped")
			if p.Undecided {
				label = message.New("replay.open")
			}
			rows = append(rows, row{p, view.Quiet, label})
		}
	}
	slices.SortStableFunc(rows, func(a, b row) int { return a.At.Compare(b.At) })
	if earlier := len(rows) - maxShown; earlier > 0 {
		entries, rows = append(entries, c.note(message.New("replay.earlier", "count", earlier))), rows[earlier:]
	}
	for _, r := range rows {
		entries = append(entries, view.Entry{Tone: r.tone, Title: c.say(titled(c.moment(r.At.Truncate(time.Second)), r.label)), Lines: []string{c.excerpt(r.Text)}})
	}
	return entries
}

// about is `why --about`.
func (c Caller) about(ctx context.Context, job *workspace.Job, words string) (Answer, error) {
	const maxShown = 20
	if err := c.mayReadHistory(job); err != nil {
		return Answer{}, err
	}
	found, err := c.About(ctx, job, c.viewer(), words)
	answer := view.View{c.heading(message.New("about.title", "job", job.ID, "words", words))}
	if earlier := len(found.Sightings) - maxShown; earlier > 0 {
		answer = append(answer, c.note(message.New("replay.earlier", "count", earlier)))
	}
	for _, s := range found.Sightings[max(len(found.Sightings)-maxShown, 0):] {
		answer = append(answer, view.Entry{Title: c.say(c.moment(s.At.Truncate(time.Second))) + " " + c.excerpt(s.Text), Lines: []string{c.say(s.Words())}})
	}
	if found.From.IsZero() {
		answer = append(answer, c.text(c.noHistory()))
	} else if len(found.Sightings) == 0 {
		answer = append(answer, c.text(message.New("about.never", "time", c.moment(found.From.Truncate(time.Minute)))))
	}
	if found.Damaged > 0 {
		answer = append(answer, c.note(message.New("replay.damaged", "count", found.Damaged)))
	}
	return Answer{View: answer, JSON: found}, err
}
