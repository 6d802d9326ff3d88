package store_test

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/goleak"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const day = 24 * time.Hour

// at is a time so long after the one at which tests begin.
func at(later time.Duration) time.Time {
	return time.Date(2027, 1, 5, 9, 0, 0, 0, time.UTC).Add(later)
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func write(t testing.TB, db *store.DB, change func(*store.Tx)) {
	t.Helper()
	assert.NoError(t, db.Write(t.Context(), change))
}

func read(t testing.TB, db *store.DB, look func(*store.Reader)) {
	t.Helper()
	assert.NoError(t, db.Read(t.Context(), look))
}

func found[T any](_ T, ok bool) bool { return ok }
func value[T any](v T, _ bool) T     { return v }

func each[T, U any](all []T, pick func(T) U) []U {
	picked := make([]U, len(all))
	for i, v := range all {
		picked[i] = pick(v)
	}
	return picked
}

func texts(all []store.ChatMessage) []string {
	return each(all, func(m store.ChatMessage) string { return m.Text })
}

// site is a workspace and its database, which a test may open as several processes would.
type site struct{ dir, url string }

func newSite(t testing.TB) site { return site{t.TempDir(), storetest.URL(t)} }

func (s site) file() string { return filepath.Join(s.dir, store.Folder, "vigil.db") }

func (s site) open(t testing.TB) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), s.dir, s.url)
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

// raw reaches the database past the store.
func (s site) raw(t testing.TB) *sql.DB {
	t.Helper()
	driver, address := "pgx", s.url
	if s.url == "" {
		driver, address = "sqlite", s.file()
	}
	db, err := sql.Open(driver, address)
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, db.Close()) })
	return db
}

func lockLeader(t testing.TB, db *store.DB) *store.LeaderLock {
	t.Helper()
	lock, err := db.LockLeader(t.Context())
	assert.NoError(t, err)
	t.Cleanup(lock.Release)
	return lock
}

// rows counts the rows of every table.
func (s site) rows(t testing.TB) map[string]int {
	t.Helper()
	db, query := s.raw(t), `SELECT tablename FROM pg_tables WHERE schemaname = 'public'`
	if s.url == "" {
		query = `SELECT name FROM sqlite_master WHERE type = 'table'`
	}
	tables, err := db.QueryContext(t.Context(), query)
	assert.NoError(t, err)
	defer func() { assert.NoError(t, tables.Close()) }()
	counts := map[string]int{}
	for tables.Next() {
		var table string
		var count int
		assert.NoError(t, tables.Scan(&table))
		assert.NoError(t, db.QueryRowContext(t.Context(), `SELECT COUNT(*) FROM `+table).Scan(&count))
		counts[table] = count
	}
	assert.NoError(t, tables.Err())
	return counts
}
