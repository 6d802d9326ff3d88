package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Standing is how a job stands. That of a job which was never seen is zero.
type Standing struct {
	State store.JobState
	// Runs are its latest records, newest first.
	Runs []record.Run
}

// Standing returns a job's state and at most limit of its records, as of one
// moment. The job need not be loaded.
func (e *Engine) Standing(ctx context.Context, job string, limit int) (Standing, error) {
	var standing Standing
	err := e.db.Read(ctx, func(r *store.Reader) {
		standing.State = r.Job(job)
		for _, run := range r.History(job, limit) {
			standing.Runs = append(standing.Runs, run.Run)
		}
	})
	return standing, err
}

// Standings returns, by id, how each job that the database knows stands, with its latest record alone.
func (e *Engine) Standings(ctx context.Context) (map[string]Standing, error) {
	standings := map[string]Standing{}
	err := e.db.Read(ctx, func(r *store.Reader) {
		states := r.Jobs()
		for id, state := range states {
			standings[id] = Standing{State: state}
		}
		for id, run := range r.LatestRuns() {
			standings[id] = Standing{State: states[id], Runs: []record.Run{run.Run}}
		}
	})
	return standings, err
}

// Pause has all of these jobs, or on an error none, skip their slots and events
// until then. It replaces any earlier pause, so the zero time resumes them.
// store.Forever pauses them until they are resumed.
func (e *Engine) Pause(ctx context.Context, until time.Time, jobs ...string) error {
	return e.change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			w.Pause(job, until)
		}
	})
}

// Outbox returns how many posts have yet to be delivered, and what holds them up.
func (e *Engine) Outbox(ctx context.Context) (store.Outbox, error) {
	var outbox store.Outbox
	err := e.db.Read(ctx, func(r *store.Reader) { outbox = r.Outbox() })
	return outbox, err
}

// Spending is what the work of some days has cost.
type Spending struct {
	// Tallies has one total for each job and kind of work.
	Tallies []record.Tally
	// BudgetUsed is what today's work has taken of budget.dailyTokens.
	BudgetUsed int
}

// Spending returns the totals from the day of since on, in the settings' zone. The zero time gives all of them.
func (e *Engine) Spending(ctx context.Context, since time.Time) (Spending, error) {
	zone := e.Snapshot().Settings.Zone
	var spending Spending
	err := e.db.Read(ctx, func(r *store.Reader) {
		spending.Tallies = r.Tallies(store.DayOf(since.In(zone)))
		spending.BudgetUsed = r.Charged(store.DayOf(e.Now().In(zone)), "").Tokens
	})
	return spending, err
}

// DailyTokens returns the tokens used on each day from that of since to today, in the settings' zone.
// A day with none has a point too, but for those before the first that has any.
func (e *Engine) DailyTokens(ctx context.Context, since time.Time) ([]post.Point, error) {
	zone := e.Snapshot().Settings.Zone
	var tokens map[store.Day]int
	err := e.db.Read(ctx, func(r *store.Reader) { tokens = r.TokensByDay(store.DayOf(since.In(zone))) })
	today := store.DayOf(e.Now().In(zone))
	// Dates are counted in UTC, where no day is skipped or repeated.
	year, month, first := since.In(zone).Date()
	var points []post.Point
	for date := time.Date(year, month, first, 0, 0, 0, 0, time.UTC); store.DayOf(date) <= today; date = date.AddDate(0, 0, 1) {
		used := tokens[store.DayOf(date)]
		if used > 0 || len(points) > 0 {
			points = append(points, post.Point{Label: date.Format("01-02"), Value: float64(used)})
		}
	}
	return points, err
}

// Charts draws each of a job's tracked numbers that has any points.
func (e *Engine) Charts(ctx context.Context, job *workspace.Job) ([]post.Chart, error) {
	var charts []post.Chart
	err := e.db.Read(ctx, func(r *store.Reader) {
		for _, track := range job.Tracks {
			if chart := run.Chart(track.Name, run.Points(r, e.Snapshot(), job, track.Name, e.Now())); chart != nil {
				charts = append(charts, *chart)
			}
		}
	})
	return charts, err
}
