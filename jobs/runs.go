package jobs

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/meter"
	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/post"
	"github.com/vigil/vigil/jobs/proc"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

// A run that meets a fault that may pass is tried again after 3 s, 9 s, 27 s, 81 s and 4 minutes.
const firstBackoff, maxRetries = 3 * time.Second, 5

// carryOut is a run from start to end. With an error, the run still waits.
func (s *Server) carryOut(ctx context.Context, snapshot *workspace.Snapshot, id int64) error {
	r, account, err := s.begin(ctx, snapshot, id)
	if r == nil || err != nil {
		return err
	}
	result := s.attempt(ctx, r)
	if result.Err != nil && ctx.Err() != nil {
		return nil // The server is ending, and the next one resumes the run.
	}
	if store.Failed(result.Err) && !r.Record.Effects {
		return result.Err // That is no fault of the job's.
	}
	return s.commit(ctx, r, result, account)
}

// begin stores that a run has started. It returns none if the run is finished, or ends here without being started.
func (s *Server) begin(ctx context.Context, snapshot *workspace.Snapshot, id int64) (r *run.Run, account *meter.Account, err error) {
	now := s.Now()
	err = s.writer.Try(ctx, func(w *store.Tx) {
		rec, _ := w.Run(id)
		if !rec.Waiting {
			return
		}
		job := snapshot.Job(rec.Job)
		if refusal := whyNotStart(&w.Reader, job, rec, now); refusal.Outcome != "" {
			rec.Verdict, rec.Waiting = refusal, false
			w.SaveRun(rec)
			return
		}
		rec.Verdict, rec.StartedAt = record.Pending.For(record.Running, message.New("run.running")), now
		rec.Starts++
		w.SaveRun(rec)
		account = s.accountFor(snapshot, job)
		r = run.Begin(&w.Reader, s.means(account), snapshot, job, rec, now)
	})
	if r != nil {
		r.BeforeEffect = func(ctx context.Context) error { return s.markEffects(ctx, r) }
		r.Exec = func(ctx context.Context, c proc.Command) (proc.Output, error) {
			if err := s.markEffects(ctx, r); err != nil {
				return proc.Output{}, err
			}
			if r.Job.Spec.RunsOn != "" {
				return s.workers.Exec(ctx, r.Job)
			}
			return proc.Run(ctx, c)
		}
	}
	return r, account, err
}

// whyNotStart returns the verdict of a run whose job is gone, off or paused. For any other it is zero.
func whyNotStart(db *store.Reader, job *workspace.Job, rec store.Run, now time.Time) record.Verdict {
	switch {
	case job == nil && rec.Effects:
		return record.Failed.For(record.Interrupted, message.New("run.stopped"))
	case job == nil:
		return record.Skipped.For(record.Missed, message.New("run.gone"))
	case rec.Trigger == record.ByHand || rec.Effects:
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

// attempt observes and evaluates within the job's timeout, unless an earlier attempt was cut off and must not be repeated.
func (s *Server) attempt(ctx context.Context, r *run.Run) (result run.Result) {
	switch {
	case r.Record.Effects:
		return run.Interrupted(message.New("run.stoppedNotRepeated"), message.New("run.stoppedCure"))
	case r.Record.Starts > store.MaxStarts+r.Record.Retries:
		return run.Interrupted(message.New("run.stoppedAgain"), message.New("run.stoppedAgainCure"))
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.log.Error("a run panicked", "job", r.Job.ID, "cause", cause, "stack", string(debug.Stack()))
			result = run.Interrupted(message.New("run.panicked", "cause", cause), message.New("run.stoppedAgainCure"))
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, r.Job.Spec.Timeout.Std())
	defer cancel()
	return r.Evaluate(ctx, r.Observe(ctx))
}

func (e *Engine) accountFor(snapshot *workspace.Snapshot, job *workspace.Job) *meter.Account {
	return &meter.Account{Meter: e.meter, Snapshot: snapshot, Models: job.Models, Kind: job.Kind(), Job: job.ID, Budget: job.Spec.Budget}
}

// channels is nil if this process has no way to read channels.
func (e *Engine) channels() post.Channels {
	if s := e.server.Load(); s != nil {
		if channels, can := s.host.Messenger.(post.Channels); can {
			return channels
		}
	}
	if e.config.Channels != nil {
		return e.config.Channels(e.Snapshot())
	}
	return nil
}

func (e *Engine) means(account *meter.Account) run.Deps {
	return run.Deps{
		DB: e.db, Web: e.web, MCP: e.mcp, Workers: e.workers, Channels: e.channels(),
		Model: account.Complete, Embed: account.Embed, Search: account.Search,
	}
}

// markEffects stores that the run is about to do what must not happen twice, so that a crash does not start it again.
func (s *Server) markEffects(ctx context.Context, r *run.Run) error {
	if r.Record.Effects {
		return nil
	}
	marked := r.Record
	marked.Effects = true
	err := s.writer.Persist(ctx, func(w *store.Tx) { w.SaveRun(marked) })
	r.Record.Effects = err == nil
	return err
}

// commit stores the result, or that the run is to be tried again. A process that dies before
// this has stored nothing of the result, and one that dies after it has the post in the outbox.
func (s *Server) commit(ctx context.Context, r *run.Run, result run.Result, account *meter.Account) error {
	r.Record.Usage = r.Record.Plus(account.Spent)
	r.Record.Model = cmp.Or(account.Answered, r.Record.Model)
	var retryAt time.Time
	err := s.writer.Persist(ctx, func(w *store.Tx) {
		if stored, _ := w.Run(r.Record.ID); !stored.Waiting || stored.Retries != r.Record.Retries {
			return // An earlier try was committed, and only its answer was lost.
		}
		retryAt = s.retryTime(&w.Reader, r, result.Err)
		if retryAt.IsZero() {
			r.Commit(w, result, s.Now())
		} else {
			r.CommitRetry(w, result, retryAt)
		}
	})
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if result.Err != nil {
		level = slog.LevelWarn
	} else if result.Outcome == record.Silent {
		level = slog.LevelDebug
	}
	s.log.Log(ctx, level, "run", "job", r.Job.ID, "outcome", result.Label(), "detail", result.Detail, "tokens", account.Spent.Tokens(), "retry", !retryAt.IsZero())
	if result.Spoke() {
		s.upkeep.AfterRun(r.Job, s.accountFor(r.Snapshot, r.Job))
	}
	return nil
}

// retryTime is when to try a failed run again, or zero if it is finished.
func (s *Server) retryTime(db *store.Reader, r *run.Run, err error) time.Time {
	failure, classified := errors.AsType[*fault.Error](err)
	rec := r.Record
	if !classified || !failure.Retryable || rec.Effects || rec.Trigger == record.ByHand || rec.Retries >= maxRetries {
		return time.Time{}
	}
	backoff := firstBackoff
	for range rec.Retries {
		backoff *= 3
	}
	now := s.Now()
	at := now.Add(max(backoff, failure.RetryAfter))
	if rec.Trigger == record.BySchedule {
		if next := NextSlots(r.Job, db.Job(r.Job.ID), now, 1); len(next) > 0 && !at.Before(next[0]) {
			return time.Time{} // The next slot comes first.
		}
	}
	return at
}
