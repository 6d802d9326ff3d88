package command

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/vigil/vigil/bot/internal/view"
	"github.com/vigil/vigil/jobs"
	"github.com/vigil/vigil/jobs/manifest"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/store"
)

type list struct{}

func (list) Answer(ctx context.Context, c Caller) (Answer, error) {
	infos, err := c.describeAll(ctx)
	if err != nil {
		return Answer{}, err
	}
	answer := view.View{c.jobsHeading(len(infos))}
	switch {
	case len(infos) == 0:
		answer = append(answer, c.note(message.New("list.none")))
	case c.Shell:
		answer = append(answer, c.jobTable(byUrgency(infos))...)
	default:
		for _, info := range byUrgency(infos) {
			answer = append(answer, c.jobEntry(info))
		}
	}
	coming, err := c.comingUp(ctx)
	return Answer{JSON: infos, View: append(answer, coming...)}, err
}

// jobTable has a row for each job, and under it what is wrong in their files. It is for the shell, and so in English.
func (c Caller) jobTable(infos []jobInfo) view.View {
	const runs, description = 3, 4
	table := view.Table{Header: []string{"JOB", "NEXT", "LAST", "RUNS", "DESCRIPTION"}, Shortens: []int{runs, description}}
	var problems []manifest.Problem
	for _, j := range infos {
		var last string
		switch {
		case j.OpenAlerts > 0:
			last = view.Count(j.OpenAlerts, "open alert")
		case j.Last != nil:
			last = j.Last.Label() + " " + brief(j.Last.ScheduledAt, c.Now())
		}
		table.Rows = append(table.Rows, []string{j.ID, j.nextInBrief(c.Now()), last, j.Schedule, j.Description})
		table.Tones = append(table.Tones, j.tone())
		problems = append(problems, j.Problems[:min(len(j.Problems), 1)]...)
	}
	return append(view.View{table}, ProblemEntries(slices.Compact(problems), view.Bad)...)
}

// nextInBrief is coming, for a narrow column.
func (j jobInfo) nextInBrief(now time.Time) string {
	switch {
	case j.State == paused && !j.PausedUntil.Equal(store.Forever()):
		return "paused to " + brief(j.PausedUntil, now)
	case j.State != active:
		return string(j.State)
	case j.Next.IsZero():
		return "-"
	case !j.Next.After(now):
		return "now"
	}
	return brief(j.Next, now)
}

// brief gives a time in its own zone: the time alone today, with its weekday in the days around, and otherwise the date.
func brief(t, now time.Time) string {
	const day = 24 * time.Hour
	switch away := t.Sub(now).Abs(); {
	case t.Format(time.DateOnly) == now.In(t.Location()).Format(time.DateOnly):
		return t.Format("15:04")
	case away < 6*day:
		return t.Format("Mon 15:04")
	}
	return t.Format(time.DateOnly)
}

// comingUp shows the caller's quiet, and their reminders, soonest first.
func (c Caller) comingUp(ctx context.Context) (shown view.View, err error) {
	const maxShown = 20
	var quietUntil time.Time
	reminders, err := jobs.Read(ctx, c.Engine, func(r *store.Reader) []store.Note {
		quietUntil = r.QuietUntil(c.User)
		return r.Notes(c.User, store.Reminder, math.MaxInt32)
	})
	if quietUntil.After(c.Now()) {
		shown = append(shown, c.note(message.New("quiet.on", "time", c.roughly(quietUntil.In(c.Snapshot().Settings.Zone)))))
	}
	if len(reminders) == 0 {
		return shown, err
	}
	slices.SortFunc(reminders, func(a, b store.Note) int { return a.Expires.Compare(b.Expires) })
	shown = append(shown, c.heading(message.New("list.reminders")))
	for _, n := range reminders[:min(len(reminders), maxShown)] {
		shown = append(shown, c.noteEntry(n))
	}
	if more := len(reminders) - maxShown; more > 0 {
		shown = append(shown, c.note(message.New("list.moreReminders", "count", more)))
	}
	return shown, err
}
