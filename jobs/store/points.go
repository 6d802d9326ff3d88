package store

import (
	"slices"
	"time"
)

// MaxPoints is how many points of one series are kept: more than a look each minute gives in 30 days.
const MaxPoints = 50_000

// Point is a tracked number at one look.
type Point struct {
	Time  time.Time `expr:"time" json:"time"`
	Value float64   `expr:"value" json:"value"`
}

// Points returns a series from then on, oldest first.
func (r *Reader) Points(job, name string, since time.Time) []Point {
	points := list(r, func(p *Point) []any { return []any{millis{&p.Time}, &p.Value} },
		`SELECT at, value FROM points WHERE job = $1 AND name = $2 AND at >= $3 ORDER BY at DESC LIMIT $4`, job, name, since, MaxPoints)
	slices.Reverse(points)
	return points
}

// AddPoint adds to a series. It replaces a point of the same millisecond.
func (w *Tx) AddPoint(job, name string, p Point) {
	w.exec(`INSERT INTO points (job, name, at, value) VALUES ($1, $2, $3, $4)
		ON CONFLICT (job, name, at) DO UPDATE SET value = excluded.value`, job, name, p.Time, p.Value)
}

// prunePoints drops the points from before then, and the oldest of a series that has too many.
func (w *Tx) prunePoints(before time.Time) {
	w.exec(`DELETE FROM points WHERE at < $1`, before)
	type series struct{ job, name string }
	long := list(&w.Reader, func(s *series) []any { return []any{&s.job, &s.name} },
		`SELECT job, name FROM points GROUP BY job, name HAVING COUNT(*) > $1`, MaxPoints)
	for _, s := range long {
		w.exec(`DELETE FROM points WHERE job = $1 AND name = $2
			AND at <= (SELECT at FROM points WHERE job = $1 AND name = $2 ORDER BY at DESC LIMIT 1 OFFSET $3)`, s.job, s.name, MaxPoints)
	}
}
