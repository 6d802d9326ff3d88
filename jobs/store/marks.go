package store

import (
	"slices"
	"strings"
	"time"
)

// Forever is a time that never comes.
func Forever() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }

// Marked reports whether name has a mark that has not expired.
func (r *Reader) Marked(name string, now time.Time) bool {
	return scalar[bool](r, `SELECT TRUE FROM marks WHERE name = $1 AND expires_at > $2`, name, now)
}

// MarkedUntil returns when name's mark expires, or the zero time if it has none.
func (r *Reader) MarkedUntil(name string) (until time.Time) {
	r.each(`SELECT expires_at FROM marks WHERE name = $1`, []any{name}, []any{millis{&until}}, func() {})
	return until
}

// Mark marks name until then and reports true, unless it is marked already.
// It is how something is said only once.
func (w *Tx) Mark(name string, now, until time.Time) bool {
	return w.exec(`INSERT INTO marks (name, expires_at) VALUES ($1, $2)
		ON CONFLICT (name) DO UPDATE SET expires_at = excluded.expires_at WHERE marks.expires_at <= $3`, name, until, now) > 0
}

// Unmark removes a mark, expired or not, and reports whether there was one.
func (w *Tx) Unmark(name string) bool {
	return w.exec(`DELETE FROM marks WHERE name = $1`, name) > 0
}

// marksOf returns the names of a job's own marks, which have the form "<what>:<job>:<which>".
func (r *Reader) marksOf(job string) []string {
	return slices.DeleteFunc(column[string](r, `SELECT name FROM marks`), func(name string) bool {
		_, rest, _ := strings.Cut(name, ":")
		return !strings.HasPrefix(rest, job+":")
	})
}
