package store

import (
	"time"

	"github.com/vigil/vigil/jobs/record"
)

// Day is a date in the settings' zone, as "2027-01-05".
type Day string

// DayOf returns the date of t in its own zone.
func DayOf(t time.Time) Day { return Day(t.Format(time.DateOnly)) }

// AddTally adds to a day's totals, which are kept for good.
func (w *Tx) AddTally(day Day, t record.Tally) {
	w.exec(`INSERT INTO usage_days AS u (day, job, kind, runs, saved, calls, input_tokens, cached_tokens, output_tokens, unpriced_tokens, usd)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) ON CONFLICT (day, job, kind) DO UPDATE SET
		runs = u.runs + $4, saved = u.saved + $5, calls = u.calls + $6, input_tokens = u.input_tokens + $7,
		cached_tokens = u.cached_tokens + $8, output_tokens = u.output_tokens + $9, unpriced_tokens = u.unpriced_tokens + $10, usd = u.usd + $11`,
		day, t.Job, t.Kind, t.Runs, t.Saved, t.Calls, t.InputTokens, t.CachedTokens, t.OutputTokens, t.UnpricedTokens, t.KnownUSD())
}

func tallyColumns(t *record.Tally) []any {
	return []any{&t.Job, &t.Kind, &t.Runs, &t.Saved, &t.Calls, &t.InputTokens, &t.CachedTokens, &t.OutputTokens, &t.UnpricedTokens, &t.CostUSD}
}

// Tallies returns the totals from that day on, by job and kind.
func (r *Reader) Tallies(from Day) []record.Tally {
	all := list(r, tallyColumns, `SELECT job, kind, SUM(runs), SUM(saved), SUM(calls), SUM(input_tokens), SUM(cached_tokens), SUM(output_tokens), SUM(unpriced_tokens), SUM(usd)
		FROM usage_days WHERE day >= $1 GROUP BY job, kind ORDER BY job, kind`, from)
	for i := range all {
		all[i].Usage = all[i].Usage.Plus(record.Usage{})
	}
	return all
}

// TokensByDay returns the tokens of all work on each day that has any, from that day on.
func (r *Reader) TokensByDay(from Day) map[Day]int {
	byDay := map[Day]int{}
	var day Day
	var tokens int
	r.each(`SELECT day, SUM(input_tokens + output_tokens) FROM usage_days WHERE day >= $1 GROUP BY day`,
		[]any{from}, []any{&day, &tokens}, func() { byDay[day] = tokens })
	return byDay
}

// Charge is an amount held against a budget: what was spent, and what is
// reserved. A crash leaves a reservation charged.
type Charge struct {
	Tokens int
	USD    float64
}

// Plus returns c with more added so many times.
func (c Charge) Plus(more Charge, times int) Charge {
	return Charge{c.Tokens + more.Tokens*times, c.USD + more.USD*float64(times)}
}

// Charged returns a day's charge for a job or, with an empty scope, for all budgeted work.
func (r *Reader) Charged(day Day, scope string) (c Charge) {
	r.each(`SELECT tokens, usd FROM charges WHERE day = $1 AND scope = $2`, []any{day, scope}, []any{&c.Tokens, &c.USD}, func() {})
	return c
}

// AddCharge adds to a day's charge. A negative amount gives some back.
func (w *Tx) AddCharge(day Day, scope string, c Charge) {
	w.exec(`INSERT INTO charges AS c (day, scope, tokens, usd) VALUES ($1, $2, $3, $4)
		ON CONFLICT (day, scope) DO UPDATE SET tokens = c.tokens + $3, usd = c.usd + $4`, day, scope, c.Tokens, c.USD)
}
