package jobs

import (
	"context"
	"maps"
	"slices"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/store"
)

// Acknowledge has the person named by take the firing alerts among those that find returns. It returns them all as they were before.
func (e *Engine) Acknowledge(ctx context.Context, by string, find func(*store.Reader) []store.Alert) (before []store.Alert, err error) {
	err = e.Change(ctx, func(w *store.Tx) {
		before = find(&w.Reader)
		byPost := map[int64][]store.Alert{}
		for _, a := range before {
			if a.State == store.AlertFiring {
				byPost[a.Post] = append(byPost[a.Post], a)
			}
		}
		for _, id := range slices.Sorted(maps.Keys(byPost)) {
			alert.Acknowledge(w, e.Snapshot(), by, e.Now(), byPost[id]...)
		}
	})
	return before, err
}

// AlertsOfPost is a way to find the alerts that the post with this token opened. It never finds a later alert of the same key.
func AlertsOfPost(token string) func(*store.Reader) []store.Alert {
	return func(r *store.Reader) []store.Alert {
		p, _ := r.PostWith(token)
		return r.AlertsOn(p.ID)
	}
}

// Alerts returns the alerts that are pending or open, oldest first. Their keys are outside text.
func (e *Engine) Alerts(ctx context.Context) ([]store.Alert, error) {
	return Read(ctx, e, (*store.Reader).Alerts)
}
