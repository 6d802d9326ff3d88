package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/store"
)

// This file notices the time for which Vigil was not running, or its machine slept. That time changes no alert.

// aliveEvery is how often a sign of life is stored. It is by how much a crash may lengthen the downtime.
const aliveEvery = time.Minute

// alive is the latest sign of life. It is zero while no job has an alert.
const alive = store.Fact[time.Time]("alive")

// watch is what the timetable knows of its own running.
type watch struct {
	// begun says that the downtime before this start has been dealt with, and needed that some job has an alert.
	begun, needed bool
	// savedAt is the latest sign of life, and lastPass the machine's own time at the latest pass.
	savedAt, lastPass time.Time
}

func (t *Timetable) keepWatch(ctx context.Context, adopted bool, now time.Time) error {
	if t.RenamesOnly {
		return nil
	}
	next := t.watch
	if adopted {
		next.needed = slices.ContainsFunc(t.adopted.Jobs, alert.Watches)
	}
	next.begun, next.lastPass = true, time.Now()
	var slept time.Duration
	if t.watch.begun { // The monotonic clock stops in sleep, and the wall clock does not.
		slept = next.lastPass.Round(0).Sub(t.watch.lastPass.Round(0)) - next.lastPass.Sub(t.watch.lastPass)
	}
	if t.watch.begun && next.needed == t.watch.needed && (!next.needed || slept < aliveEvery && now.Sub(next.savedAt).Abs() < aliveEvery) {
		t.watch = next
		return nil
	}
	next.savedAt = now
	err := t.Writer.Try(ctx, func(w *store.Tx) {
		if last := alive.Get(&w.Reader); !t.watch.begun && !last.IsZero() {
			alert.SkipDowntime(w, t.adopted, last, now)
		} else if slept >= aliveEvery {
			alert.SkipDowntime(w, t.adopted, now.Add(-slept), now)
		}
		next.save(w, now)
	})
	if err == nil {
		t.watch = next
	}
	return err
}

func (wa watch) save(w *store.Tx, now time.Time) {
	if !wa.needed {
		now = time.Time{}
	}
	alive.Set(w, now)
}

// Leave stores when this process stopped keeping watch. The loop must have ended.
func (t *Timetable) Leave(ctx context.Context, now time.Time) error {
	if !t.watch.needed {
		return nil
	}
	return t.Writer.Try(ctx, func(w *store.Tx) { t.watch.save(w, now) })
}
