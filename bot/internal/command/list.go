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

// jobTable has a row for each job, and under it what is wrong in their files.
func (c Caller) jobTable(infos []jobInfo) view.View {
	table := view.Table{Header: []string{"JOB", "RUNS", "NEXT", "LAST", "DESCRIPTION"}}
	var problems []manifest.Problem
	for _, j := range infos {
		var last string
		switch {
		case j.OpenAlerts > 0:
			last = c.say(message.New("list.alerts", "count", j.OpenAlerts))
		case j.Last != nil:
			last = c.say(verdictLabel(j.Last.Verdict)) + ", " + c.say(c.moment(j.Last.ScheduledAt.Truncate(time.Minute)))
		}
		table.Rows = append(table.Rows, []string{j.ID, j.Schedule, c.say(j.coming(c.Now())), last, c.say(j.about)})
		problems = append(problems, j.Problems[:min(len(j.Problems), 1)]...)
	}
	return append(view.View{table}, ProblemEntries(slices.Compact(problems), view.Bad)...)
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
		shown = append(shown, c.note(message.New("quiet.on", "time", c.moment(quietUntil.In(c.Snapshot().Settings.Zone).Truncate(time.Minute)))))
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
