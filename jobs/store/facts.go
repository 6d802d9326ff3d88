package store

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
