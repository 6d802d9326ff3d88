package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/vigil/vigil/jobs/internal/run"
	"github.com/vigil/vigil/jobs/record"
	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/text/delta"
	"github.com/vigil/vigil/jobs/workspace"
)

// smallInput is the size below which an input is not worth compressing against another.
const smallInput = 2 << 10

// Kept is a run's input, ready to be stored. The zero value stores nothing.
type Kept struct {
	row     store.Input
	content []byte
}

// Prepare does the slow part of keeping a run's inputs, outside any transaction. It cannot fail the run.
func Prepare(ctx context.Context, db *store.DB, r *run.Run, result run.Result) Kept {
	keep := r.Snapshot.Settings.History.Keep.Std()
	if keep == 0 || result.Reason == record.Interrupted && result.Seen == nil {
		return Kept{}
	}
	k := Kept{row: store.Input{Job: r.Job.ID, At: r.Now, Base: store.IsBase}, content: entryOf(r, result).encode(r.Snapshot.Env)}
	if len(k.content) < smallInput {
		k.row.Base, k.row.Data = store.StandsAlone, delta.Encode(k.content, nil)
		return k
	}
	var base store.Input
	var average int64
	var found bool
	// A base outlives its time for as long as others rest on it, so an old one takes on no more.
	_ = db.Read(ctx, func(r *store.Reader) { base, average, found = r.LatestBase(k.row.Job, k.row.At.Add(-keep/2)) })
	if earlier, err := delta.Decode(base.Data, nil); found && err == nil {
		// Once a difference costs more than the inputs have on average, a new base pays for itself.
		if data := delta.Encode(k.content, earlier); int64(len(data)) < average {
			k.row.Base, k.row.Data = base.ID, data
			return k
		}
	}
	k.row.Data = delta.Encode(k.content, nil)
	return k
}

// Store adds the input, and returns its size. retried says that the run is to be tried again.
func (k Kept) Store(w *store.Tx, retried bool) int64 {
	if k.content == nil {
		return 0
	}
	k.row.Retried = retried
	if !w.AddInput(k.row) {
		k.row.Base, k.row.Data = store.IsBase, delta.Encode(k.content, nil)
		w.AddInput(k.row)
	}
	return k.row.Size()
}

// reader goes through a job's inputs, a few at a time.
type reader struct {
	db  *store.DB
	job string
	// base is the content of the input baseID, or nil if that is damaged.
	baseID int64
	base   []byte
	// damaged counts the inputs that could not be read.
	damaged int
}

// each calls visit with the inputs of these ids in order, until it returns false.
func (rd *reader) each(ctx context.Context, ids []int64, visit func(entry) bool) error {
	const batch = 64
	for some := range slices.Chunk(ids, batch) {
		var rows []store.Input
		if err := rd.db.Read(ctx, func(r *store.Reader) { rows = r.InputsBetween(rd.job, some[0], some[len(some)-1]) }); err != nil {
			return err
		}
		for _, row := range rows {
			e, err := rd.open(ctx, row)
			switch {
			case errors.Is(err, errDamaged):
				rd.damaged++
			case err != nil:
				return err
			case !visit(e):
				return nil
			}
		}
	}
	return nil
}

func (rd *reader) open(ctx context.Context, row store.Input) (entry, error) {
	var base []byte
	if row.Base > 0 {
		if row.Base != rd.baseID {
			var stored store.Input
			if err := rd.db.Read(ctx, func(r *store.Reader) { stored, _ = r.Input(row.Base) }); err != nil {
				return entry{}, err
			}
			rd.baseID = row.Base
			rd.base, _ = delta.Decode(stored.Data, nil) // Without it, what rests on it fails below.
		}
		base = rd.base
	}
	content, err := delta.Decode(row.Data, base)
	if err != nil {
		return entry{}, errDamaged
	}
	e, err := decode(content)
	e.retried = row.Retried
	return e, err
}

func idsOf(ctx context.Context, db *store.DB, snapshot *workspace.Snapshot, job string, since, now time.Time) (ids []int64, err error) {
	since = slices.MaxFunc([]time.Time{since, now.Add(-snapshot.Settings.History.Keep.Std())}, time.Time.Compare)
	err = db.Read(ctx, func(r *store.Reader) { ids = r.InputIDs(job, since) })
	return ids, err
}
