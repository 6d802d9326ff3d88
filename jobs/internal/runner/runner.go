package runner

import (
	"cmp"
	"context"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/vigil/vigil/jobs/internal/history"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// Runner carries out waiting runs, in the process that has the leader lock.
type Runner struct {
	Services
	Writer *store.Writer
	// Spoke is called after a run that has added to a session, or to what its owner can recall.
	Spoke func(*workspace.Job, *meter.Account)
	// Kept is told the size of each input that is stored.
	Kept func(size int64)
	// Witness, unless nil, tells a site that is down from a machine that has no network.
	Witness post.Witness
}

// attempt is one start of a run.
type attempt struct {
	Runner
	run     *run.Run
	account *meter.Account
}

// CarryOut is a run from start to end. With an error, the run still waits.
func (rn Runner) CarryOut(ctx context.Context, snapshot *workspace.Snapshot, id int64) error {
	r, err := rn.begin(ctx, snapshot, id)
	if r == nil || err != nil {
		return err
	}
	a := attempt{Runner: rn, run: r, account: rn.Account(snapshot, r.Job)}
	result := a.evaluate(ctx)
	if result.Err != nil && ctx.Err() != nil {
		return nil // The server is ending, and the next one resumes the run.
	}
	if store.Failed(result.Err) && !r.Record.Effects {
		return result.Err // That is no fault of the job's.
	}
	return a.commit(ctx, result)
}

// begin stores that a run has started, and loads it. It returns none if the run is finished, or ends here without being started.
func (rn Runner) begin(ctx context.Context, snapshot *workspace.Snapshot, id int64) (r *run.Run, err error) {
	now := rn.Now()
	err = rn.Writer.Try(ctx, func(w *store.Tx) {
		rec, _ := w.Run(id)
		if !rec.Waiting {
			return
		}
		job := snapshot.Job(rec.Job)
		if refusal := whyNotStart(&w.Reader, job, rec, now); refusal.Outcome != "" {
			rec.Verdict, rec.Waiting = refusal, false
			w.SaveRun(rec)
			if job != nil && rec.Event != "" && rec.Retries > 0 { // It was accepted before the job was paused.
				run.TellOfDroppedEvent(w, snapshot, job, refusal, now)
			}
			return
		}
		rec.Verdict, rec.StartedAt = record.Pending.For(record.Running, message.New("run.running")), now
		rec.Starts++
		rec.Owner, rec.Privacy = job.Owner, snapshot.PrivacyOf(job)
		r = run.Load(&w.Reader, snapshot, job, rec, now)
		if r.IsStaleTimer() {
			r, rec.Verdict, rec.Waiting = nil, record.Silent.For(record.When, message.New("run.staleTimer")), false
		} else if r.Past.Progress.KnewPrivate && !snapshot.KnowsPrivate(job) && !snapshot.ReachesOwnersAlone(job) {
			forgetPrivate(w, r)
		}
		w.SaveRun(rec)
	})
	return r, err
}

// forgetPrivate keeps what a job wrote down while it was private from the places that it now posts to.
func forgetPrivate(w *store.Tx, r *run.Run) {
	progress := &r.Past.Progress
	progress.State, progress.Pieces, progress.KnewPrivate = nil, nil, false
	w.SaveProgress(r.Job.ID, *progress)
	if name, named := r.Job.Spec.SessionTarget.Name(); named {
		w.RestartSession(store.NamedSession(r.Job.Owner, name))
	}
}

// whyNotStart returns the verdict of a run whose job is gone, off or paused. For any other it is zero.
func whyNotStart(db *store.Reader, job *workspace.Job, rec store.Run, now time.Time) record.Verdict {
	switch {
	case job == nil && rec.Effects:
		return record.Failed.For(record.Interrupted, message.New("run.stopped"))
	case job == nil:
		return record.Skipped.For(record.Missed, message.New("run.gone"))
	case rec.Trigger.IsByPerson() || rec.Effects:
	case !job.Spec.Enabled:
		return record.Skipped.For(record.Paused, message.New("run.off"))
	case db.Job(job.ID).PausedUntil.After(now) && !mayEndAlert(db, rec):
		return record.Skipped.For(record.Paused, message.New("run.paused", "job", job.ID))
	}
	return record.Verdict{}
}

// mayEndAlert reports whether a run's event must be looked at even in a pause.
// An alert's end is sent only once, and without it the alert would stay open and hide the next.
func mayEndAlert(db *store.Reader, rec store.Run) bool {
	return rec.Event != "" && len(db.AlertsOf(rec.Job)) > 0
}

// evaluate observes and evaluates within the job's timeout, unless an earlier attempt was cut off and must not be repeated.
func (a attempt) evaluate(ctx context.Context) (result run.Result) {
	r := a.run
	switch {
	case r.Record.Effects:
		return run.Interrupted(message.New("run.stoppedNotRepeated"), message.New("run.stoppedCure"))
	case r.Record.Starts > store.MaxStarts+r.Record.Retries:
		return run.Interrupted(message.New("run.stoppedAgain"), message.New("run.stoppedAgainCure"))
	}
	defer func() {
		if cause := recover(); cause != nil {
			a.Log.Error("a run panicked", "job", r.Job.ID, "cause", cause, "stack", string(debug.Stack()))
			result = run.Interrupted(message.New("run.panicked", "cause", cause), message.New("run.stoppedAgainCure"))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, r.Job.Spec.Timeout.Std())
	defer cancel()
	a.Observer(a.account).Observe(ctx, r, r.Job.Sources)
	r.Offline = a.isOffline(ctx)
	result = run.Evaluate(ctx, r, a.deps(r, a.account, true, a.markEffects))
	if result.Reason == record.Budget && r.Record.Effects {
		result.Detail.Message = message.Clauses(result.Detail.Message, message.New("run.partlyDone"))
	}
	return result
}

// isOffline reports whether a look for an alert has had no answer, and Slack gives none either.
func (a attempt) isOffline(ctx context.Context) bool {
	if a.Witness == nil || a.run.Job.Spec.Alert == nil {
		return false
	}
	for _, look := range a.run.Looks {
		if look.Failure != nil && look.Status == 0 && look.Lacks == "" {
			return !a.Witness.Reachable(context.WithoutCancel(ctx))
		}
	}
	return false
}

// markEffects stores that the run is about to do what must not happen twice, so that a crash does not start it again.
func (a attempt) markEffects(ctx context.Context) error {
	rec := &a.run.Record
	if rec.Effects {
		return nil
	}
	marked := *rec
	marked.Effects = true
	err := a.Writer.Persist(ctx, func(w *store.Tx) { w.SaveRun(marked) })
	rec.Effects = err == nil
	return err
}

// commit stores the result, or that the run is to be tried again. A process that dies before
// this has stored nothing of the result, and one that dies after it has the post in the outbox.
func (a attempt) commit(ctx context.Context, result run.Result) error {
	r, spent := a.run, a.account.Spent
	r.Record.Usage = r.Record.Plus(spent)
	r.Record.Model = cmp.Or(a.account.Answered, r.Record.Model)
	input := history.Prepare(ctx, a.DB, r, result)
	var next retry
	var kept int64
	err := a.Writer.Persist(ctx, func(w *store.Tx) {
		if stored, _ := w.Run(r.Record.ID); !stored.Waiting || stored.Retries != r.Record.Retries {
			return // An earlier try was committed, and only its answer was lost.
		}
		now := a.Now()
		next = retryOf(&w.Reader, r, result, spent.Tokens() > 0, now)
		kept = input.Store(w, !next.at.IsZero())
		if !next.at.IsZero() {
			run.CommitRetry(w, r, result, now, next.at, next.lasting)
			return
		}
		run.Commit(w, r, result, now)
		if next.lasting {
			run.TellOfDroppedEvent(w, r.Snapshot, r.Job, result.Verdict, now)
		}
	})
	if err != nil {
		return err
	}
	a.Kept(kept)
	level := slog.LevelInfo
	if result.Err != nil {
		level = slog.LevelWarn
	} else if result.Outcome == record.Silent {
		level = slog.LevelDebug
	}
	a.Log.Log(ctx, level, "run", "job", r.Job.ID, "outcome", result.Label(), "detail", result.Detail, "tokens", spent.Tokens(), "retry", !next.at.IsZero())
	if result.Spoke() {
		a.Spoke(r.Job, a.Account(r.Snapshot, r.Job))
	}
	return nil
}
