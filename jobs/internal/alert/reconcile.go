package alert

import (
	"time"

	"github.com/vigil/vigil/jobs/internal/delivery"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Reconcile brings the alerts in line with new manifests. Those of a job that no longer has
// [alert] are closed without a word. Those of a job that is gone wait for its return.
func Reconcile(w *store.Tx, snapshot *workspace.Snapshot, now time.Time) {
	for _, a := range w.Alerts() {
		a = withoutFuture(w, a, now)
		job := snapshot.Job(a.Job)
		if job != nil && job.Spec.Alert != nil && a.Rule == "" {
			a.Rule = job.AlertRule()
			w.SaveAlert(a)
		}
		if !a.Wake.IsZero() || a.Event != "" { // Its wait may have been shortened, or have ended while its job was off.
			a.Wake = now
			w.SaveAlert(a)
		}
		switch {
		case job != nil && (job.Spec.Alert == nil || isLeftInPublic(w, snapshot, job, a)):
			end(w, snapshot, a, "", now)
		case a.State == store.AlertFiring && !a.ToldAt.IsZero():
			a.Due = now // Its rules may have changed.
			w.SaveAlert(a)
		}
	}
}

// withoutFuture brings back to now those of an alert's times that a wrong clock gave it.
// It would otherwise neither open, remind nor end until they had come.
func withoutFuture(w *store.Tx, a store.Alert, now time.Time) store.Alert {
	for _, t := range []*time.Time{&a.Since, &a.ClearSince, &a.ToldAt, &a.RemindedAt} {
		if t.After(now.Add(delivery.FarAhead)) {
			*t = now
			w.SaveAlert(a)
		}
	}
	return a
}

// isLeftInPublic reports whether an alert's post is where others read it, though its job has since moved
// to an owner's DM. What the job says from now on may be private, so the alert opens afresh there.
func isLeftInPublic(w *store.Tx, snapshot *workspace.Snapshot, job *workspace.Job, a store.Alert) bool {
	opening, found := w.Post(a.Post)
	inDM := opening.Target == post.Owner || snapshot.Settings.IsOwner(post.UserOf(opening.Target))
	return found && !inDM && snapshot.ReachesOwnersAlone(job)
}
