package store

import (
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/message"
	"github.com/vigil/vigil/jobs/record"
)

// Run is a record together with what it takes to carry the run out.
type Run struct {
	record.Run
	// Event is the JSON that a webhook or another job brought.
	Event string
	// Forced passes `when`.
	Forced bool
	// Effects is set before the run does anything that must not be repeated.
	Effects bool
	// Starts counts how often the run was started; Retries, the retryable faults among them.
	Starts, Retries int
	// Post is the outbox row that will settle the outcome, or 0.
	Post int64
	// Waiting says that the run has yet to finish, and may start at Due.
	Waiting bool
	Due     time.Time
}

const selectRuns = `SELECT id, job, started_by, scheduled_at, started_at, outcome, reason, explanation, model,
	input_tokens, cached_tokens, output_tokens, unpriced_tokens, usd, text,
	event, forced, effects, starts, retries, post, due_at IS NOT NULL, due_at, owner, privacy, asked_by FROM runs `

func (r *Reader) runs(where string, args ...any) []Run {
	all := list(r, func(v *Run) []any {
		return []any{&v.ID, &v.Job, &v.Trigger, millis{&v.ScheduledAt}, millis{&v.StartedAt}, &v.Outcome, &v.Reason, fromJSON{&v.Detail.Message}, &v.Model,
			&v.InputTokens, &v.CachedTokens, &v.OutputTokens, &v.UnpricedTokens, &v.CostUSD, &v.Text,
			&v.Event, &v.Forced, &v.Effects, &v.Starts, &v.Retries, &v.Post, &v.Waiting, millis{&v.Due}, &v.Owner, &v.Privacy, &v.By}
	}, selectRuns+where, args...)
	for i := range all {
		// Adding nothing makes the cost nil, which is "unknown", where no token had a price.
		all[i].Usage = all[i].Plus(record.Usage{})
	}
	return all
}

// Run returns the run with this id.
func (r *Reader) Run(id int64) (Run, bool) { return first(r.runs(`WHERE id = $1`, id)) }

// History returns a job's latest runs, newest first.
func (r *Reader) History(job string, limit int) []Run {
	return r.runs(`WHERE job = $1 ORDER BY id DESC LIMIT $2`, job, limit)
}

// LatestRuns returns each job's latest run.
func (r *Reader) LatestRuns() map[string]Run {
	latest := map[string]Run{}
	for _, run := range r.runs(`WHERE id IN (SELECT (SELECT MAX(id) FROM runs WHERE job = jobs.id) FROM jobs)`) {
		latest[run.Job] = run
	}
	return latest
}

// WaitingRuns returns a job's unfinished runs, oldest first.
func (r *Reader) WaitingRuns(job string) []Run {
	return r.runs(`WHERE job = $1 AND due_at IS NOT NULL ORDER BY id`, job)
}

// CountWaitingRuns counts a job's unfinished runs.
func (r *Reader) CountWaitingRuns(job string) int {
	return scalar[int](r, `SELECT COUNT(*) FROM runs WHERE job = $1 AND due_at IS NOT NULL`, job)
}

// Results returns the runs of a job since then that had something to post, whether or not it has a place to go, oldest first.
func (r *Reader) Results(job string, since time.Time, limit int) []Run {
	runs := r.runs(`WHERE job = $1 AND started_at >= $2 AND text <> '' AND (post <> 0 OR reason = 'noDelivery') ORDER BY id DESC LIMIT $3`, job, since, limit)
	slices.Reverse(runs)
	return runs
}

// QueuedEvents returns the system events that wait for a heartbeat, oldest first.
func (r *Reader) QueuedEvents() []Run {
	return r.runs(`WHERE outcome = 'pending' AND reason = 'heartbeat' ORDER BY id`)
}

// AddRun stores a run and returns its id, or 0 if its slot has a record already.
func (w *Tx) AddRun(run Run) int64 {
	var slot any
	if run.Trigger == record.BySchedule {
		slot = run.ScheduledAt
	} else if run.Trigger.IsEvent() {
		w.SaveLastEvent(run.Job, run.ScheduledAt)
		// An earlier event that waits for another try gets it now.
		w.exec(`UPDATE runs SET due_at = 0 WHERE job = $1 AND due_at > 0 AND started_by NOT IN ('schedule', 'manual')`, run.Job)
	}
	return scalar[int64](&w.Reader, `INSERT INTO runs (job, started_by, slot, scheduled_at, outcome, reason, explanation, event, forced, due_at, asked_by, privacy)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, '') ON CONFLICT (job, slot) DO NOTHING RETURNING id`,
		run.Job, run.Trigger, slot, run.ScheduledAt, run.Outcome, run.Reason, w.redactedJSON(run.Detail.Message),
		string(w.db.redactor().RedactJSON([]byte(run.Event))), run.Forced, dueAt(run.Waiting, run.Due), run.By)
}

// SaveRun stores what has become of a run. A finished run's event is dropped.
func (w *Tx) SaveRun(run Run) {
	w.exec(`UPDATE runs SET started_at = $2, outcome = $3, reason = $4, explanation = $5, model = $6,
		input_tokens = $7, cached_tokens = $8, output_tokens = $9, unpriced_tokens = $10, usd = $11, text = $12,
		effects = $13, starts = $14, retries = $15, post = $16, due_at = $17, event = CASE WHEN $18 THEN event ELSE '' END,
		owner = $19, privacy = $20 WHERE id = $1`,
		run.ID, run.StartedAt, run.Outcome, run.Reason, w.redactedJSON(run.Detail.Message), run.Model,
		run.InputTokens, run.CachedTokens, run.OutputTokens, run.UnpricedTokens, run.KnownUSD(), w.redacted(run.Text),
		run.Effects, run.Starts, run.Retries, run.Post, dueAt(run.Waiting, run.Due), run.Outcome == record.Pending,
		run.Owner, run.Privacy)
}

// ClassifyRuns gives a privacy to those of a job's runs that an earlier format stored without one.
func (w *Tx) ClassifyRuns(job, owner string, privacy record.Privacy) {
	w.exec(`UPDATE runs SET owner = $2, privacy = $3 WHERE job = $1 AND privacy = $4`, job, owner, privacy, record.UnknownPrivacy)
}

// UnclassifiedJobs returns the jobs that have such runs.
func (r *Reader) UnclassifiedJobs() []string {
	return column[string](r, `SELECT DISTINCT job FROM runs WHERE privacy = 'unknown'`)
}

// SettleRuns gives the verdict to the runs that wait for this post. An empty Detail keeps theirs.
func (w *Tx) SettleRuns(post int64, v record.Verdict) {
	w.exec(`UPDATE runs SET outcome = $2, reason = $3, explanation = COALESCE(NULLIF($4, '""'), explanation), event = ''
		WHERE outcome = 'pending' AND reason IN ('delivery', 'quietHours', 'muted') AND post = $1`, post, v.Outcome, v.Reason, w.redactedJSON(v.Detail.Message))
}

func dueAt(waiting bool, due time.Time) any {
	if !waiting {
		return nil
	}
	return due
}

// WaitingRun returns the record of a run that has yet to start.
func WaitingRun(job string, trigger record.Trigger, scheduledAt time.Time) Run {
	return Run{Waiting: true, Run: record.Run{
		Job: job, Trigger: trigger, ScheduledAt: scheduledAt, Verdict: record.Pending.For(record.Running, message.New("run.waiting")),
	}}
}
