package store

import (
	"context"
	"errors"
)

var (
	// ErrTaken says that another process leads.
	ErrTaken = errors.New("another vigil is already running on this database")
	// ErrDeposed says that this process has lost the lead.
	ErrDeposed = errors.New("this process has lost its place to another")
)

// Lead is the right to run jobs, which one process holds at a time.
type Lead struct {
	// Lost is closed when the right is gone. On SQLite that never happens.
	Lost <-chan struct{}

	release func()
}

// Release gives the lead up.
func (l *Lead) Release() { l.release() }

// TakeLead returns ErrTaken at once if another process leads. From then on,
// writes by earlier leaders fail.
func (db *DB) TakeLead(ctx context.Context) (*Lead, error) {
	lead, err := db.lock(ctx)
	if err != nil {
		return nil, err
	}
	var epoch int64
	err = db.pools().writer.QueryRowContext(ctx, `UPDATE leader SET epoch = epoch + 1 RETURNING epoch`).Scan(&epoch)
	if err != nil {
		lead.Release()
		return nil, err
	}
	db.epoch.Store(epoch)
	return lead, nil
}

// Led reports whether some process has the lead. It takes the lock for a moment to find out.
func (db *DB) Led(ctx context.Context) bool {
	lead, err := db.lock(ctx)
	if err == nil {
		lead.Release()
	}
	return errors.Is(err, ErrTaken)
}

// Shared reports whether several processes may serve from this database, one leading and the rest standing by.
func (db *DB) Shared() bool { return db.fence() != "" }
