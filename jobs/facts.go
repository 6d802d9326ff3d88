package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/store"
)

// Fact names one value that the program around the engine keeps in the database,
// as JSON, for its other processes and its next start. The engine does not read it.
type Fact[T any] string

// Get returns the value, or zero if it was never set.
func (f Fact[T]) Get(ctx context.Context, e *Engine) (T, error) {
	var value T
	err := e.db.Read(ctx, func(r *store.Reader) { value = store.Fact[T](f).Get(r) })
	return value, err
}

// Set replaces the value. It is stored as it is, so it must hold no secret.
func (f Fact[T]) Set(ctx context.Context, e *Engine, value T) error {
	return e.db.Write(ctx, func(w *store.Tx) { store.Fact[T](f).Set(w, value) })
}
