package store

import (
	"context"
	"time"
)

// The values of Input.Base that are no row's id.
const (
	// IsBase is for an input against which later ones may be compressed.
	IsBase = 0
	// StandsAlone is for one that is too small to be worth that.
	StandsAlone = -1
)

// inputOverhead is about what a row takes beside its data.
const inputOverhead = 96

// Input is what one attempt at a run has read. Package history gives Data its meaning.
type Input struct {
	ID  int64
	Job string
	At  time.Time
	// Base is the input that Data is compressed against, or IsBase, or StandsAlone.
	Base int64
	// Retried says that the run was to be tried again.
	Retried bool
	Data    []byte
}

// Size is what the input counts for against the limit.
func (i Input) Size() int64 { return int64(len(i.Data)) + inputOverhead }

func (r *Reader) inputs(where string, args ...any) []Input {
	return list(r, func(i *Input) []any { return []any{&i.ID, &i.Job, millis{&i.At}, &i.Base, &i.Retried, &i.Data} },
		`SELECT id, job, at, base, retried, data FROM inputs `+where, args...)
}

// Input returns the input with this id.
func (r *Reader) Input(id int64) (Input, bool) { return first(r.inputs(`WHERE id = $1`, id)) }

// InputIDs returns the ids of a job's inputs since then, oldest first.
func (r *Reader) InputIDs(job string, since time.Time) []int64 {
	return column[int64](r, `SELECT id FROM inputs WHERE job = $1 AND at >= $2 AND at > 0 ORDER BY id`, job, since)
}

// InputsBetween returns a job's inputs from one id to another, oldest first.
func (r *Reader) InputsBetween(job string, from, through int64) []Input {
	return r.inputs(`WHERE id BETWEEN $2 AND $3 AND job = $1 AND at > 0 ORDER BY id`, job, from, through)
}

// LatestBase returns a job's latest base since then, and the average size of it and of the inputs that rest on it.
func (r *Reader) LatestBase(job string, since time.Time) (base Input, average int64, found bool) {
	base, found = first(r.inputs(`WHERE id = (SELECT MAX(id) FROM inputs WHERE job = $1 AND base = 0) AND at >= $2`, job, since))
	if found {
		var count, size int64
		r.each(`SELECT COUNT(*), COALESCE(SUM(size), 0) FROM inputs WHERE job = $1 AND base = $2`, []any{job, base.ID}, []any{&count, &size}, func() {})
		average = (base.Size() + size) / (count + 1)
	}
	return base, average, found
}

// AddInput stores an input as it is given, so it must hold no secret. It reports false if its base is gone.
func (w *Tx) AddInput(i Input) bool {
	if i.Base > 0 && !scalar[bool](&w.Reader, `SELECT TRUE FROM inputs WHERE id = $1`, i.Base) {
		return false
	}
	w.exec(`INSERT INTO inputs (job, at, base, retried, size, data) VALUES ($1, $2, $3, $4, $5, $6)`, i.Job, i.At, i.Base, i.Retried, i.Size(), i.Data)
	return true
}

// PruneInputs drops the inputs from before then. While the rest take more than maxBytes, it drops the oldest
// of the job that holds the most, so that one job does not push out the others.
func (db *DB) PruneInputs(ctx context.Context, before time.Time, maxBytes int64) error {
	var dropped int64
	err := db.Write(ctx, func(w *Tx) { dropped = w.dropInputs(`at < $1`, before) })
	for more := true; more && err == nil; {
		err = db.Write(ctx, func(w *Tx) {
			count := w.trimLargestHistory(maxBytes)
			dropped, more = dropped+count, count > 0
		})
	}
	if err == nil && dropped > 0 && db.Shared() {
		_, err = db.pools.reader.ExecContext(ctx, `VACUUM inputs`) // Until then PostgreSQL does not use their room again.
	}
	return err
}

// trimLargestHistory takes one step towards the limit, and returns how many inputs it has dropped.
func (w *Tx) trimLargestHistory(maxBytes int64) int64 {
	type share struct {
		job  string
		size int64
	}
	shares := list(&w.Reader, func(s *share) []any { return []any{&s.job, &s.size} }, `SELECT job, SUM(size) FROM inputs GROUP BY job ORDER BY 2 DESC`)
	excess := -maxBytes
	for _, s := range shares {
		excess += s.size
	}
	if excess <= 0 {
		return 0
	}
	largest := shares[0]
	through := scalar[int64](&w.Reader, `SELECT COALESCE(MAX(id), 0) FROM (
SELECT id, SUM(size) OVER (ORDER BY id) - size AS earlier FROM inputs WHERE job = $1 AND at > 0) AS running WHERE earlier < $2`,
		largest.job, min(excess, largest.size/8+1))
	return w.dropInputs(`job = $1 AND id <= $2`, largest.job, through)
}

// dropInputs returns how many it has dropped. A base on which others still rest loses its time, and is then found only through them.
func (w *Tx) dropInputs(where string, args ...any) int64 {
	return w.exec(`DELETE FROM inputs WHERE base <> 0 AND `+where, args...) +
		w.exec(`DELETE FROM inputs WHERE base = 0 AND `+where+`
AND NOT EXISTS (SELECT 1 FROM inputs AS later WHERE later.job = inputs.job AND later.base = inputs.id)`, args...) +
		w.exec(`UPDATE inputs SET at = 0 WHERE at > 0 AND `+where, args...)
}
