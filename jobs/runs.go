package jobs

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/vigil/vigil/jobs/fault"
	"github.com/vigil/vigil/jobs/internal/plumbing/proc"
	"github.com/vigil/vigil/jobs/internal/work/meter"
	"github.com/vigil/vigil/jobs/internal/work/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/workspace"
)

const (
	// A run is tried again after 3 s, 9 s, 27 s, 81 s and 4 minutes.
	firstRetry, maxRetries = 3 * time.Second, 5
	// maxRestarts keeps work that brings the process down from doing so for ever.
	maxRestarts = 20
)

// carryOut is a run from start to end.
func (s *Server) carryOut(ctx context.Context, id int64) error {
	r, account, err := s.begin(ctx, id)
	if r == nil || err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, r.Job.Spec.Timeout.Std())
	defer cancel()
	switch {
	case r.Record.Effects:
		r.Interrupt("Vigil stopped during this run, which may have had its effect, so it was not run again", "check, and use `run` if it is still needed")
	case r.Record.Starts > maxRestarts+r.Record.Retries:
		r.Interrupt("Vigil stopped during this run again and again", "look in the log for the cause")
	default:
		r.Observe(limited)
		r.Evaluate(limited)
	}
	if ctx.Err() != nil && r.Err != nil {
		return nil // cut off by the server's end; the next one resumes it
	}
	if store.Failed(r.Err) && !r.Record.Effects {
		return r.Err // no fault of the job's: it is offered again
	}
	return s.commit(ctx, r, account)
}

// begin marks a run as started. It returns none if the run is finished, or is settled here without being started.
func (s *Server) begin(ctx context.Context, id int64) (r *run.Run, account *meter.Account, err error) {
	snapshot, now := s.Snapshot(), s.Now()
	err = s.write(ctx, func(w *store.Tx) {
		rec, _ := w.Run(id)
		if !rec.Waiting {
			return
		}
		job := snapshot.Job(rec.Job)
		if verdict, held := hindrance(w, job, rec, now); held {
			rec.Verdict, rec.Waiting = verdict, false
			w.SaveRun(rec)
			return
		}
		rec.Verdict, rec.StartedAt, rec.Starts = record.Pending.Because(record.Running, "it is running"), now, rec.Starts+1
		w.SaveRun(rec)
		account = s.accountFor(snapshot, job)
		r = run.Begin(&w.Reader, s.means(account), snapshot, job, rec, now)
	})
	if r != nil {
		r.BeforeEffect = func(ctx context.Context) error { return s.markEffects(ctx, r) }
		r.Exec = func(ctx context.Context, c proc.Command) (proc.Result, error) {
			if err := s.markEffects(ctx, r); err != nil {
				return proc.Result{}, err
			}
			return proc.Run(ctx, c)
		}
	}
	return r, account, err
}

func hindrance(w *store.Tx, job *workspace.Job, rec store.Run, now time.Time) (record.Verdict, bool) {
	switch {
	case job == nil && rec.Effects:
		return record.Failed.Because(record.Interrupted, "Vigil stopped during this run, which may have had its effect"), true
	case job == nil:
		return record.Skipped.Because(record.Missed, "its manifest was gone by the time that its turn came"), true
	case rec.Trigger == record.ByHand || rec.Effects:
		return record.Verdict{}, false
	case !job.Spec.Enabled:
		return record.Skipped.Because(record.Paused, "it was switched off by the time that its turn came"), true
	}
	return record.Skipped.Because(record.Paused, "the job is paused: `resume "+job.ID+"` ends that"), w.Job(job.ID).PausedUntil.After(now)
}

func (e *Engine) accountFor(snapshot *workspace.Snapshot, job *workspace.Job) *meter.Account {
	return &meter.Account{Meter: e.meter, Snapshot: snapshot, Models: job.Models, Kind: job.Kind(), Job: job.ID, Budget: job.Spec.Budget}
}

func (e *Engine) means(account *meter.Account) run.Means {
	return run.Means{DB: e.db, Web: e.web, MCP: e.mcp, Model: account.Complete, Embed: account.Embed}
}

func (s *Server) markEffects(ctx context.Context, r *run.Run) error {
	if r.Record.Effects {
		return nil
	}
	marked := r.Record
	marked.Effects = true
	err := s.persist(ctx, func(w *store.Tx) { w.SaveRun(marked) })
	r.Record.Effects = err == nil
	return err
}

func (s *Server) commit(ctx context.Context, r *run.Run, account *meter.Account) error {
	if r.Record.Usage = r.Record.Plus(account.Spent); account.Answered != "" {
		r.Record.Model = account.Answered
	}
	var retryAt time.Time
	err := s.persist(ctx, func(w *store.Tx) {
		if stored, _ := w.Run(r.Record.ID); !stored.Waiting || stored.Retries != r.Record.Retries {
			return
		}
		if retryAt = s.retryTime(w, r); retryAt.IsZero() {
			r.Commit(w, s.Now())
		} else {
			r.CommitRetry(w, retryAt)
		}
	})
	if err != nil {
		return err
	}
	level := slog.LevelInfo
	if r.Err != nil {
		level = slog.LevelWarn
	} else if r.Outcome == record.Silent {
		level = slog.LevelDebug
	}
	s.log.Log(ctx, level, "run", "job", r.Job.ID, "outcome", r.Label(), "detail", r.Detail, "tokens", account.Spent.Tokens(), "retry", !retryAt.IsZero())
	if session, tokens := run.Session(r.Job, r.Snapshot.Settings); r.Succeeded && r.Reason != record.Model {
		s.wantUpkeep(session, tokens, r.Job)
	}
	return nil
}

// retryTime is when to try a failed run again, or zero if it has failed for good.
func (s *Server) retryTime(w *store.Tx, r *run.Run) time.Time {
	f, classified := errors.AsType[*fault.Error](r.Err)
	rec, now := r.Record, s.Now()
	if !classified || !f.Passing || rec.Effects || rec.Trigger == record.ByHand || rec.Retries >= maxRetries {
		return time.Time{}
	}
	wait := firstRetry
	for range rec.Retries {
		wait *= 3
	}
	at := now.Add(max(wait, f.RetryAfter))
	if rec.Trigger == record.BySchedule {
		if next := NextSlots(r.Job, w.Job(r.Job.ID), now, 1); len(next) > 0 && !at.Before(next[0]) {
			return time.Time{}
		}
	}
	return at
}
