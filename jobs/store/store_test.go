package store_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/vigil/vigil/jobs/assert"

	"github.com/vigil/vigil/jobs/store"
	"github.com/vigil/vigil/jobs/store/storetest"
)

const counter = store.Fact[int]("counter")

func increment(w *store.Tx) { counter.Set(w, counter.Get(&w.Reader)+1) }

func count(t testing.TB, db *store.DB) (n int) {
	t.Helper()
	read(t, db, func(r *store.Reader) { n = counter.Get(r) })
	return n
}

func failsWith(t testing.TB, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func TestFailedWriteLeavesNothing(t *testing.T) {
	db := storetest.Open(t)
	failsWith(t, db.Write(t.Context(), func(w *store.Tx) {
		increment(w)
		w.AddApproval(store.Approval{Action: store.EditFiles, Token: "twice"})
		w.AddApproval(store.Approval{Action: store.EditFiles, Token: "twice"})
		increment(w)
	}), "writing to the database")

	ctx, cancel := context.WithCancel(t.Context())
	if err := db.Write(ctx, func(w *store.Tx) { increment(w); cancel() }); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled write returned %v", err)
	}

	func() {
		defer func() { equal(t, "the panic", recover(), "a fault") }()
		write(t, db, func(w *store.Tx) { increment(w); panic("a fault") })
	}()

	write(t, db, increment)
	equal(t, "count", count(t, db), 1)
}

func TestReadSeesOneState(t *testing.T) {
	db := storetest.Open(t)
	read(t, db, func(r *store.Reader) {
		before := counter.Get(r)
		write(t, db, increment)
		equal(t, "within the read", counter.Get(r), before)
	})
	equal(t, "after it", count(t, db), 1)
}

func TestProcessesOpenAndWriteTogether(t *testing.T) {
	const processes, writers, writes = 3, 4, 10
	s := newSite(t)
	var all sync.WaitGroup
	for range processes {
		all.Go(func() {
			db, err := store.Open(t.Context(), s.dir, s.url)
			if err != nil {
				t.Error(err)
				return
			}
			var own sync.WaitGroup
			for range writers {
				own.Go(func() {
					for range writes {
						equal(t, "a write's error", db.Write(t.Context(), increment), nil)
					}
				})
			}
			own.Wait()
			equal(t, "closing", db.Close(), nil)
		})
	}
	all.Wait()
	equal(t, "count", count(t, s.open(t)), processes*writers*writes)
}

func TestFilesArePrivateAndIgnored(t *testing.T) {
	s := newSite(t)
	s.dir = filepath.Join(s.dir, "工作 #1?a=50%")
	db := s.open(t)
	lockLeader(t, db)
	write(t, db, increment)
	folder := filepath.Join(s.dir, store.Folder)
	assert.NoError(t, filepath.Walk(folder, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
	ignored, err := os.ReadFile(filepath.Join(folder, ".gitignore"))
	assert.NoError(t, err)
	equal(t, ".gitignore", string(ignored), "*\n")
	_, err = os.Stat(s.file() + "-wal")
	equal(t, "SQLite's log is there", err == nil, db.Name() == "SQLite")
}

// restore puts a backup in the place of a new workspace's database.
func restore(t *testing.T, backup string) site {
	t.Helper()
	s := newSite(t)
	if s.url == "" {
		assert.NoError(t, os.Mkdir(filepath.Dir(s.file()), 0o755))
		assert.NoError(t, os.Rename(backup, s.file()))
	} else if said, err := exec.CommandContext(t.Context(), "pg_restore", "--exit-on-error", "--dbname="+s.url, backup).CombinedOutput(); err != nil {
		t.Fatalf("pg_restore: %v: %s", err, said)
	}
	return s
}

func TestBackupCanBeRestored(t *testing.T) {
	s := newSite(t)
	db := s.open(t)
	lockLeader(t, db)
	write(t, db, func(w *store.Tx) { liveADay(w, at(0)); increment(w) })
	rows, backup := s.rows(t), filepath.Join(t.TempDir(), "a 'copy'")
	write(t, db, func(w *store.Tx) {
		increment(w) // not yet committed, so not in the copy
		assert.NoError(t, db.Backup(t.Context(), backup))
	})
	info, err := os.Stat(backup)
	assert.NoError(t, err)
	equal(t, "mode", info.Mode(), 0o600)
	failsWith(t, db.Backup(t.Context(), backup), "exists: name a new file")

	s = restore(t, backup)
	db = s.open(t)
	equal(t, "rows", s.rows(t), rows)
	equal(t, "count", count(t, db), 1)
	lockLeader(t, db)
	write(t, db, func(w *store.Tx) {
		liveADay(w, at(day))
		equal(t, "recalled from before and after", len(w.SearchWords("U1", "台股", 9)), 2)
	})
}

func TestFailedBackupLeavesNoFile(t *testing.T) {
	db, backup := storetest.Open(t), filepath.Join(t.TempDir(), "copy")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	failsWith(t, db.Backup(ctx, backup), "canceled")
	_, err := os.Stat(backup)
	equal(t, "the file is gone", errors.Is(err, fs.ErrNotExist), true)
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	inUse := newSite(t)
	db, backup := inUse.open(t), filepath.Join(t.TempDir(), "copy")
	write(t, db, func(w *store.Tx) { store.Fact[int]("format").Set(w, 999) })
	assert.NoError(t, db.Backup(t.Context(), backup))
	assert.NoError(t, db.Close())
	for _, s := range []site{inUse, restore(t, backup)} {
		before, _ := os.ReadFile(s.file()) // none on PostgreSQL
		_, err := store.Open(t.Context(), s.dir, s.url)
		failsWith(t, err, "from a newer release (format 999;")
		after, _ := os.ReadFile(s.file())
		equal(t, "the file is the same", string(after) == string(before), true)
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	s := site{dir: t.TempDir()}
	_, err := store.Open(t.Context(), s.dir, "postgres://user:hunter2@127.0.0.1:port/db")
	failsWith(t, err, "VIGIL_DATABASE_URL is not an address")
	equal(t, "the password is shown", strings.Contains(err.Error(), "hunter2"), false)

	assert.NoError(t, os.WriteFile(s.file(), []byte(strings.Repeat("not a database\n", 100)), 0o600))
	_, err = store.Open(t.Context(), s.dir, "")
	failsWith(t, err, s.file())
	failsWith(t, err, "copy a backup to .vigil/vigil.db")
}

func TestADamagedDatabaseIsFoundAndGivesTheCure(t *testing.T) {
	s := site{dir: t.TempDir()}
	db := s.open(t)
	large := store.Fact[string]("large")
	write(t, db, func(w *store.Tx) { large.Set(w, strings.Repeat("x", 100_000)) })
	assert.NoError(t, db.Inspect(t.Context()))
	assert.NoError(t, db.Close())
	file, err := os.ReadFile(s.file())
	assert.NoError(t, err)
	clear(file[len(file)-50_000:])
	assert.NoError(t, os.WriteFile(s.file(), file, 0o600))

	db = s.open(t)
	failsWith(t, db.Inspect(t.Context()), "copy a backup")
	failsWith(t, db.Read(t.Context(), func(r *store.Reader) { large.Get(r) }), "copy a backup")
}
