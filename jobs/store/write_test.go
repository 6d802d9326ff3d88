package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/vigil/vigil/jobs/assert"
)

// inOneBatch makes the changes wait behind another, so that they share its commit, and returns their errors.
func inOneBatch(t *testing.T, db *DB, changes ...func(*Tx)) []error {
	t.Helper()
	errs := make([]error, len(changes))
	var writes sync.WaitGroup
	err := db.Write(t.Context(), func(w *Tx) {
		Fact[int]("first").Set(w, 1)
		for i, change := range changes {
			writes.Go(func() {
				defer func() {
					if cause := recover(); cause != nil {
						errs[i] = fmt.Errorf("%v", cause)
					}
				}()
				errs[i] = db.Write(t.Context(), change)
			})
		}
		for db.writes.waiting.Load() < int64(len(changes)) {
			runtime.Gosched()
		}
	})
	writes.Wait()
	if err != nil {
		t.Fatal(err)
	}
	return errs
}

func TestAChangeThatFailsTakesNoOtherWithIt(t *testing.T) {
	db := openSQLite(t)
	transactions := map[*sql.Tx]bool{}
	set := func(name string, then func(*Tx)) func(*Tx) {
		return func(w *Tx) {
			transactions[w.tx] = true
			Fact[int](name).Set(w, 1)
			then(w)
		}
	}
	errs := inOneBatch(t, db,
		set("good", func(*Tx) {}),
		set("failed", func(w *Tx) { w.exec(`INSERT INTO nowhere VALUES (1)`) }),
		set("panicked", func(*Tx) { panic("a fault") }),
		set("last", func(*Tx) {}))
	if errs[0] != nil || errs[1] == nil || errs[2] == nil || errs[3] != nil || len(transactions) != 1 {
		t.Errorf("got %v in %d transactions", errs, len(transactions))
	}
	err := db.Read(t.Context(), func(r *Reader) {
		for name, want := range map[string]int{"first": 1, "good": 1, "failed": 0, "panicked": 0, "last": 1} {
			if got := Fact[int](name).Get(r); got != want {
				t.Errorf("%s is %d, want %d", name, got, want)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestABatchIsCommittedThoughItsLastCallerLeaves(t *testing.T) {
	db := openSQLite(t)
	ctx, leave := context.WithCancel(t.Context())
	left := make(chan error)
	err := db.Write(t.Context(), func(*Tx) {
		go func() { left <- db.Write(ctx, func(*Tx) { t.Error("the change of a caller who left was made") }) }()
		for db.writes.waiting.Load() == 0 {
			runtime.Gosched()
		}
		leave()
		if err := <-left; !errors.Is(err, context.Canceled) {
			t.Errorf("the caller who left got %v", err)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestACommitThatFindsTheFileGoneFails(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(t.Context(), dir, "")
	assert.NoError(t, err)
	assert.NoError(t, db.Write(t.Context(), func(w *Tx) { Fact[int]("before").Set(w, 1) }))
	assert.Equal(t, "gone", db.Gone(), false)
	assert.NoError(t, os.RemoveAll(filepath.Join(dir, Folder)))
	err = db.Write(t.Context(), func(w *Tx) { Fact[int]("after").Set(w, 2) })
	if !errors.Is(err, ErrNotLeader) || !db.Gone() {
		t.Errorf("the write gave %v", err)
	}
	assert.NoError(t, db.Close())
}
