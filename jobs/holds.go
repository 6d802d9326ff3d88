package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/store"
)

// This file is the ways in which people keep jobs from running or from posting.

// Pause has all of these jobs, or on an error none, skip their slots and events until then. It replaces any
// earlier pause, so the zero time resumes them. store.Forever pauses them until they are resumed.
func (e *Engine) Pause(ctx context.Context, by string, until time.Time, jobs ...string) error {
	return e.Change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			w.Pause(job, until, by)
		}
	})
}

// Quiet holds the posts and reminders for an owner's DM until then. The zero time ends it.
func (e *Engine) Quiet(ctx context.Context, owner string, until time.Time) error {
	return e.changeHolds(ctx, func(w *store.Tx) {
		w.SetQuiet(owner, until)
		alert.Reconcile(w, e.Snapshot(), e.Now())
	})
}

// Mute stores mutes.
func (e *Engine) Mute(ctx context.Context, mutes ...store.Mute) error {
	return e.changeHolds(ctx, func(w *store.Tx) {
		for _, m := range mutes {
			w.AddMute(m, e.Now())
		}
	})
}

// Unmute ends the mutes of these jobs, or those of one key, and reports whether there were any.
func (e *Engine) Unmute(ctx context.Context, key string, jobs ...string) (found bool, err error) {
	err = e.changeHolds(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			found = w.Unmute(job, key, e.Now()) || found
		}
	})
	return found, err
}

// Discard drops the held posts of these jobs, and counts them.
func (e *Engine) Discard(ctx context.Context, jobs ...string) (count int, err error) {
	err = e.Change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			count += outbox.Discard(w, job)
		}
	})
	return count, err
}

func (e *Engine) changeHolds(ctx context.Context, change func(*store.Tx)) error {
	return e.Change(ctx, func(w *store.Tx) {
		change(w)
		outbox.Rehold(w, e.Snapshot(), e.Now())
	})
}
