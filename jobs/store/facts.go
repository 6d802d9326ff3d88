package store

import "time"

// Fact names a single stored value, kept as JSON.
type Fact[T any] string

// Get returns the value, or zero if it was never set.
func (f Fact[T]) Get(r *Reader) (value T) {
	r.each(`SELECT value FROM facts WHERE name = $1`, []any{string(f)}, []any{fromJSON{&value}}, func() {})
	return value
}

// Set replaces the value.
func (f Fact[T]) Set(w *Tx, value T) {
	w.exec(`INSERT INTO facts (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`,
		string(f), w.toJSON(value))
}

// Forever is a time that never comes.
func Forever() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }

// Marked reports whether name has a mark that has not expired.
func (r *Reader) Marked(name string, now time.Time) bool {
	return scalar[bool](r, `SELECT TRUE FROM marks WHERE name = $1 AND expires_at > $2`, name, now)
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
