package jobs

import (
	"context"

	"github.com/vigil/vigil/jobs/internal/alert"
	"github.com/vigil/vigil/jobs/store"
)

// Alerts returns the alerts that are pending or open, oldest first. Their keys are outside text.
func (e *Engine) Alerts(ctx context.Context) ([]store.Alert, error) {
	var alerts []store.Alert
	err := e.db.Read(ctx, func(r *store.Reader) { alerts = r.Alerts() })
	return alerts, err
}

// AlertAt returns the alert that this message opened or escalated. It is zero if there is none, or no longer one.
func (e *Engine) AlertAt(ctx context.Context, channel, ts string) (store.Alert, error) {
	var found store.Alert
	err := e.db.Read(ctx, func(r *store.Reader) {
		p, _ := r.PostAt(channel, ts)
		found = alertOf(r, p)
	})
	return found, err
}

// Acknowledge has the person named by take a job's alert, if that is firing. It returns
// the alert as it was before, which is zero if the job has none with this key.
func (e *Engine) Acknowledge(ctx context.Context, job, key, by string) (store.Alert, error) {
	return e.acknowledge(ctx, by, func(r *store.Reader) store.Alert {
		found, _ := alert.Find(r.AlertsOf(job), key)
		return found
	})
}

// AcknowledgePost is Acknowledge for the alert that the post with this token opened.
// It never takes a later alert of the same key.
func (e *Engine) AcknowledgePost(ctx context.Context, token, by string) (store.Alert, error) {
	return e.acknowledge(ctx, by, func(r *store.Reader) store.Alert {
		p, _ := r.PostWith(token)
		return alertOf(r, p)
	})
}

func (e *Engine) acknowledge(ctx context.Context, by string, find func(*store.Reader) store.Alert) (store.Alert, error) {
	var before store.Alert
	err := e.Change(ctx, func(w *store.Tx) {
		before = find(&w.Reader)
		if before.State == store.AlertFiring {
			alert.Acknowledge(w, e.Snapshot(), before, by, e.Now())
		}
	})
	return before, err
}

// alertOf returns the alert that a post opened or escalated, or zero.
func alertOf(r *store.Reader, p store.Post) store.Alert {
	for _, a := range r.AlertsOf(p.Job) {
		if a.Post == p.ID || a.Escalation == p.ID {
			return a
		}
	}
	return store.Alert{}
}
