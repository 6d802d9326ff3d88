package store

import (
	"context"
	"errors"
)

var (
	// ErrTaken says that another process leads.
	ErrTaken = errors.New("another vigil is already running on this database")
	// ErrNotLeader says that this process has lost the leader lock.
	ErrNotLeader = errors.New("this process has lost its place to another")
)

// LeaderLock is the right to run jobs, which one process holds at a time.
type LeaderLock struct {
	// Lost is closed when the right is gone. On SQLite that never happens.
	Lost <-chan struct{}

	release func()
}

// Release gives the leader lock up.
func (l *LeaderLock) Release() { l.release() }

// LockLeader returns ErrTaken at once if another process leads. From then on,
// writes by earlier leaders fail.
func (db *DB) LockLeader(ctx context.Context) (*LeaderLock, error) {
	lock, err := db.lock(ctx)
	if err != nil {
		return nil, err
	}
	var epoch int64
	err = db.pools.writer.QueryRowContext(ctx, `UPDATE leader SET epoch = epoch + 1 RETURNING epoch`).Scan(&epoch)
	if err != nil {
		lock.Release()
		return nil, err
	}
	db.epoch.Store(epoch)
	return lock, nil
}

// HasLeader reports whether some process has the leader lock. It takes the lock for a moment to find out.
func (db *DB) HasLeader(ctx context.Context) bool {
	lock, err := db.lock(ctx)
	if err == nil {
		lock.Release()
	}
	return errors.Is(err, ErrTaken)
}

// Shared reports whether several processes may serve from this database, one leading and the rest standing by.
func (db *DB) Shared() bool { return db.fence() != "" }
