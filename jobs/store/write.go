package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"sync/atomic"
	"time"
)

// largestBatch bounds the changes that share one commit, and so how long the first of them waits.
const largestBatch = 256

// writeLine lets changes run one at a time, and has those that come together share
// a commit. Waiting for the disk takes far longer than a change does.
type writeLine struct {
	// turn is held by the one caller that may use open.
	turn chan struct{}
	// waiting counts the callers that want the turn. The last of them commits.
	waiting atomic.Int64
	open    *batch
	// refusal is why a transaction could not begin after a long wait, which ended at refusedAt.
	// Those who were in line by then get it too, or each would wait as long in turn.
	refusal   error
	refusedAt time.Time
	// gone reports whether a commit has gone into a file that nobody will read again.
	gone func() bool
}

// batch is a transaction that several changes share.
type batch struct {
	tx      *sql.Tx
	changes int
	// err is set before done is closed.
	err  error
	done chan struct{}
}

// Write runs change in a transaction, and returns once that is on disk. A change
// that meets an error leaves nothing. Changes run one at a time, so change must
// not wait for the network. If ctx ends before change returns, it leaves nothing.
// Once another process has taken the leader lock from this one, Write returns ErrNotLeader.
func (db *DB) Write(ctx context.Context, change func(*Tx)) error {
	arrived := time.Now()
	err := db.awaitTurn(ctx)
	if err != nil {
		return failed(ctx, writing, err)
	}
	// A statement that was cut off would break the transaction for all who share it.
	joined, err := db.takeTurn(context.WithoutCancel(ctx), arrived, func(w *Tx) {
		change(w)
		w.err = cmp.Or(w.err, ctx.Err())
	})
	if err == nil {
		<-joined.done
		err = joined.err
	}
	if err == nil || errors.Is(err, ErrNotLeader) {
		return err
	}
	return failed(ctx, writing, err)
}

func (db *DB) awaitTurn(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	line := &db.writes
	line.waiting.Add(1)
	select {
	case line.turn <- struct{}{}:
		line.waiting.Add(-1)
		return nil
	case <-ctx.Done():
		// A batch may have been left open for this caller, so its turn must still come.
		go func() {
			line.turn <- struct{}{}
			line.waiting.Add(-1)
			line.passTurn()
		}()
		return ctx.Err()
	}
}

// takeTurn adds a change to the open batch, or to a new one, and passes the turn on, also if the change panics.
func (db *DB) takeTurn(ctx context.Context, arrived time.Time, change func(*Tx)) (*batch, error) {
	line := &db.writes
	defer line.passTurn()
	if line.open == nil {
		if line.refusedAt.After(arrived) {
			return nil, line.refusal
		}
		began := time.Now()
		tx, err := db.begin(ctx)
		if err != nil {
			if time.Since(began) > troubleAfter {
				line.refusal, line.refusedAt = err, time.Now()
			}
			return nil, err
		}
		line.open = &batch{tx: tx, done: make(chan struct{})}
	}
	return line.open, line.open.add(&Tx{db.reading(ctx, line.open.tx)}, change)
}

// begin starts a transaction in which no other process writes.
func (db *DB) begin(ctx context.Context) (*sql.Tx, error) {
	tx, err := db.pools.writer.BeginTx(ctx, nil)
	if err != nil || db.fence() == "" {
		return tx, err
	}
	r := db.reading(ctx, tx)
	current := scalar[int64](&r, db.fence())
	if mine := db.epoch.Load(); r.err == nil && mine != 0 && mine != current {
		r.err = ErrNotLeader
	}
	if r.err != nil {
		_ = tx.Rollback() // The first error is the one that tells.
	}
	return tx, r.err
}

// add runs a change so that, if it fails or panics, it takes none of the others with it.
func (b *batch) add(w *Tx, change func(*Tx)) error {
	kept := false
	defer func() {
		if !kept {
			b.undo(w)
		}
	}()
	if b.changes > 0 {
		w.exec(`SAVEPOINT change`)
	}
	if w.err == nil {
		change(w)
	}
	if b.changes > 0 {
		w.exec(`RELEASE SAVEPOINT change`)
	}
	if w.err == nil {
		kept = true
		b.changes++
	}
	return w.err
}

// undo takes back the latest change. If that fails, the whole batch does.
func (b *batch) undo(w *Tx) {
	if b.changes == 0 {
		b.err = errors.New("its only change failed")
		return
	}
	undoing := Tx{Reader{ctx: w.ctx, tx: b.tx}}
	undoing.exec(`ROLLBACK TO SAVEPOINT change`)
	undoing.exec(`RELEASE SAVEPOINT change`)
	if undoing.err != nil {
		b.err = cmp.Or(w.err, undoing.err)
	}
}

// passTurn ends the open batch, unless a caller waits who can join it, and lets the next caller in.
func (line *writeLine) passTurn() {
	defer func() { <-line.turn }()
	b := line.open
	if b == nil || b.err == nil && b.changes < largestBatch && line.waiting.Load() > 0 {
		return
	}
	line.end()
}

// end commits the open batch, or rolls it back if it has failed. The caller holds the turn.
func (line *writeLine) end() {
	b := line.open
	if b == nil {
		return
	}
	line.open = nil
	if b.err == nil {
		b.err = b.tx.Commit()
	} else {
		_ = b.tx.Rollback() // The first error is the one that tells.
	}
	if line.gone() {
		b.err = ErrNotLeader
	}
	close(b.done)
}
