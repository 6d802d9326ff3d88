package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
)

// Spending is what the work of some days has cost.
type Spending struct {
	// Tallies has one total for each job and kind of work.
	Tallies []record.Tally
	// BudgetUsed is what today's work has taken of budget.dailyTokens.
	BudgetUsed int
}

// Spending returns the totals from the day of since on, in the settings' zone. The zero time gives all of them.
func (rs Reports) Spending(ctx context.Context, since time.Time) (Spending, error) {
	zone := rs.engine.Snapshot().Settings.Zone
	var spending Spending
	err := rs.engine.db.Read(ctx, func(r *store.Reader) {
		spending.Tallies = r.Tallies(store.DayOf(since.In(zone)))
		spending.BudgetUsed = r.Charged(store.DayOf(rs.engine.Now().In(zone)), "").Tokens
	})
	return spending, err
}

// DailyTokens returns the tokens used on each day from that of since to today, in the settings' zone.
// A day with none has a point too, but for those before the first that has any.
func (rs Reports) DailyTokens(ctx context.Context, since time.Time) ([]post.Point, error) {
	zone := rs.engine.Snapshot().Settings.Zone
	var tokens map[store.Day]int
	err := rs.engine.db.Read(ctx, func(r *store.Reader) { tokens = r.TokensByDay(store.DayOf(since.In(zone))) })
	today := store.DayOf(rs.engine.Now().In(zone))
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
