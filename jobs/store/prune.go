package store

import (
	"context"
	"time"
)

const (
	// QuietRecords is how many silent or skipped records a job keeps, and how many results that had nowhere to go.
	QuietRecords = 2000
	// memoryOfGone is how long a vanished job's state, and an expired mark, are kept.
	memoryOfGone = 30 * 24 * time.Hour
	// TurnsKept is the least time for which a message is known to have been answered.
	TurnsKept = 8 * 24 * time.Hour
	// pruneBatch bounds the rows that one transaction deletes, so that no run waits long for it.
	pruneBatch = 500
	// messageBatch is smaller, since each message takes its terms with it.
	messageBatch = 20
)

// Prune drops what is older than retention. Unfinished work, transcripts, memory and daily totals stay.
func (db *DB) Prune(ctx context.Context, now time.Time, retention time.Duration) error {
	old, gone := now.Add(-retention), now.Add(-memoryOfGone)
	var jobs []string
	var told []Session
	err := db.Write(ctx, func(w *Tx) {
		w.exec(`DELETE FROM turns WHERE due_at IS NULL AND at < $1`, now.Add(-max(retention, TurnsKept)))
		w.exec(`DELETE FROM changes WHERE at < $1`, old)
		w.exec(`DELETE FROM mutes WHERE ends_at < $1`, old)
		w.exec(`DELETE FROM ended_alerts WHERE ended_at < $1`, now.Add(-max(retention, memoryOfGone)))
		w.exec(`DELETE FROM approvals WHERE (status <> 'approved' OR action = 'call') AND changed_at < $1`, now.Add(-max(retention, memoryOfGone)))
		w.exec(`DELETE FROM marks WHERE expires_at < $1`, gone)
		w.exec(`DELETE FROM charges WHERE day < $1`, DayOf(gone))
		for _, job := range column[string](&w.Reader, `SELECT id FROM jobs WHERE vanished_at > 0 AND vanished_at < $1 LIMIT $2`, gone, pruneBatch) {
			w.forgetJob(job)
		}
		for _, table := range []string{"sources", "silences", "alerts"} {
			w.exec(`DELETE FROM ` + table + ` WHERE job NOT IN (SELECT id FROM jobs)`)
		}
		w.exec(`DELETE FROM alerts WHERE state = 'pending' AND since < $1`, gone)
		w.prunePoints(old)
		w.PruneSentFiles(now)
		w.exec(`DELETE FROM good_files WHERE path NOT IN (SELECT path FROM files) AND path <> 'manifests/settings.toml'`)
		jobs = column[string](&w.Reader, `SELECT job FROM runs GROUP BY job HAVING COUNT(*) > $1`, QuietRecords)
		told = column[Session](&w.Reader, `SELECT DISTINCT session FROM messages WHERE session LIKE $1`, ToldSession("%"))
	})
	inBatches := func(table, where string, args ...any) {
		for deleted := int64(pruneBatch); deleted == pruneBatch && err == nil; {
			err = db.Write(ctx, func(w *Tx) {
				deleted = w.exec(`DELETE FROM `+table+` WHERE id IN (SELECT id FROM `+table+` WHERE `+where+`)`, append([]any{pruneBatch}, args...)...)
			})
		}
	}
	for _, session := range told {
		for deleted := messageBatch; deleted == messageBatch && err == nil; {
			err = db.Write(ctx, func(w *Tx) {
				deleted = w.deleteMessages(`WHERE session = $1 AND at < $2 ORDER BY id LIMIT $3`, session, old, messageBatch)
			})
		}
	}
	inBatches("posts", `due_at IS NULL AND created_at < $2
		AND id NOT IN (SELECT post FROM alerts UNION SELECT escalation FROM alerts UNION SELECT parent FROM posts WHERE due_at IS NOT NULL)
		ORDER BY id LIMIT $1`, old)
	// A job's latest record stays, so that `why` has an answer for one that runs once a year.
	inBatches("runs", `outcome <> 'pending' AND scheduled_at < $2
		AND id NOT IN (SELECT (SELECT COALESCE(MAX(id), 0) FROM runs WHERE job = jobs.id) FROM jobs) ORDER BY id LIMIT $1`, old)
	for _, job := range jobs {
		// What a job with mode = "none" would have posted is counted apart, since a digest may have yet to read it.
		for _, kind := range []string{`outcome IN ('silent', 'skipped') AND reason <> 'noDelivery'`, `reason = 'noDelivery'`} {
			inBatches("runs", `job = $2 AND `+kind+` ORDER BY id DESC LIMIT $1 OFFSET $3`, job, QuietRecords)
		}
	}
	return err
}
