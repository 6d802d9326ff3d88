package store

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"
)

// MaxStarts is how often a run or a turn is started. It keeps work that brings the process down from doing so for ever.
const MaxStarts = 20

// troubleAfter is how long writes must fail before that is trouble.
const troubleAfter = 5 * time.Second

// Writer writes on the leader's behalf. It keeps trying where finished work would be lost, and
// notices when writes keep failing or the leader lock is gone. It is safe for concurrent use.
type Writer struct {
	DB *DB
	// LostLock is called when a write finds that another process leads.
	LostLock func()
	// Trouble is called once when writes have failed for some time, and again only after one has worked.
	Trouble func(context.Context, error)

	mu sync.Mutex
	// failingSince is zero while writes work. troubled says that Trouble has been called since then.
	failingSince time.Time
	troubled     bool
}

// Try makes one attempt at a transaction. The end of ctx does not cut it short.
func (d *Writer) Try(ctx context.Context, change func(*Tx)) error {
	began := time.Now()
	err := d.DB.Write(context.WithoutCancel(ctx), change)
	if errors.Is(err, ErrNotLeader) {
		d.LostLock()
	} else if d.note(began, err) && ctx.Err() == nil {
		d.Trouble(ctx, err)
	}
	return err
}

// Persist tries a transaction until it succeeds or ctx ends, so that finished work is not paid for again.
// A commit whose answer is lost is tried again too, so change must find out whether it has been made.
func (d *Writer) Persist(ctx context.Context, change func(*Tx)) error {
	for {
		err := d.Try(ctx, change)
		if err == nil || !Backoff(ctx) {
			return err
		}
	}
}

// Backoff waits a moment before a fault of the database is met again, and reports whether to go on.
func Backoff(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

// Troubled reports whether writes have been failing for some time.
func (d *Writer) Troubled() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.troubled
}

// note records how a write went, and reports whether the trouble starts with this one.
func (d *Writer) note(began time.Time, err error) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err == nil {
		d.failingSince, d.troubled = time.Time{}, false
		return false
	}
	d.failingSince = cmp.Or(d.failingSince, began)
	if d.troubled || time.Since(d.failingSince) <= troubleAfter {
		return false
	}
	d.troubled = true
	return true
}
