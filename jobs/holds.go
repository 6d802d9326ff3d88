package jobs

import (
	"context"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/internal/outbox"
	"github.com/vigil/vigil/jobs/store"
)

// Holds are the ways in which people keep jobs from running or from posting.
type Holds struct{ engine *Engine }

// Holds returns the engine's holds.
func (e *Engine) Holds() Holds { return Holds{e} }

// Pause has all of these jobs, or on an error none, skip their slots and events until then. It replaces any
// earlier pause, so the zero time resumes them. store.Forever pauses them until they are resumed.
func (h Holds) Pause(ctx context.Context, by string, until time.Time, jobs ...string) error {
	return h.engine.Change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			w.Pause(job, until, by)
		}
	})
}

// Quiet holds the posts and reminders for an owner's DM until then. The zero time ends it.
func (h Holds) Quiet(ctx context.Context, owner string, until time.Time) error {
	return h.change(ctx, func(w *store.Tx) {
		w.SetQuiet(owner, until)
		alert.Reconcile(w, h.engine.Snapshot(), h.engine.Now())
	})
}

// Mute stores mutes.
func (h Holds) Mute(ctx context.Context, mutes ...store.Mute) error {
	return h.change(ctx, func(w *store.Tx) {
		for _, m := range mutes {
			w.AddMute(m, h.engine.Now())
		}
	})
}

// Unmute ends the mutes of these jobs, or those of one key, and reports whether there were any.
func (h Holds) Unmute(ctx context.Context, key string, jobs ...string) (found bool, err error) {
	err = h.change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			found = w.Unmute(job, key, h.engine.Now()) || found
		}
	})
	return found, err
}

// Discard drops the held posts of these jobs, and counts them.
func (h Holds) Discard(ctx context.Context, jobs ...string) (count int, err error) {
	err = h.engine.Change(ctx, func(w *store.Tx) {
		for _, job := range jobs {
			count += outbox.Discard(w, job)
		}
	})
	return count, err
}

func (h Holds) change(ctx context.Context, change func(*store.Tx)) error {
	return h.engine.Change(ctx, func(w *store.Tx) {
		change(w)
		outbox.Rehold(w, h.engine.Snapshot(), h.engine.Now())
	})
}
