package store

import (
	"fmt"
	"slices"
	"testing"
)

func openSQLite(t *testing.T) *DB {
	t.Helper()
	db, err := Open(t.Context(), t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestAKeptStatementRunsWithinItsOwnRows(t *testing.T) {
	const pair = `SELECT $1 UNION ALL SELECT $1 + 1`
	var got []int
	err := openSQLite(t).Read(t.Context(), func(r *Reader) {
		column[int](r, pair, 0)
		var outer int
		r.each(pair, []any{1}, []any{&outer}, func() {
			got = append(got, column[int](r, pair, 10*outer)...)
			for i := range keptStatements + 1 { // all that are idle are dropped meanwhile
				scalar[int](r, fmt.Sprint("SELECT ", i))
			}
		})
	})
	if want := []int{10, 11, 20, 21}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestAStatementThatFailedRunsAgain(t *testing.T) {
	db := openSQLite(t)
	for i, name := range []string{"a", "a", "b"} {
		err := db.Write(t.Context(), func(w *Tx) { w.exec(`INSERT INTO facts VALUES ($1, '')`, name) })
		if repeated := i == 1; (err != nil) != repeated {
			t.Errorf("insert %d of %q: %v", i, name, err)
		}
	}
}

func TestEveryWriteWaitsForTheDisk(t *testing.T) {
	const full = 2
	var got int
	err := openSQLite(t).Write(t.Context(), func(w *Tx) { got = scalar[int](&w.Reader, `PRAGMA synchronous`) })
	if err != nil || got != full {
		t.Errorf("synchronous is %d, %v", got, err)
	}
}
